/* Kaldi's archives of features and of labels: binary, text and gzipped. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_TABLE, FUZZ_FILE("x.ark"), .dim = 6},
        {"y", TUTTI_STREAM_TABLE_LABELS, FUZZ_FILE("ark,p:y.ark"), .dim = 5, .label_delay = 1},
    };
    if (fuzz_file("any").bytes) return fuzz_inspect("ark:any");
    return fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams), .frame_mode = true});
}
