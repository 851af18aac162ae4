/* What the searches share. Scores are natural logarithms of probabilities. */
#ifndef TUTTI_DECODE_SEARCH_H
#define TUTTI_DECODE_SEARCH_H

#include "decode/lexicon.h"
#include "tutti/array.h"

typedef struct tt_search {
    tt_alphabet alphabet;
    const tt_lexicon *lexicon;
    size_t beam;
} tt_search;

/* The outcome of a search. A zeroed one is empty. */
typedef struct tt_hypothesis {
    TT_ARRAY(uint32_t) tokens;
    double score;
    bool is_cut; /* by the limit on its length */
} tt_hypothesis;

/* Rows of an array of logits. */
typedef struct tt_logits {
    const tutti_array *array;
    tt_range rows;
} tt_logits;

/* The rows of one item of a batch. */
tt_range tt_rows_of_item(const tutti_array *array, size_t index);

/* Fails with TUTTI_ERR_DATA if the row is no distribution. */
TT_MUST_USE tutti_status tt_log_softmax(const tutti_array *logits, size_t row, double *scores);

/* A way to go on from a hypothesis of the beam. */
typedef struct tt_candidate {
    double score;
    uint32_t from;
    const tt_arc *arc; /* NULL if it takes no token of the lexicon */
} tt_candidate;

/* The best of those offered, best first. Of equal ones, the earlier is better. */
typedef struct tt_shortlist {
    tt_candidate *items;
    size_t count, capacity;
} tt_shortlist;

static inline bool tt_shortlist_wants(const tt_shortlist *list, double score) {
    return list->count < list->capacity || score > list->items[list->count - 1].score;
}

void tt_shortlist_offer(tt_shortlist *list, tt_candidate candidate);

/* The likeliest single token of one row. */
TT_MUST_USE tutti_status tt_classify(const tt_search *search, tt_logits logits,
                                     tt_hypothesis *best);

#endif
