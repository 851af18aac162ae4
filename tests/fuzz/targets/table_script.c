/* Kaldi's scripts with their ranges, rspecifiers, and the lists and statistics of CMVN. */
#include <stdio.h>

#include "fuzz.h"

tutti_status fuzz_run(void) {
    char table[64] = "feats.scp";
    fuzz_bytes flags = fuzz_file("flags");
    if (flags.bytes)
        snprintf(table, sizeof table, "%.*s:feats.scp", (int)tt_min(flags.size, 40), flags.bytes);
    tutti_stream_options streams[] = {{"x", TUTTI_STREAM_TABLE, FUZZ_FILE(table), .dim = 2}};
    if (fuzz_file("counts").bytes) streams->key_list.path = "counts";
    if (fuzz_file("utt2spk").bytes)
        streams->cmvn = (tutti_cmvn){TUTTI_CMVN_MEAN_AND_VARIANCE, {"cmvn.ark"}, {"utt2spk"}};
    TT_TRY(fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams), .frame_mode = true}));
    return fuzz_inspect(table);
}
