target_sources(libtutti PRIVATE
    assembler.c chunks.c corpus.c htk_writer.c inputs.c inspect.c join.c keys.c order.c pack.c
    prefetch.c reader.c source.c text_writer.c thread.c window.c writer.c
    formats/classes.c formats/ctf.c formats/ctf_line.c formats/ctf_walk.c formats/foreign.c
    formats/htk.c formats/mlf.c formats/mlf_entry.c formats/scp.c formats/text.c)
