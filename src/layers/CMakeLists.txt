target_sources(libtutti PRIVATE dense.c statistics.c)
