/* Speed perturbation, and what it shares with SpecAugment (masks.h). A chunk outlives a pass, so it
 * holds each utterance at every speed, and packing picks one. Order and counts of samples go by the
 * lengths in the index, whatever speed is drawn. */
#ifndef TUTTI_DATA_LOADING_AUGMENT_H
#define TUTTI_DATA_LOADING_AUGMENT_H

#include <math.h>

#include "data/index/corpus.h"

/* Once the columns are described. */
TT_MUST_USE tutti_status tt_augment_open(tt_corpus *corpus, const tutti_reader_options *options);

/* The key of all draws for an utterance in a pass. It goes by name, not by place in the list. */
uint64_t tt_augment_key(const tt_corpus *corpus, uint64_t pass, size_t utterance);

static inline size_t tt_length_at_speed(size_t n_frames, double speed) {
    return n_frames ? tt_max((size_t)lround((double)n_frames / speed), 1) : 0;
}

/* The fewest rows that training may see of an utterance. */
size_t tt_least_length(const tt_corpus *corpus, const tt_column *column, size_t utterance);
/* How many frames a chunk holds of a column, for each one in the index. */
double tt_frames_held(const tt_corpus *corpus, const tt_column *column);

/* For a format that holds speeds. Each utterance has a take for each, empty at speed 1. */
TT_MUST_USE tutti_status tt_begin_take(tt_frames *frames, tt_frames **takes);

/* What a minibatch shows of an utterance in one column. */
typedef struct tt_view {
    const tt_frames *frames;
    tt_range extent; /* the utterance's, among those frames */
    size_t length;   /* that it is stretched to */
    tt_range rows;   /* of that length */
} tt_view;

/* Plays the view of a chunk's utterance number `place` at the speed that the key draws. A sequence
 * grows or shrinks; a single frame stays one, and keeps its label. */
void tt_perturb(const tt_corpus *corpus, const tt_column *column, uint64_t key, size_t place,
                bool is_sequence, tt_view *view);

/* The frame at the same time as the middle of a row. */
static inline size_t tt_view_frame(const tt_view *view, size_t row) {
    size_t n_frames = view->extent.end - view->extent.begin;
    if (n_frames == view->length) return view->extent.begin + row;
    if (n_frames == 1) return view->extent.begin;
    return view->extent.begin + (2 * row + 1) * n_frames / (2 * view->length);
}

#endif
