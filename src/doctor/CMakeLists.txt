target_sources(libtutti PRIVATE bridges.c doctor.c findings.c folder.c gpus.c network.c seats.c)
