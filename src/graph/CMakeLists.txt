target_sources(libtutti PRIVATE
    compile.c emit.c fuse.c graph.c layout.c op.c plan.c prune.c
    ops/activations.c ops/arithmetic.c ops/scores.c ops/sources.c)
