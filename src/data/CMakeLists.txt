target_sources(libtutti PRIVATE
    assembler.c balance.c berths.c cache.c cache_folder.c chunks.c corpus.c files.c fingerprint.c
    footprint.c rehearsal.c sampler.c survey.c
    file_writer.c index.c inputs.c inspect.c join.c keys.c lengths.c
    order.c pack.c prefetch.c reader.c screen.c sequence_order.c shuffle.c source.c text_writer.c
    thread.c utterances.c window.c writer.c
    choosers/frames.c choosers/slots.c choosers/supply.c choosers/whole.c
    formats/classes.c formats/ctf.c formats/ctf_line.c formats/ctf_parser.c formats/ctf_read.c
    formats/runs.c formats/ctf_walk.c formats/foreign.c
    formats/htk.c formats/mlf.c formats/mlf_entry.c formats/mlf_tokens.c formats/scp.c
    formats/text.c formats/transcript.c)
target_sources(libtutti PRIVATE
    cmvn.c command.c location.c sink.c spool.c formats/keyed.c
    tables/features.c tables/kaldi_binary.c tables/kaldi_text.c tables/labels.c tables/layout.c
    tables/matrix.c tables/npy.c tables/object.c tables/opener.c tables/scanner.c tables/show.c
    tables/specifier.c tables/stream.c tables/walk.c tables/writer.c)
target_sources(libtutti PRIVATE
    augment.c masks.c audio/archive.c
    audio/clips.c audio/conf.c audio/container.c audio/cutter.c audio/deltas.c audio/extract.c
    audio/folder.c audio/format.c audio/front_end.c audio/manifest.c audio/mel.c audio/resample.c
    audio/segments.c audio/settings.c audio/sound.c audio/spectrum.c audio/statics.c)
