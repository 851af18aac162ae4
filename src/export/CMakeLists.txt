tutti_add_proto(onnx.proto)
target_sources(libtutti PRIVATE export.c files.c fixed.c inference.c metadata.c onnx.c reference.c
    scan.c scopes.c states.c tracks.c translate.c values.c waveform.c ops/attention.c ops/cells.c
    ops/elements.c ops/loops.c ops/scores.c ops/shapes.c ops/time.c)
