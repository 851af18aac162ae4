/* NumPy arrays, as features and as labels. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_TABLE, FUZZ_FILE("x.npy"), .dim = 2},
        {"y", TUTTI_STREAM_TABLE_LABELS, FUZZ_FILE("y.npy"), .dim = 5},
    };
    TT_TRY(fuzz_inspect("x.npy"));
    if (!fuzz_file("y.npy").bytes) return TUTTI_OK;
    return fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams), .frame_mode = true});
}
