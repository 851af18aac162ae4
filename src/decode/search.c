#include "decode/search.h"

#include <math.h>
#include <stdlib.h>

tt_range tt_rows_of_item(const tutti_array *array, size_t index) {
    if (!array->lengths) return (tt_range){index, index + 1};
    size_t first = 0;
    for (size_t i = 0; i < index; i++)
        first += array->lengths[i];
    return (tt_range){first, first + array->lengths[index]};
}

tutti_status tt_log_softmax(const tutti_array *logits, size_t row, double *scores) {
    size_t n = logits->dim;
    double largest = -INFINITY, sum = 0;
    for (size_t i = 0; i < n; i++) {
        scores[i] = logits->type == TUTTI_FLOAT64 ? ((const double *)logits->data)[row * n + i]
                                                  : ((const float *)logits->data)[row * n + i];
        if (scores[i] > largest) largest = scores[i];
    }
    for (size_t i = 0; i < n; i++)
        sum += exp(scores[i] - largest);
    if (!isfinite(sum)) return TT_FAIL(TUTTI_ERR_DATA, "the network's scores are not finite");
    double log_sum = log(sum);
    for (size_t i = 0; i < n; i++)
        scores[i] = scores[i] - largest - log_sum;
    return TUTTI_OK;
}

void tt_shortlist_offer(tt_shortlist *list, tt_candidate candidate) {
    if (!tt_shortlist_wants(list, candidate.score)) return;
    list->count += list->count < list->capacity;
    size_t at = list->count - 1;
    for (; at > 0 && list->items[at - 1].score < candidate.score; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = candidate;
}

static tutti_status choose_class(const tt_lexicon *lexicon, const double *scores,
                                 tt_hypothesis *best) {
    tt_candidate top = {0};
    tt_shortlist list = {&top, .capacity = 1};
    TT_EACH_ARC (arc, lexicon, 0)
        tt_shortlist_offer(&list, (tt_candidate){scores[arc->token], 0, arc});
    best->score = top.score;
    return top.arc ? TT_PUSH(&best->tokens, top.arc->token) : TUTTI_OK;
}

tutti_status tt_classify(const tt_search *search, tt_logits logits, tt_hypothesis *best) {
    double *scores = calloc(logits.array->dim, sizeof *scores);
    if (!scores) return TT_NO_MEMORY();
    tutti_status status = tt_log_softmax(logits.array, logits.rows.begin, scores);
    if (status == TUTTI_OK) status = choose_class(search->lexicon, scores, best);
    free(scores);
    return status;
}
