/* SpecAugment. Masks lie on the utterance, not on the minibatch, so a frame is masked in every
 * context that it is stacked into. A masked value becomes its mean over the utterance, since
 * features are not normalised yet, and 0 would be just another level. */
#ifndef TUTTI_DATA_LOADING_MASKS_H
#define TUTTI_DATA_LOADING_MASKS_H

#include "data/index/corpus.h"

enum { TT_MOST_MASKS = 32 };

static inline bool tt_has_masks(const tutti_mask_options *options) {
    return options->n_frequency_masks || options->n_time_masks;
}

/* Checks the stream's options, and gives them to the column with their defaults. */
TT_MUST_USE tutti_status tt_masks_open(tt_column *column, const tutti_stream_options *stream);

/* Completes the fields of a chunk that has been read. */
TT_MUST_USE tutti_status tt_masks_take_means(const tt_corpus *corpus, tt_range utterances,
                                             tt_frames *all_fields);

typedef struct tt_masks {
    const tt_column *column;
    const float *means;
    size_t n_frames;
    tt_range bins[TT_MOST_MASKS], frames[TT_MOST_MASKS];
} tt_masks;

/* For an utterance of so many frames, with this mean frame. */
void tt_masks_draw(tt_masks *masks, const tt_column *column, uint64_t key, size_t n_frames,
                   const float *means);
/* To the stacked row of one frame of the utterance. */
void tt_masks_apply(const tt_masks *masks, size_t frame, float *row);

#endif
