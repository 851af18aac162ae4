/* Moving along time, alike for whole sequences, padded ones and streams. Samples are flat here. */
#ifndef TUTTI_EXPORT_TRACKS_H
#define TUTTI_EXPORT_TRACKS_H

#include "export/exporter.h"

bool tt_is_streamed(const tt_exporter *x, const char *axis);
/* What an input [batch, time, ...] spans. Of a stream, that follows what earlier calls gave. */
tt_track tt_input_span(tt_exporter *x, const char *axis, tt_wire input);
/* Completes a track of which `along`, `lag`, `begin`, `end` and `lengths` are set. */
tt_track tt_add_track(tt_exporter *x, tt_track track);
/* NULL until the axis has one. */
const tt_track *tt_first_track(const tt_exporter *x, const char *axis);
tt_track tt_track_of(tt_exporter *x, tt_timeline along, size_t lag);
/* ceil((n - lag) / stride), and at least 0. The lag may be NULL. */
tt_wire tt_frames_ready(tt_exporter *x, tt_wire n, tt_wire lag, size_t stride);

/* [batch, time, taps, dim], or [batch, time, dim] for one tap. Beyond its ends a sequence has the
 * `filling`, [batch, dim], or without one its first and last frames. `track` is the result's. */
tt_wire tt_take_frames(tt_exporter *x, const tt_value *from, tt_taps taps, tt_wire filling,
                       tt_track *track);
/* The value along a track that lags as much, or more. Values without frames stay as they are. */
const tt_value *tt_delayed(tt_exporter *x, const tt_value *value, size_t lag);

tt_wire tt_without_padding(tt_exporter *x, tt_wire frames, tt_track track);
/* [batch, dim]: the frame with this number, one for all sequences or one for each; or else 0. */
tt_wire tt_frame_at(tt_exporter *x, tt_wire frames, tt_track track, tt_wire number);
tt_wire tt_last_frame(tt_exporter *x, tt_wire frames, tt_track track);
/* A sum [batch, dim], divided by each sequence's frames so far. */
tt_wire tt_per_frame(tt_exporter *x, tt_wire sum, tt_track track);

/* An input that starts as zeros, and is then what the last call gave as its next value. */
typedef struct tt_stream_state {
    tt_wire wire;
    const char *name;
    tt_form form;
} tt_stream_state;
tt_stream_state tt_add_state(tt_exporter *x, tt_form form);
void tt_set_next(tt_exporter *x, tt_stream_state state, tt_wire next);
/* Puts a stream's last `n_kept` frames before those of this call. A `dim` of 0 means scalars. */
tt_wire tt_with_history(tt_exporter *x, tt_wire frames, size_t n_kept, size_t dim);

/* A value [batch, dim] that runs along a track. Only a stream hands it from call to call. */
typedef struct tt_carry {
    tt_wire before;
    tt_track track;
    tt_stream_state state;
} tt_carry;
/* Without an `initial` it starts as zeros. */
tt_carry tt_carry_in(tt_exporter *x, tt_track track, tt_wire initial, size_t dim);
/* Returns `after`, or `before` if a stream's call has no frames. */
tt_wire tt_carry_out(tt_exporter *x, const tt_carry *carry, tt_wire after);

/* Runtimes refuse a recurrence over no frames, which a stream may well have. It then gets one frame
 * more, whose result is trimmed away. */
tt_wire tt_never_empty(tt_exporter *x, tt_wire frames, tt_track track);
tt_wire tt_trimmed(tt_exporter *x, tt_wire frames, tt_track track);

#endif
