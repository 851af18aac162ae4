/* Frames against lists of tokens: CTC as Graves et al. (2006) give it, in logarithms, and the edit
 * distance. */
#include <math.h>

#include "backend/fused.h"
#include "backend/mistakes.h"
#include "backend/reference/instructions.h"

/* The states are the targets, with a blank before, between and after them. */
typedef struct lattice {
    tt_view logits, targets;
    size_t first_frame, n_frames, first_target, n_states, blank;
} lattice;

static lattice lattice_of(const tt_instr *instr, const tt_frame *frame, size_t sequence) {
    tt_range frames = tt_sequence_rows(frame, instr->a.axis, sequence);
    tt_range targets = tt_sequence_rows(frame, instr->b.axis, sequence);
    return (lattice){.logits = tt_resolve(frame, instr->a),
                     .targets = tt_resolve(frame, instr->b),
                     .first_frame = frames.begin,
                     .n_frames = frames.end - frames.begin,
                     .first_target = targets.begin,
                     .n_states = 2 * (targets.end - targets.begin) + 1,
                     .blank = (size_t)instr->blank};
}

static size_t class_of(const lattice *l, size_t state) {
    return state % 2 ? (size_t)*at(l->targets, l->first_target + state / 2, 0) : l->blank;
}

static bool can_move(const lattice *l, size_t from, size_t to) {
    return to < l->n_states && (to - from < 2 || class_of(l, from) != class_of(l, to));
}

static void log_softmax(const lattice *l, size_t time, double *out) {
    const double *logits = at(l->logits, l->first_frame + time, 0);
    double norm = -INFINITY;
    for (size_t col = 0; col < l->logits.cols; col++)
        norm = log_add(norm, logits[col]);
    for (size_t col = 0; col < l->logits.cols; col++)
        out[col] = logits[col] - norm;
}

/* Row t of `reached` is ln P of being in each state after t frames. Returns ln P(targets). */
static double forward(const lattice *l, double *reached, double *log_p) {
    size_t n = l->n_states;
    for (size_t s = 0; s < n; s++)
        reached[s] = s == 0 ? 0 : -INFINITY;
    for (size_t time = 0; time < l->n_frames; time++, reached += n) {
        log_softmax(l, time, log_p);
        for (size_t s = 0; s < n; s++) {
            double sum = -INFINITY;
            for (size_t from = s - tt_min(s, 2); from <= s; from++)
                if (can_move(l, from, s)) sum = log_add(sum, reached[from]);
            reached[n + s] = sum + log_p[class_of(l, s)];
        }
    }
    return n == 1 ? reached[0] : log_add(reached[n - 1], reached[n - 2]);
}

/* `rest` is ln P of the frames still to come, from each state. */
static void backward(const lattice *l, const double *reached, double total, double *rest,
                     double *log_p, tt_view by_logits) {
    size_t n = l->n_states;
    for (size_t s = 0; s < n; s++)
        rest[s] = s + 2 >= n ? 0 : -INFINITY;
    for (size_t time = l->n_frames; time-- > 0;) {
        double *gradient = at(by_logits, l->first_frame + time, 0);
        log_softmax(l, time, log_p);
        for (size_t col = 0; col < by_logits.cols; col++)
            gradient[col] = exp(log_p[col]);
        for (size_t s = 0; s < n; s++) {
            gradient[class_of(l, s)] -= exp(reached[(time + 1) * n + s] + rest[s] - total);
            double sum = -INFINITY;
            for (size_t to = s; to <= s + 2; to++)
                if (can_move(l, s, to)) sum = log_add(sum, rest[to] + log_p[class_of(l, to)]);
            rest[s] = sum;
        }
    }
}

size_t tt_reference_ctc_need(const tt_instr *instr, const tt_frame *frame) {
    size_t most = 0;
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        lattice l = lattice_of(instr, frame, sequence);
        most = tt_max(most, (l.n_frames + 2) * l.n_states);
    }
    return instr->a.cols + most;
}

void tt_reference_ctc(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    tt_view by_logits = tt_resolve(frame, instr->also[TT_CTC_BY_LOGITS]);
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        lattice l = lattice_of(instr, frame, sequence);
        double *log_p = scratch, *rest = log_p + instr->a.cols, *reached = rest + l.n_states;
        double total = forward(&l, reached, log_p);
        *at(tt_resolve(frame, instr->out), sequence, 0) = -total;
        if (by_logits.data) backward(&l, reached, total, rest, log_p, by_logits);
    }
}

void tt_reference_edit_distance(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++)
        *at(tt_resolve(frame, instr->out), sequence, 0) =
            (double)tt_count_mistakes(instr, frame, sequence, (uint32_t *)(void *)scratch);
}
