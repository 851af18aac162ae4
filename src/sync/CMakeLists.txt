target_sources(libtutti PRIVATE gradients.c sync.c)
target_sources(libtutti PRIVATE
    asgd.c async_elastic.c averaging.c block_momentum.c blocks.c elastic.c replica.c served.c)
