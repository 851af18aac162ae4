target_sources(libtutti PRIVATE
    graph.c import.c loops.c names.c op.c rules.c shape.c layout.c
    compile.c emit.c emit_columns.c emit_frames.c
    passes/agree.c passes/bands.c passes/fuse.c passes/plan.c passes/prune.c passes/scan.c
    passes/schedule.c
    ops/activations.c ops/arithmetic.c ops/attention.c ops/cells.c ops/normalization.c
    ops/products.c ops/reductions.c ops/scores.c ops/sequence_scores.c ops/shapes.c ops/sources.c
    ops/supplied.c ops/time.c)
