/* Lays out a graph without cycles in rows, from top to bottom. An edge that spans several rows gets
 * a waypoint in each row between its ends, so that it passes no box. */
#ifndef TUTTI_REPORT_PICTURE_PLACEMENT_H
#define TUTTI_REPORT_PICTURE_PLACEMENT_H

#include "base/array.h"

/* A box, or a waypoint, which has no size. */
typedef struct tt_spot {
    int width, height;
    size_t row;
    double x;               /* of its middle */
    int top, bottom;        /* of its row */
    double pull, n_pulling; /* while it is placed: the sum of its neighbours' x, and their number */
} tt_spot;

typedef struct tt_link {
    size_t from, to;
} tt_link;

/* The caller adds the boxes and the links, each once, and frees the two arrays. */
typedef struct tt_placement {
    TT_ARRAY(tt_spot) spots; /* afterwards, the waypoints follow the boxes */
    TT_ARRAY(tt_link) links; /* afterwards, each goes from one row to the next */
    int width, height;
} tt_placement;

TT_MUST_USE tutti_status tt_place_boxes(tt_placement *placement);

#endif
