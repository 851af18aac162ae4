/* Which nodes share a box of the picture. The boxes never form a cycle: a loop lies within one. */
#ifndef TUTTI_REPORT_PICTURE_GROUPING_H
#define TUTTI_REPORT_PICTURE_GROUPING_H

#include "graph/op.h"

enum { TT_MOST_BOXES = 80 };

typedef struct tt_grouping {
    size_t n_boxes;
    size_t *box_of;     /* for each node */
    const char **names; /* for each box: its layer's, or NULL if its nodes share none */
} tt_grouping;

TT_MUST_USE tutti_status tt_group_nodes(const tutti_graph *graph, tt_arena *arena,
                                        tt_grouping *grouping);

/* The node whose samples flow into that input, or TUTTI_NO_NODE. The way back of a loop counts. */
tutti_node tt_flows_from(const tutti_graph *graph, const tt_node *node, size_t input);

#endif
