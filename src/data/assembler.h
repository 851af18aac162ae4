/* Makes the minibatches of a plan one by one, and tells the window what it will need. */
#ifndef TUTTI_DATA_ASSEMBLER_H
#define TUTTI_DATA_ASSEMBLER_H

#include <stdatomic.h>

#include "data/order.h"
#include "data/pack.h"
#include "data/window.h"

typedef struct tt_assembler {
    const tt_corpus *corpus;
    tt_order *order;
    tt_window *window;

    tt_read_plan plan; /* what is left of it */
    uint32_t lanes;    /* a bit for each that this share draws on */
    uint64_t next_look_ahead;
    TT_ARRAY(tt_sample) samples;
    TT_ARRAY(tt_row_source) rows;
} tt_assembler;

/* A plan for whole utterances must start and end between two. */
void tt_assembler_start(tt_assembler *assembler, const tt_read_plan *plan);
/* After the plan's end it gives empty batches. Once `*must_stop` is set, the batch is unusable. */
TT_MUST_USE tutti_status tt_assemble(tt_assembler *assembler, tt_batch_buffer *buffer,
                                     const atomic_bool *must_stop);
void tt_assembler_free(tt_assembler *assembler);

#endif
