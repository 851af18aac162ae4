/* A Scan along a track. Samples are flat: [batch, dim] in the body, [batch, time, dim] outside. */
#ifndef TUTTI_EXPORT_SCAN_H
#define TUTTI_EXPORT_SCAN_H

#include "export/tracks.h"

typedef struct tt_scan_state {
    tt_carry carry;
    tt_wire next;
} tt_scan_state;

typedef struct tt_scan {
    tt_exporter *x;
    tt_track track;
    bool backwards;
    tt_scope *body;
    TT_ARRAY(tt_scan_state) states;
    TT_ARRAY(tt_wire) sources;
    tt_ports state_inputs, frame_inputs, frame_outputs;
} tt_scan;

tt_scan tt_scan_open(tt_exporter *x, tt_track track, bool backwards);
/* These two return what the body reads. The `initial` may be NULL for zeros. */
tt_wire tt_scan_frame(tt_scan *scan, tt_wire frames, size_t dim);
tt_wire tt_scan_add_state(tt_scan *scan, tt_wire initial, size_t dim);
/* States and results are numbered in the order in which they are added. */
void tt_scan_set_state(tt_scan *scan, size_t index, tt_wire next);
void tt_scan_add_result(tt_scan *scan, tt_wire frame, size_t dim);
/* Gives the frames of each result, and frees the scan. */
void tt_scan_close(tt_scan *scan, tt_wire *results);

#endif
