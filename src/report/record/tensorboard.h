/* A run's curves, as an event file of TensorBoard.
 *
 * Its readers differ in what they forget after a restart, so none is left anything to forget: to go
 * back, the part that stays is copied to a new file, and the old one is cut down to its first
 * record. Were it removed, a reader that is watching it would never get to the next. */
#ifndef TUTTI_REPORT_RECORD_TENSORBOARD_H
#define TUTTI_REPORT_RECORD_TENSORBOARD_H

#include <stdio.h>

#include "base/array.h"
#include "base/text.h"
#include "report/record/place.h"

typedef struct tt_tensorboard {
    const char *folder;
    const char *model_path; /* tells this run's file from those of others; may be NULL */

    tt_text path;
    FILE *stream;
    tt_buffer record;
} tt_tensorboard;

/* Begins a file, with what this run has written before that place. */
TT_MUST_USE tutti_status tt_tensorboard_rewind(tt_tensorboard *board, tt_run_place place);
/* For a PROGRESS, EPOCH or VALIDATION event. */
TT_MUST_USE tutti_status tt_tensorboard_add(tt_tensorboard *board, const tutti_event *event);
void tt_tensorboard_close(tt_tensorboard *board);

#endif
