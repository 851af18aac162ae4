/* CNTK's text format, as frames or as sequences, in chunks of a few lines. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_CTF_DENSE, FUZZ_FILE("a.ctf"), .dim = 2},
        {"y", TUTTI_STREAM_CTF_SPARSE, FUZZ_FILE("a.ctf"), .dim = 9, .alias = "tag"},
    };
    TT_TRY(fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams), .shuffle = true,
                                            .frame_mode = fuzz_file("frames").bytes != NULL,
                                            .chunk_bytes = 64, .window_chunks = 2}));
    return fuzz_inspect("a.ctf");
}
