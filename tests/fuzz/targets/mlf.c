/* Alignments in a master label file, with or without lists of states and of their targets. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    bool has_states = fuzz_file("states").bytes, has_targets = fuzz_file("targets").bytes;
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_HTK, FUZZ_FILE("a.scp"), .dim = 2},
        {"y", TUTTI_STREAM_MLF, FUZZ_FILE("a.mlf"), .dim = 3,
         .state_list.path = has_states ? "states" : NULL,
         .target_list.path = has_targets ? "targets" : NULL, .target_dim = has_targets ? 2 : 0},
    };
    TT_TRY(fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams), .frame_mode = true}));
    return fuzz_inspect("a.mlf");
}
