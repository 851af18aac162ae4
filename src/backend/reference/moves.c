/* The moves that add or compute. Those that only copy are the host's (backend/moves.c). */
#include "backend/moves.h"

#include <math.h>

#include "backend/reference/instructions.h"

void tt_reference_gather_columns(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_column_map map = instr->columns;
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t col = 0; col < out.cols; col++) {
            double sum = 0;
            for (size_t i = map.starts[col / map.run]; i < map.starts[col / map.run + 1]; i++)
                sum += *at(a, row, map.sources[i] * map.run + col % map.run);
            *at(out, row, col) = sum;
        }
    }
}

void tt_reference_scatter_frames(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    for (size_t row = 0; row < out.rows; row++) {
        tt_place place = frame->axes[instr->out.axis].places[row];
        for (size_t col = 0; col < out.cols; col++) {
            double sum = 0;
            for (int32_t k = 0; k < instr->taps.count; k++) {
                tt_range takers = tt_takers(instr, frame, place, k);
                for (size_t taker = takers.begin; taker < takers.end; taker++)
                    sum += *at(a, taker, (size_t)k * out.cols + col);
            }
            *at(out, row, col) = sum;
        }
    }
}

void tt_reference_positions(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out);
    for (size_t row = 0; row < out.rows; row++) {
        tt_place place = frame->axes[instr->out.axis].places[row];
        double time = (double)frame->origins[place.sequence].first_frame + place.time;
        for (size_t col = 0; col < out.cols; col++) {
            double angle = time / pow(TT_LONGEST_WAVE, (double)(col - col % 2) / (double)out.cols);
            *at(out, row, col) = col % 2 ? cos(angle) : sin(angle);
        }
    }
}
