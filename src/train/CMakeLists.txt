target_sources(libtutti PRIVATE
    adjust.c checkpoint.c epoch.c evaluate.c fit.c groups.c job.c meter.c run_files.c axes.c feeds.c part.c running.c runner.c
    search.c snapshot.c statistics.c step.c teacher.c trainer.c write.c
    learner.c learner_options.c learner_rules.c)
