target_sources(libtutti PRIVATE attention.c builder.c convolution.c dense.c recurrent.c statistics.c)
