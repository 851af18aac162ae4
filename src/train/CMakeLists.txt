target_sources(libtutti PRIVATE
    checkpoint.c evaluate.c fit.c job.c learner.c meter.c runner.c schedule.c statistics.c
    trainer.c write.c)
