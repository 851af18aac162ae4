/* What a box of the picture says. */
#ifndef TUTTI_REPORT_PICTURE_CAPTION_H
#define TUTTI_REPORT_PICTURE_CAPTION_H

#include "report/picture/grouping.h"

typedef enum tt_box_kind {
    TT_BOX_PLAIN,
    TT_BOX_INPUT,
    TT_BOX_WEIGHTS,
    TT_BOX_RECURRENT,
    TT_BOX_ATTENTION,
    TT_BOX_SCORE
} tt_box_kind;

/* The texts may be empty, and are not escaped. */
typedef struct tt_caption {
    tt_box_kind kind;
    const char *title, *roles;
    const char *work;             /* such as "dense · relu" */
    const char *shape;            /* of its result */
    const char *tensors;          /* such as "W 512×40, b 512" */
    const char *count;            /* of its parameters, such as "1.05 M" */
    bool looks_back, looks_ahead; /* in a loop */
} tt_caption;

TT_MUST_USE tutti_status tt_caption_box(const tutti_graph *graph, const tt_grouping *grouping,
                                        size_t box, tt_arena *arena, tt_caption *caption);

#endif
