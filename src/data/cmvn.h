/* Normalising frames to zero mean, and perhaps unit variance, as Kaldi's apply-cmvn does. */
#ifndef TUTTI_DATA_CMVN_H
#define TUTTI_DATA_CMVN_H

#include "data/formats/keyed.h"

#define TT_LEAST_CMVN_VARIANCE 1e-20

/* A transform is `dim` scales and then `dim` offsets. */
static inline size_t tt_transform_bytes(size_t dim) {
    return 2 * dim * sizeof(float);
}

/* A stream's statistics, while its source is indexed. A zeroed one holds none. */
typedef struct tt_cmvn {
    tutti_cmvn options;
    tt_source *source;
    tt_keyed_list speakers;
    tt_table by_key;
    TT_ARRAY(uint64_t) places; /* of the transforms, in the source's store */
    size_t dim;
    bool is_global;
    TT_ARRAY(double) stats;
    TT_ARRAY(float) transform;
    tt_arena arena;
} tt_cmvn;

/* Puts a transform for each entry of the statistics, if there are any, into the source's store.
 * Free it whatever this returns. */
TT_MUST_USE tutti_status tt_cmvn_index(tt_cmvn *cmvn, tutti_cmvn options, tt_source *source,
                                       const tt_source_request *request);
void tt_cmvn_free(tt_cmvn *cmvn);

#define TT_OWN_STATS UINT64_MAX

/* Where the transform for an utterance lies, or TT_OWN_STATS if no statistics were given. */
TT_MUST_USE tutti_status tt_cmvn_find(const tt_cmvn *cmvn, const char *key, size_t dim,
                                      uint64_t *place);

/* In reading, from any thread. */
TT_MUST_USE tutti_status tt_cmvn_apply(tutti_cmvn_kind kind, const tt_source *source,
                                       uint64_t place, float *frames, size_t n_frames, size_t dim);

#endif
