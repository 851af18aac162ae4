/* Moves between columns and frames. Threads share out the rows of the result. */
#include "backend/moves.h"

#include <math.h>

#include "backend/cpu/kernels/set.h"

size_t ISA(out_elements)(const tt_instr *instr, const tt_frame *frame) {
    return tt_resolve(frame, instr->out).rows * instr->out.cols;
}

size_t ISA(a_elements)(const tt_instr *instr, const tt_frame *frame) {
    return tt_resolve(frame, instr->a).rows * instr->a.cols;
}

void ISA(copy)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    static tt_host_move *const moves[] = {[TT_JOIN] = tt_host_join,
                                          [TT_GATHER_FRAMES] = tt_host_gather_frames,
                                          [TT_STORE_STEP] = tt_host_store_step,
                                          [TT_RECALL] = tt_host_recall,
                                          [TT_REMEMBER] = tt_host_remember};
    moves[instr->opcode](instr, frame, team.index, team.size);
}

static void gather_row(float *out, const float *a, tt_column_map map, size_t n_runs) {
    for (size_t j = 0; j < n_runs; j++) {
        size_t col = 0;
        for (; col + LANES <= map.run; col += LANES) {
            vec sum = splat(0);
            for (size_t i = map.starts[j]; i < map.starts[j + 1]; i++)
                sum += load(a + map.sources[i] * map.run + col);
            store(out + j * map.run + col, sum);
        }
        for (; col < map.run; col++) {
            float sum = 0;
            for (size_t i = map.starts[j]; i < map.starts[j + 1]; i++)
                sum += a[map.sources[i] * map.run + col];
            out[j * map.run + col] = sum;
        }
    }
}

void ISA(gather_columns)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++)
        gather_row(row_of(out, row), row_of(a, row), instr->columns, out.cols / instr->columns.run);
}

/* A step of a scan reads only a few of the rows of a. */
size_t ISA(scatter_work)(const tt_instr *instr, const tt_frame *frame) {
    return instr->out.axis == TT_STEP ? ISA(out_elements)(instr, frame)
                                      : ISA(a_elements)(instr, frame);
}

void ISA(scatter_frames)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++) {
        tt_place place = frame->axes[instr->out.axis].places[row];
        memset(row_of(out, row), 0, out.cols * sizeof(float));
        for (int32_t k = 0; k < instr->taps.count; k++) {
            tt_range takers = tt_takers(instr, frame, place, k);
            for (size_t taker = takers.begin; taker < takers.end; taker++)
                add_to(row_of(out, row), row_of(a, taker) + (size_t)k * out.cols, out.cols);
        }
    }
}

/* A wave is turned on by one frame's angle, and computed afresh at every so many frames of the
 * utterance, so that its value does not depend on where a thread or a window starts. */
enum { FRESH_WAVE_FRAMES = 32 };

typedef struct wave {
    double frequency, turn_sin, turn_cos, sin, cos;
} wave;

size_t ISA(positions_scratch)(const tt_instr *instr, const tt_frame *frame) {
    (void)frame;
    return tt_divide_up(instr->out.cols, 2) * sizeof(wave) / sizeof(float);
}

static void move_wave(wave *w, size_t time, bool follows) {
    size_t from = follows && time % FRESH_WAVE_FRAMES ? time - 1 : time - time % FRESH_WAVE_FRAMES;
    if (!follows || from == time) {
        w->sin = sin((double)from * w->frequency);
        w->cos = cos((double)from * w->frequency);
    }
    for (; from < time; from++) {
        double turned = w->sin * w->turn_cos + w->cos * w->turn_sin;
        w->cos = w->cos * w->turn_cos - w->sin * w->turn_sin;
        w->sin = turned;
    }
}

void ISA(positions)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out);
    wave *waves = (wave *)(void *)team.scratch;
    for (size_t col = 0; col < out.cols; col += 2) {
        double frequency = pow(TT_LONGEST_WAVE, -(double)col / (double)out.cols);
        waves[col / 2] = (wave){frequency, sin(frequency), cos(frequency)};
    }
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++) {
        tt_place place = frame->axes[instr->out.axis].places[row];
        size_t time = (size_t)frame->origins[place.sequence].first_frame + place.time;
        for (size_t col = 0; col < out.cols; col += 2) {
            move_wave(&waves[col / 2], time, row > rows.begin && place.time > 0);
            row_of(out, row)[col] = (float)waves[col / 2].sin;
            if (col + 1 < out.cols) row_of(out, row)[col + 1] = (float)waves[col / 2].cos;
        }
    }
}
