#include "train/program/axes.h"

#include <stdlib.h>

#include "base/random.h"

void tt_axes_free(tt_axes *axes) {
    for (tt_axis_memory *m = axes->memory; m < axes->memory + TT_MAX_AXES; m++) {
        free(m->starts.items);
        free(m->cuts.items);
        free(m->places.items);
        free(m->keys.items);
    }
    free(axes->origins.items);
}

static tutti_status cut_frames(tt_axis_memory *m, const tt_batch *batch, size_t n_slices) {
    TT_TRY(TT_RESERVE(&m->cuts, n_slices + 1));
    m->cuts.items[0] = 0;
    for (size_t i = 0; i < n_slices; i++)
        m->cuts.items[i + 1] = (uint32_t)tt_slice_rows(batch->slices, i, batch->n_rows).end;
    return TUTTI_OK;
}

static tutti_status cut_sequences(tt_axis_memory *m, const tt_batch *batch, size_t n_slices) {
    TT_TRY(TT_RESERVE(&m->cuts, n_slices + 1));
    for (size_t slice = 0, i = 0; slice <= n_slices; slice++) {
        while (i < batch->n_sequences && batch->sequences[i].slice < slice)
            i++;
        m->cuts.items[slice] = m->starts.items[i];
    }
    return TUTTI_OK;
}

/* Without `frames`, each sequence has one row. */
static tutti_status place_rows(tt_axis_memory *m, const tt_batch *batch, const uint32_t *frames,
                               size_t stride) {
    TT_TRY(TT_RESERVE(&m->starts, batch->n_sequences + 1));
    uint32_t *starts = m->starts.items;
    starts[0] = 0;
    for (size_t i = 0; i < batch->n_sequences; i++)
        starts[i + 1] =
            starts[i] + (frames ? (uint32_t)tt_divide_up(frames[i + 1] - frames[i], stride) : 1);
    TT_TRY(TT_RESERVE(&m->places, starts[batch->n_sequences]));
    TT_TRY(TT_RESERVE(&m->keys, starts[batch->n_sequences]));
    for (uint32_t i = 0; i < batch->n_sequences; i++) {
        const tt_sequence *sequence = &batch->sequences[i];
        for (uint32_t row = starts[i], time = 0; row < starts[i + 1]; row++, time++) {
            m->places.items[row] = (tt_place){i, time};
            m->keys.items[row] = tt_random(sequence->key, (uint64_t)sequence->first_frame + time);
        }
    }
    return TUTTI_OK;
}

static tutti_status lay_out_axis(tt_axes *axes, const tt_program *program, const tt_batch *batch,
                                 tt_axis axis, tt_frame *frame) {
    tt_axis_memory *m = &axes->memory[axis];
    tt_rows *rows = &frame->axes[axis];
    bool of_frames = !batch->starts && batch->n_rows > 0;
    if (of_frames) {
        TT_TRY(cut_frames(m, batch, frame->n_slices));
        *rows = (tt_rows){batch->n_rows, rows->capacity, rows->work, .keys = batch->row_keys};
    } else {
        tt_axis_rule rule = program->axes[axis];
        bool is_time = axis >= TT_TIME && batch->starts;
        TT_TRY(place_rows(m, batch, is_time ? batch->starts[axes->columns[rule.root]] : NULL,
                          rule.stride));
        TT_TRY(cut_sequences(m, batch, frame->n_slices));
        *rows = (tt_rows){m->starts.items[batch->n_sequences],
                          rows->capacity,
                          rows->work,
                          m->starts.items,
                          m->places.items,
                          m->keys.items};
    }
    if (frame->n_slices && axis != TT_STEP) rows->cuts = m->cuts.items;
    return TUTTI_OK;
}

tutti_status tt_axes_lay_out(tt_axes *axes, const tt_program *program, const tt_batch *batch,
                             tt_frame *frame) {
    TT_TRY(TT_RESERVE(&axes->origins, batch->n_sequences));
    for (size_t i = 0; i < batch->n_sequences; i++)
        axes->origins.items[i] =
            (tt_origin){batch->sequences[i].first_frame, batch->sequences[i].slot};
    frame->origins = axes->origins.items;
    frame->n_sequences = batch->n_sequences;
    frame->n_slices = batch->slices.count ? tt_slices_own(batch->slices) : 0;
    frame->axes[TT_FIXED].count = 1;
    frame->axes[TT_SLOTS].count = tt_max(1, batch->n_slots);
    for (tt_axis axis = TT_SEQUENCES; axis < program->n_axes; axis++)
        if (axis != TT_SLOTS) TT_TRY(lay_out_axis(axes, program, batch, axis, frame));
    return TUTTI_OK;
}

/* Sequences that have ended drop out of the list, so a step costs only as much as those that run.
 */
bool tt_axes_step(tt_axes *axes, const tt_instr *scan, size_t step, tt_frame *frame) {
    tt_axis_memory *m = &axes->memory[TT_STEP];
    const tt_rows *scanned = &frame->axes[scan->scan.axis];
    tt_rows *rows = &frame->axes[TT_STEP];
    size_t n_candidates = step == 0 ? frame->n_sequences : rows->count;
    rows->count = 0;
    rows->starts = scanned->starts;
    for (size_t i = 0; i < n_candidates; i++) {
        uint32_t sequence = step == 0 ? (uint32_t)i : m->places.items[i].sequence;
        size_t length = scanned->starts[sequence + 1] - scanned->starts[sequence];
        if (step >= length) continue;
        uint32_t time = (uint32_t)(scan->scan.backwards ? length - 1 - step : step);
        m->places.items[rows->count] = (tt_place){sequence, time};
        m->keys.items[rows->count++] = scanned->keys[scanned->starts[sequence] + time];
    }
    return rows->count > 0;
}
