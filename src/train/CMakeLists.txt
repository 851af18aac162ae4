target_sources(libtutti PRIVATE
    agreement.c collapse.c diagnosis.c divergence.c
    adjust.c checkpoint.c epoch.c evaluate.c fit.c groups.c job.c meter.c run_files.c axes.c feeds.c part.c running.c runner.c
    search.c snapshot.c statistics.c step.c teacher.c trainer.c write.c
    carried.c merge.c resume.c rollback.c saver.c settings.c validation.c
    learner.c learner_options.c learner_rules.c)
target_sources(libtutti PRIVATE
    call.c witness.c
    arrays/function.c arrays/function_call.c arrays/inference.c arrays/result.c arrays/stream.c
    arrays/agreed.c arrays/figures.c arrays/intake.c arrays/loop.c arrays/pass.c
    arrays/portion.c arrays/sharing.c arrays/wait.c)
