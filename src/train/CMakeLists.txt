target_sources(libtutti PRIVATE job.c)
