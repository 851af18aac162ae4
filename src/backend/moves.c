#include "backend/moves.h"

#include <string.h>

static char *row_at(const tt_frame *frame, tt_view view, size_t row) {
    return view.data ? (char *)view.data + row * view.stride * frame->element_size : NULL;
}

static void copy_or_clear(char *to, const char *from, size_t bytes) {
    if (from)
        memcpy(to, from, bytes);
    else
        memset(to, 0, bytes);
}

void tt_host_join(const tt_instr *instr, const tt_frame *frame, size_t index, size_t parts) {
    tt_view out = tt_resolve(frame, instr->out), in[TT_MORE_INPUTS];
    size_t count = 0;
    for (; count < TT_MORE_INPUTS && instr->in[count].space; count++)
        in[count] = tt_resolve(frame, instr->in[count]);
    tt_range rows = tt_share(out.rows, index, parts);
    for (size_t row = rows.begin; row < rows.end; row++) {
        char *to = row_at(frame, out, row);
        for (size_t i = 0; i < count; to += in[i++].cols * frame->element_size)
            copy_or_clear(to, row_at(frame, in[i], row), in[i].cols * frame->element_size);
    }
}

/* What stands in for frame `time`, which lies outside the sequence. */
static const char *outside(const tt_frame *frame, tt_view b, size_t cols, size_t sequence,
                           int64_t time) {
    if (!b.data) return NULL;
    int64_t depth = (int64_t)(b.cols / cols), at = time < 0 ? depth + time : depth - 1;
    return row_at(frame, b, sequence) + (size_t)(at > 0 ? at : 0) * cols * frame->element_size;
}

void tt_host_gather_frames(const tt_instr *instr, const tt_frame *frame, size_t index,
                           size_t parts) {
    tt_view out = tt_resolve(frame, instr->out);
    tt_view a = tt_resolve(frame, instr->a), b = tt_resolve(frame, instr->b);
    tt_taps taps = instr->taps;
    size_t bytes = a.cols * frame->element_size;
    tt_range rows = tt_share(out.rows, index, parts);
    for (size_t row = rows.begin; row < rows.end; row++) {
        tt_place place = frame->axes[instr->out.axis].places[row];
        tt_range source = tt_sequence_rows(frame, instr->a.axis, place.sequence);
        int64_t length = (int64_t)(source.end - source.begin);
        int64_t time = (taps.from_end ? length - 1 : 0) + (int64_t)place.time * taps.stride;
        time += taps.first;
        char *to = row_at(frame, out, row);
        for (int32_t k = 0; k < taps.count; k++, time += taps.dilation, to += bytes)
            copy_or_clear(to,
                          time >= 0 && time < length
                              ? row_at(frame, a, source.begin + (size_t)time)
                              : outside(frame, b, a.cols, place.sequence, time),
                          bytes);
    }
}

void tt_host_store_step(const tt_instr *instr, const tt_frame *frame, size_t index, size_t parts) {
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_range rows = tt_share(a.rows, index, parts);
    for (size_t row = rows.begin; row < rows.end; row++) {
        tt_place place = frame->axes[TT_STEP].places[row];
        size_t to = tt_sequence_rows(frame, instr->out.axis, place.sequence).begin + place.time;
        copy_or_clear(row_at(frame, out, to), row_at(frame, a, row), a.cols * frame->element_size);
    }
}

void tt_host_recall(const tt_instr *instr, const tt_frame *frame, size_t index, size_t parts) {
    tt_view out = tt_resolve(frame, instr->out);
    tt_view a = tt_resolve(frame, instr->a), b = tt_resolve(frame, instr->b);
    tt_range sequences = tt_share(frame->n_sequences, index, parts);
    for (size_t i = sequences.begin; i < sequences.end; i++) {
        tt_origin origin = frame->origins[i];
        copy_or_clear(row_at(frame, out, i),
                      origin.first_frame ? row_at(frame, b, origin.slot) : row_at(frame, a, i),
                      out.cols * frame->element_size);
    }
}

void tt_host_remember(const tt_instr *instr, const tt_frame *frame, size_t index, size_t parts) {
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_range sequences = tt_share(frame->n_sequences, index, parts);
    for (size_t i = sequences.begin; i < sequences.end; i++) {
        uint32_t slot = frame->origins[i].slot;
        if (i + 1 == frame->n_sequences || frame->origins[i + 1].slot != slot)
            copy_or_clear(row_at(frame, out, slot), row_at(frame, a, i),
                          a.cols * frame->element_size);
    }
}
