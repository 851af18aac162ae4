target_sources(libtutti PRIVATE gradients.c sync.c)
