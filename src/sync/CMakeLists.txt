target_sources(libtutti PRIVATE bridge.c fabric.c gradients.c heritage.c sync.c)
target_sources(libtutti PRIVATE
    asgd.c async_elastic.c averaging.c block_momentum.c blocks.c elastic.c replica.c served.c)
target_sources(libtutti PRIVATE
    buffered.c codecs/bf16.c codecs/codec.c codecs/exact.c codecs/power_sgd.c codecs/quantized.c
    codecs/residuals.c codecs/stripes.c codecs/threshold.c)
