target_sources(libtutti PRIVATE
    batches.c bench.c builtin.c codecs.c cost.c link.c models.c probe.c profile.c)
