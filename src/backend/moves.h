/* The instructions that move values between columns, frames and minibatches.
 *
 * TT_JOIN            out = the columns of in[0], in[1]... side by side. A fixed row is repeated.
 * TT_GATHER_COLUMNS  out = the columns of a, by `columns`.
 * TT_GATHER_FRAMES   out = the frames of a that `taps` names, side by side. Outside the sequence
 *                    they are 0, or come from its row of b: that holds the frames before the first,
 *                    as many as it has room for, and its nearest one stands in for all others.
 * TT_SCATTER_FRAMES  the transpose of that: a frame of out is the sum of the taps that took it.
 * TT_STORE_STEP      each row of a, along TT_STEP, goes to its frame of out.
 * TT_RECALL          out, along TT_SEQUENCES, is a slot's row of b for a sequence that goes on from
 *                    it, and the row of a for one that starts afresh. A missing operand is 0.
 * TT_REMEMBER        each slot's row of out becomes the row of a of its last sequence, if any.
 * TT_POSITIONS       out[2j], out[2j + 1] = sin, cos of t / 10000^(2j / cols), for the frame t of
 *                    its utterance. */
#ifndef TUTTI_BACKEND_MOVES_H
#define TUTTI_BACKEND_MOVES_H

#include "backend/instruction.h"
#include "base/anywhere.h"

/* Those that only copy are the same for any element in the host's memory. Each does part `index`
 * of `parts`. */
typedef void tt_host_move(const tt_instr *instr, const tt_frame *frame, size_t index, size_t parts);
tt_host_move tt_host_join, tt_host_gather_frames, tt_host_store_step, tt_host_recall,
    tt_host_remember;

/* Those of `all` a sequence's rows whose tap `k` took frame `time` of its `own` rows. */
TT_ANYWHERE static inline tt_range tt_takers_among(tt_range all, tt_taps taps, tt_range own,
                                                   int64_t time, int64_t k) {
    tt_range none = {0, 0};
    int64_t origin = taps.from_end ? (int64_t)(own.end - own.begin) - 1 : 0;
    int64_t distance = time - origin - taps.first - k * taps.dilation;
    if (taps.stride == 0) return distance == 0 ? all : none;
    if (distance < 0 || distance % taps.stride) return none;
    size_t row = all.begin + (size_t)(distance / taps.stride);
    return row < all.end ? (tt_range){row, row + 1} : none;
}

/* The rows of a TT_SCATTER_FRAMES's a whose tap `k` took this frame of its out. */
static inline tt_range tt_takers(const tt_instr *instr, const tt_frame *frame, tt_place place,
                                 int64_t k) {
    return tt_takers_among(tt_sequence_rows(frame, instr->a.axis, place.sequence), instr->taps,
                           tt_sequence_rows(frame, instr->out.axis, place.sequence), place.time, k);
}

#define TT_LONGEST_WAVE 10000.0

#endif
