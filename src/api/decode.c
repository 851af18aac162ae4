#include "decode/decode.h"

#include "api/check.h"
#include "decode/errors.h"
#include "store/variable.h"
#include "train/arrays/loop.h"

tutti_status tutti_count_errors(const char *reference, const char *text, tutti_token_unit unit,
                                tutti_error_counts *counts) {
    TT_REQUIRE(reference && text && counts && (unsigned)unit <= TUTTI_TOKEN_CHARACTERS);
    return tt_count_errors(reference, text, unit, counts);
}

tutti_status tutti_decode(tutti_model *model, tutti_job *job, const tutti_decode_options *options,
                          tutti_decode_summary *summary) {
    TT_REQUIRE(model && options && summary && options->data && options->n_data);
    for (size_t i = 0; i < options->n_data; i++)
        TT_REQUIRE(options->data[i]);
    TT_TRY(tt_check_job(job));
    TT_TRY(tt_loops_wait(job));
    tt_model_refresh(model);
    TT_ACTIVITY(job, "decoding");
    return tt_decode_data(model, job, options, summary);
}
