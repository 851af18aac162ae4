target_sources(libtutti PRIVATE bar.c console.c json_log.c progress.c wording.c)
