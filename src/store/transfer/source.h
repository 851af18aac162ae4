/* The file that layers are loaded from: a model or a checkpoint, or anyone's safetensors. */
#ifndef TUTTI_STORE_TRANSFER_SOURCE_H
#define TUTTI_STORE_TRANSFER_SOURCE_H

#include "store/model_file.h"

typedef struct tt_weight_file {
    tt_tensor_file file;
    tutti_graph *graph; /* NULL unless it is a model */
    tt_front_ends front_ends;
    tt_token_lists token_lists;
} tt_weight_file;

/* Close it even after a failure. */
TT_MUST_USE tutti_status tt_weight_file_open(tt_weight_file *source, const char *path);
void tt_weight_file_close(tt_weight_file *source);

/* Whether that entry of the header is a network's value, and not some state of its training. */
bool tt_weight_file_offers(const tt_weight_file *source, const char *name);
/* The file's spelling of a name that it offers, whatever its case; or NULL. */
const char *tt_weight_file_find(const tt_weight_file *source, const char *name);

typedef struct tt_weights {
    const unsigned char *bytes;
    tt_sizes sizes;
    size_t value_size;
    double (*decode)(const unsigned char *value);
} tt_weights;

/* Fails unless the tensor lies within the file and holds floating-point numbers. */
TT_MUST_USE tutti_status tt_weight_file_get(const tt_weight_file *source, const char *name,
                                            tt_weights *weights);

static inline double tt_weight_at(const tt_weights *weights, size_t index) {
    return weights->decode(weights->bytes + index * weights->value_size);
}

#endif
