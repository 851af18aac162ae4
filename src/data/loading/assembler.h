/* Makes the minibatches of a plan one by one: has them chosen, loaded and packed. */
#ifndef TUTTI_DATA_LOADING_ASSEMBLER_H
#define TUTTI_DATA_LOADING_ASSEMBLER_H

#include <stdatomic.h>

#include "data/choosers/chooser.h"

/* Set the first two members, and zero the rest. */
typedef struct tt_assembler {
    tt_orders *orders;
    tt_window *window;

    tt_read_plan plan;
    const tt_chooser *chooser;
    void *state; /* the chooser's */
    tt_selection selection;
    uint64_t n_done, next_look_ahead; /* in samples */
} tt_assembler;

TT_MUST_USE tutti_status tt_assembler_start(tt_assembler *assembler, const tt_chooser *chooser,
                                            const tt_read_plan *plan, uint64_t *n_samples);
/* After the plan's end it gives empty batches. Once `*must_stop` is set, the batch is unusable. */
TT_MUST_USE tutti_status tt_assemble(tt_assembler *assembler, tt_batch_buffer *buffer,
                                     const atomic_bool *must_stop);
void tt_assembler_free(tt_assembler *assembler);

#endif
