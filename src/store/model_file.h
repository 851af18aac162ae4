/* Model files. A checkpoint is a model file with further state in it. */
#ifndef TUTTI_STORE_MODEL_FILE_H
#define TUTTI_STORE_MODEL_FILE_H

#include "store/model.h"
#include "store/tensor_file.h"

/* What a checkpoint holds beside its model. */
typedef struct tt_model_extras {
    const tt_state *state;
    json_t *metadata;
} tt_model_extras;

/* `extras` is NULL for a plain model. */
TT_MUST_USE tutti_status tt_model_save(const tutti_model *model, const tt_model_extras *extras,
                                       const char *path);
TT_MUST_USE tutti_status tt_model_load(const char *path, const tutti_model_options *options,
                                       tutti_model **model);

/* Reads the file into a model of the same network. */
TT_MUST_USE tutti_status tt_model_restore(tutti_model *model, const char *path);

/* The steps of those two. The caller closes the file and destroys the graph, whatever happens. */
TT_MUST_USE tutti_status tt_model_file_open(const char *path, tt_tensor_file *file,
                                            tutti_graph **graph);
TT_MUST_USE tutti_status tt_check_same_network(const char *path, const tutti_graph *saved,
                                               const tutti_graph *wanted);
/* Adds the file's to the two sets, and fails if they have others. */
TT_MUST_USE tutti_status tt_model_file_inputs(const tt_tensor_file *file, tt_front_ends *front_ends,
                                              tt_token_lists *token_lists);

typedef struct tt_model_label {
    tt_history history;
    uint64_t params_hash;
    /* Of a run's checkpoints. An era ends whenever the run goes back, or starts afresh. */
    uint64_t era, epoch; /* the second is that of its last step, from 1 */
} tt_model_label;

tt_model_label tt_model_label_of(const tt_tensor_file *file);
/* What the header says, without reading or verifying the values. */
TT_MUST_USE tutti_status tt_model_peek(const char *path, tt_model_label *label);

#endif
