target_sources(libtutti PRIVATE
    adjust.c choice.c epoch.c evaluate.c fit.c job.c meter.c running.c search.c statistics.c step.c
    teacher.c trainer.c validation.c write.c
    arrays/agreed.c arrays/figures.c arrays/function.c arrays/function_call.c arrays/inference.c
    arrays/intake.c arrays/loop.c arrays/pass.c arrays/portion.c arrays/result.c arrays/sharing.c
    arrays/stream.c arrays/wait.c
    checkpoints/changes.c checkpoints/checkpoint.c checkpoints/merge.c checkpoints/resume.c
    checkpoints/rollback.c checkpoints/run_files.c checkpoints/saver.c checkpoints/settings.c
    checkpoints/snapshot.c
    health/agreement.c health/collapse.c health/diagnosis.c health/divergence.c health/witness.c
    learners/groups.c learners/learner.c learners/learner_options.c learners/learner_rules.c
    program/axes.c program/call.c program/carried.c program/feeds.c program/part.c program/runner.c)
