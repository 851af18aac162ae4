/* Token sequences, from a transcript or else from a master label file, with their token list. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    bool is_text = fuzz_file("text").bytes;
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_HTK, FUZZ_FILE("a.scp"), .dim = 2},
        {"y", is_text ? TUTTI_STREAM_TRANSCRIPT : TUTTI_STREAM_MLF_TOKENS,
         FUZZ_FILE(is_text ? "text" : "a.mlf"), .dim = 3, .state_list.path = "tokens"},
    };
    TT_TRY(fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams), .shuffle = true}));
    return is_text ? TUTTI_OK : fuzz_inspect("a.mlf");
}
