/* Model files. A checkpoint is a model file with further state in it. */
#ifndef TUTTI_STORE_MODEL_FILE_H
#define TUTTI_STORE_MODEL_FILE_H

#include "store/model.h"

/* `more` is NULL for a plain model. */
TT_MUST_USE tutti_status tt_model_save(const tutti_model *model, const tt_state *more,
                                       const char *path);
TT_MUST_USE tutti_status tt_model_load(const char *path, const tutti_model_options *options,
                                       tutti_model **model);

/* Reads the file into a model of the same network. Arrays of `more` that the file lacks, because
 * the settings have changed since, keep their values; `*missing` then names the first. */
TT_MUST_USE tutti_status tt_model_restore(tutti_model *model, const tt_state *more,
                                          const char *path, const char **missing);

typedef struct tt_model_label {
    tt_history history;
    uint64_t params_hash;
} tt_model_label;

/* What the header says, without reading or verifying the values. */
TT_MUST_USE tutti_status tt_model_peek(const char *path, tt_model_label *label);

#endif
