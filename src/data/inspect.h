/* Any supported data file, record by record, without a config. */
#ifndef TUTTI_DATA_INSPECT_H
#define TUTTI_DATA_INSPECT_H

#include "base/notice.h"

typedef struct tt_record_weight {
    size_t frame, index;
    double value;
} tt_record_weight;

/* One utterance or sequence. One of the arrays is set, unless it is empty. Pointers are valid
 * during the visit. */
typedef struct tt_record {
    const char *key;
    const char *stream; /* NULL unless the file holds named streams */
    size_t n_frames;
    size_t dim;               /* 0 for labels, or for a vector of `n_frames` numbers */
    const float *floats;      /* frame after frame */
    const double *doubles;    /* likewise, from a file that holds more than floats can */
    const char *const *names; /* a label for each frame, or the tokens of a transcript */
    const uint32_t *ids;      /* a class for each frame */
    bool is_sparse;           /* then the values are the sums of these, which ascend, or else 0 */
    const tt_record_weight *weights;
    size_t n_weights;
    int sample_rate; /* of audio, whose frames are samples; otherwise 0 */
} tt_record;

typedef struct tt_visitor {
    tutti_status (*visit)(const tt_record *record, void *user); /* a failure ends the walk */
    void *user;
    tt_notifier notifier;
    bool allow_commands;
} tt_visitor;

/* Tells the format from the content, and visits the records in file order. */
TT_MUST_USE tutti_status tt_inspect(const char *path, const tt_visitor *visitor);

#endif
