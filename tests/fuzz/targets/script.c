/* Scripts of HTK files: one that leads, with context, and one with a frame for each utterance. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_HTK, FUZZ_FILE("a.scp"), .dim = 6},
        {"i", TUTTI_STREAM_HTK, FUZZ_FILE("b.scp"), .dim = 2, .repeat_over_utterance = true},
    };
    TT_TRY(fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams), .shuffle = true,
                                            .frame_mode = true, .window_samples = 8}));
    return fuzz_inspect("a.scp");
}
