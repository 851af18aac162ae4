/* Lists of audio: a wav.scp with or without segments, paths, and manifests with their texts. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    static const char *const lists[] = {"wav.scp", "supervisions", "list"};
    const char *list = lists[fuzz_file(lists[0]).bytes ? 0 : fuzz_file(lists[1]).bytes ? 1 : 2];
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_AUDIO, FUZZ_FILE(list),
         .front_end = "--sample-frequency=8000\n--frame-length=4\n--num-mel-bins=4"},
        {"y", TUTTI_STREAM_TRANSCRIPT, FUZZ_FILE(list), .dim = 2, .state_list = {"tokens"}}};
    return fuzz_read((tutti_reader_options){streams, fuzz_file("tokens").bytes ? 2 : 1});
}
