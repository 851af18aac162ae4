/* Sampling with replacement. A sampler gives each utterance a *mass*, its share of all draws, and
 * the orders then draw by it within the usual lanes, so it too reads each chunk once in a pass.
 *
 * An *item* is a frame in frame mode, and otherwise a sequence. A class's weight is divided equally
 * among its items, and a sequence belongs to the classes of its labels in equal parts. */
#ifndef TUTTI_DATA_ORDER_SAMPLER_H
#define TUTTI_DATA_ORDER_SAMPLER_H

#include "data/loading/pack.h"

typedef struct tt_sampler {
    tutti_sampling_kind kind;
    const tt_corpus *corpus;
    bool items_are_frames;
    const tt_column *labels; /* NULL if all items are equal */
    tt_arena arena;
    double *class_weights; /* as the user gave them */
    double *item_weights;  /* for each class */
    double *masses;        /* of all utterances before each, then of all */

    /* The chunks, each as long as its share of a pass's draws. Where many are light, a segment is
     * shorter than the corpus's own, so that no more of them are in memory. */
    tt_chunks drawn;
} tt_sampler;

/* Checks and copies the options. Close it whatever this returns. */
TT_MUST_USE tutti_status tt_sampler_open(tt_sampler *sampler, const tt_corpus *corpus,
                                         const tutti_reader_options *options);
/* Reads the labels and works out the masses; again whenever the corpus has changed. */
TT_MUST_USE tutti_status tt_sampler_weigh(tt_sampler *sampler, tt_corpus *corpus,
                                          const tt_chunks *chunks);
void tt_sampler_close(tt_sampler *sampler);

static inline bool tt_sampler_draws(const tt_sampler *sampler) {
    return sampler->kind != TUTTI_SAMPLE_EACH_ONCE;
}

/* Draws one of these utterances. */
uint32_t tt_sampler_utterance(const tt_sampler *sampler, tt_range utterances, uint64_t key);
/* Draws a frame of the piece's utterance, once its chunk is loaded. */
uint32_t tt_sampler_frame(const tt_sampler *sampler, const tt_piece *piece);

#endif
