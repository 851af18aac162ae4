/* The buffered form of any codec: a step's gradients travel during the next step, which applies
 * them. They are always exactly one step late, so the result does not depend on timing. */
#ifndef TUTTI_SYNC_BUFFERED_H
#define TUTTI_SYNC_BUFFERED_H

#include "sync/codecs/codec.h"

typedef struct tt_buffered {
    tt_sync_scope scope; /* the learner's */
    void *held;          /* the last step's gradients, on which the codec works */
    tt_amount amount;    /* that they cover; 0 if none are held */
    void *spare;
} tt_buffered;

/* Points the scope's gradients, for the codecs, to `held`. Close it even after a failure. */
TT_MUST_USE tutti_status tt_buffered_open(tt_buffered *buffered, tt_sync_scope *scope,
                                          tt_states *states);
/* After the codecs. Accepts a zeroed one. */
void tt_buffered_close(tt_buffered *buffered);

/* Backward has finished this tensor, which is a moment to move the last step's exchange along. */
TT_MUST_USE tutti_status tt_buffered_advance(tt_codec *codec, size_t tensor);
/* Gives the learner the last step's gradients, and sends off those that cover `fresh`. */
TT_MUST_USE tutti_status tt_buffered_swap(tt_buffered *buffered, tt_codec *codec, tt_amount fresh,
                                          tt_amount *covered);
/* Gives the learner the last step's gradients, and holds none. */
TT_MUST_USE tutti_status tt_buffered_drain(tt_buffered *buffered, tt_codec *codec,
                                           tt_amount *covered);

#endif
