/* A graph with its stored values on a device. */
#ifndef TUTTI_STORE_MODEL_H
#define TUTTI_STORE_MODEL_H

#include <stdatomic.h>

#include "graph/layout.h"
#include "store/front_ends.h"
#include "store/state.h"
#include "store/token_lists.h"
#include "tutti/model.h"

/* How the model came to be. It is saved with it. */
typedef struct tt_history {
    uint64_t has_statistics;
    uint64_t epochs, steps, samples;
    uint64_t position;    /* in the reader's stream, where the next epoch starts */
    uint64_t parent_hash; /* of the parameters one epoch earlier */
} tt_history;

struct tutti_model {
    tutti_graph *graph;
    tt_layout layout;
    tt_device *device;
    tutti_device place; /* which that is */
    bool bf16_factors, tf32_factors;
    char kernels[40]; /* the device's, and how they multiply */
    void *values;
    tt_state tensors; /* the values by name, in the layout's order */
    tt_history history;
    tt_front_ends front_ends;
    tt_token_lists token_lists;
    bool has_loaded_layers; /* from another model */
    int format_version;
    tt_type stored_type;
    struct tt_tie *ties; /* see variable.h */
    atomic_int n_holds;
};

/* Every value starts at zero. */
TT_MUST_USE tutti_status tt_model_create(const tutti_graph *graph,
                                         const tutti_model_options *options, tutti_model **model);
TT_MUST_USE tutti_status tt_model_open_device(tutti_device place, tt_type type, int threads,
                                              tt_device **device);
/* Each hold takes one more call of tt_model_destroy. Both accept NULL. */
void tt_model_hold(tutti_model *model);
void tt_model_destroy(tutti_model *model);

/* Draws the parameters as their nodes say. */
TT_MUST_USE tutti_status tt_model_initialize(tutti_model *model, uint64_t seed);
/* The same for one node, from a stream of its own, into the host's memory. */
void tt_draw_weights(const tt_node *node, uint64_t stream, double *values);

/* One tensor's part of `buffer`, which is laid out as the model's values are. */
tt_array tt_model_array(const tutti_model *model, const tt_tensor *tensor, void *buffer);

uint64_t tt_model_parameter_count(const tutti_model *model);
/* Of the parameter values alone, in the order of their names. */
uint64_t tt_model_hash(const tutti_model *model);

#endif
