target_sources(libtutti PRIVATE bar.c colour.c console.c json_log.c progress.c wording.c)
