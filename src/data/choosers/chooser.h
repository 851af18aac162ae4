/* A chooser says what goes into each minibatch of a plan, and which part is this worker's. It
 * consults the index alone, so any minibatch can be found without reading data, and nothing but
 * the choice of that part depends on the shares. */
#ifndef TUTTI_DATA_CHOOSERS_CHOOSER_H
#define TUTTI_DATA_CHOOSERS_CHOOSER_H

#include "data/loading/pack.h"
#include "data/loading/window.h"
#include "data/order/order.h"
#include "data/order/sequence_order.h"

/* What outlasts a plan. */
typedef struct tt_orders {
    const tt_corpus *corpus;
    const tt_chunks *chunks;
    bool drops_last_partial;
    const tt_sampler *sampler; /* NULL if each sample comes once */
    tt_order of_frames, of_drawn_frames;
    tt_sequence_order of_sequences;
} tt_orders;

/* Chunks are wanted a segment or more ahead, and that edge crosses a segment in so many steps. */
enum { TT_LOOK_AHEAD_STEPS = 16 };

typedef struct tt_chooser {
    size_t state_size; /* the state is zeroed at first */
    bool gives_sequences;
    tutti_status (*start)(void *state, tt_orders *orders, const tt_read_plan *plan,
                          uint64_t *n_samples);
    /* Passes over the first so many minibatches, or all that there are. */
    tutti_status (*skip)(void *state, uint64_t n_minibatches);
    /* Fills an empty selection, and leaves it so after the plan's end. */
    tutti_status (*choose)(void *state, tt_selection *selection);
    /* Tells the window what later minibatches will need, soonest first. Returns after how many
     * samples, the last selection included, to ask again. */
    uint64_t (*foresee)(void *state, tt_window *window);
    /* Unless NULL: completes the pieces, once their chunks are loaded. */
    void (*settle)(const void *state, tt_selection *selection);
    void (*release)(void *state); /* also after a failed start */
} tt_chooser;

extern const tt_chooser tt_frame_chooser, tt_whole_chooser, tt_slot_chooser;

#endif
