target_sources(libtutti PRIVATE
    cmvn.c inspect.c keys.c kinds.c reader.c source.c
    audio/archive.c audio/clips.c audio/conf.c audio/container.c audio/cutter.c audio/deltas.c
    audio/extract.c audio/folder.c audio/format.c audio/front_end.c audio/manifest.c audio/mel.c
    audio/resample.c audio/segments.c audio/settings.c audio/sound.c audio/spectrum.c
    audio/statics.c
    choosers/frames.c choosers/slots.c choosers/supply.c choosers/whole.c
    formats/classes.c formats/ctf.c formats/ctf_line.c formats/ctf_parser.c formats/ctf_read.c
    formats/ctf_walk.c formats/foreign.c formats/htk.c formats/keyed.c formats/mlf.c
    formats/mlf_entry.c formats/mlf_tokens.c formats/runs.c formats/scp.c formats/text.c
    formats/transcript.c
    index/corpus.c index/fingerprint.c index/index.c index/join.c index/lengths.c index/screen.c
    index/survey.c index/utterances.c
    io/cache.c io/cache_folder.c io/command.c io/files.c io/location.c io/sink.c io/spool.c
    loading/assembler.c loading/augment.c loading/berths.c loading/footprint.c loading/masks.c
    loading/pack.c loading/prefetch.c loading/thread.c loading/window.c
    order/balance.c order/chunks.c order/order.c order/rehearsal.c order/sampler.c
    order/sequence_order.c order/shuffle.c
    tables/features.c tables/kaldi_binary.c tables/kaldi_text.c tables/labels.c tables/layout.c
    tables/matrix.c tables/npy.c tables/object.c tables/opener.c tables/scanner.c tables/show.c
    tables/specifier.c tables/stream.c tables/walk.c tables/writer.c
    writers/file_writer.c writers/inputs.c writers/text_writer.c writers/writer.c)
