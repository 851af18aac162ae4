#include "backend/mistakes.h"

#include <assert.h>

#include "base/edits.h"

size_t tt_mistakes_scratch(const tt_instr *instr, const tt_frame *frame) {
    return frame->axes[instr->a.axis].count + 2 * frame->axes[instr->b.axis].count + 1;
}

static tt_symbols read_classes(const tt_frame *frame, tt_operand operand, size_t sequence,
                               int64_t blank, uint32_t *classes) {
    tt_view view = tt_resolve(frame, operand);
    tt_range rows = tt_sequence_rows(frame, operand.axis, sequence);
    assert(view.data);
    size_t count = 0;
    int64_t before = blank;
    for (size_t row = rows.begin; row < rows.end; row++) {
        int64_t label = frame->element_size == sizeof(float)
                            ? (int64_t)((const float *)view.data)[row * view.stride]
                            : (int64_t)((const double *)view.data)[row * view.stride];
        if (blank < 0 || (label != blank && label != before)) classes[count++] = (uint32_t)label;
        before = label;
    }
    return (tt_symbols){classes, count};
}

size_t tt_count_mistakes(const tt_instr *instr, const tt_frame *frame, size_t sequence,
                         uint32_t *scratch) {
    tt_symbols found = read_classes(frame, instr->a, sequence, instr->blank, scratch);
    tt_symbols wanted = read_classes(frame, instr->b, sequence, -1, scratch + found.count);
    return tt_fewest_edits(found, wanted, scratch + found.count + wanted.count);
}
