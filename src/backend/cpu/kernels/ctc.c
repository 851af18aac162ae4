/* CTC by the forward-backward algorithm, vectorised along the targets. Threads share out the
 * sequences.
 *
 * Blank u lies before target u, and slot u + 1 holds target u; the slots around the targets stay 0:
 *
 *     slots    0     1     2     3
 *              -  _  a  _  b  _  -
 *     blanks      0     1     2
 *
 * A long sequence keeps its states only at the start of each segment of frames. Backward computes
 * the segment's others again, so they stay in the cache. */
#include <math.h>

#include "backend/cpu/kernels/jobs.h"
#include "backend/cpu/kernels/ranged.h"
#include "backend/cpu/kernels/rows.h"
#include "backend/fused.h"

/* The states between two frames, and the emissions of the frame before. An emission is a class's
 * probability over that of the frame's best class. */
typedef struct column {
    ranged_array blanks, slots;
    ranged_array emissions; /* by slot; slot 0 has the blank's */
} column;

enum { COLUMN_ARRAYS = 6, CACHED_FLOATS = 128 * 1024 };

typedef struct lattice {
    tt_view logits, by_logits;
    size_t n_targets, array_floats;
    size_t segment_frames, n_segments;
    float *peaks;      /* each frame's largest logit */
    uint32_t *classes; /* by slot; slot 0 has the blank */
    float *differs;    /* by blank: not 0 if a path may skip it */
    float *by_slot;    /* room for one value each */
    float *later;      /* two columns for backward, used in turn */
    float *starts;     /* a column for each segment */
    float *segment;    /* a column for each frame of one segment */
} lattice;

static lattice measure(size_t n_frames, size_t n_targets) {
    size_t array_floats = tt_round_up(n_targets + 1, LANES) + LANES;
    size_t cached = CACHED_FLOATS / (COLUMN_ARRAYS * array_floats);
    size_t most = tt_max(cached, (size_t)sqrt((double)n_frames) + 1);
    size_t n_segments = tt_max(1, tt_divide_up(n_frames, most));
    return (lattice){.n_targets = n_targets,
                     .array_floats = array_floats,
                     .segment_frames = tt_min(n_frames, most),
                     .n_segments = n_segments};
}

static size_t scratch_of(const tt_instr *instr, size_t n_frames, size_t n_targets) {
    (void)instr;
    lattice l = measure(n_frames, n_targets);
    size_t columns = 2 + l.n_segments + l.segment_frames;
    return (3 + columns * COLUMN_ARRAYS) * l.array_floats + n_frames;
}

static void place(lattice *l, float *scratch) {
    size_t column_floats = COLUMN_ARRAYS * l->array_floats;
    l->classes = (void *)scratch;
    l->differs = scratch + l->array_floats;
    l->by_slot = l->differs + l->array_floats;
    l->later = l->by_slot + l->array_floats;
    l->starts = l->later + 2 * column_floats;
    l->segment = l->starts + l->n_segments * column_floats;
    l->peaks = l->segment + l->segment_frames * column_floats;
}

INLINE column column_at(const lattice *l, float *columns, size_t index) {
    size_t n = l->array_floats;
    float *at = columns + index * COLUMN_ARRAYS * n;
    return (column){{at, at + n}, {at + 2 * n, at + 3 * n}, {at + 4 * n, at + 5 * n}};
}

static void copy_column(const lattice *l, column to, column from) {
    memcpy(to.blanks.mantissas, from.blanks.mantissas,
           COLUMN_ARRAYS * l->array_floats * sizeof(float));
}

/* All states are 0 but that blank, which is 1. */
static void start_column(const lattice *l, column c, size_t blank) {
    for (size_t u = 0; u < l->array_floats; u += LANES) {
        ranged_store(c.blanks, u, (ranged){splat(1), splat(ZERO_EXPONENT)});
        ranged_store(c.slots, u, (ranged){splat(1), splat(ZERO_EXPONENT)});
    }
    c.blanks.exponents[blank] = 0;
}

static void read_targets(const lattice *l, tt_view targets, uint32_t blank) {
    memset(l->differs, 0, l->array_floats * sizeof(float));
    memset(l->by_slot, 0, l->array_floats * sizeof(float));
    l->classes[0] = blank;
    for (size_t u = 0; u < l->n_targets; u++) {
        l->classes[u + 1] = (uint32_t)*row_of(targets, u);
        l->differs[u] = u > 0 && l->classes[u] != l->classes[u + 1] ? 1 : 0;
    }
}

/* Notes a frame's peak, and starts its gradient as the softmax. Returns -ln P(the best class). The
 * other classes are added up apart from the best: in a confident model each would be rounded away
 * beside its 1, frame after frame. */
static float take_softmax(const lattice *l, size_t time) {
    const float *logits = row_of(l->logits, time);
    float *softmax = l->by_logits.data ? row_of(l->by_logits, time) : NULL;
    size_t count = l->logits.cols;
    float peak = l->peaks[time] = row_max(logits, count);
    vec ones = splat(0), others = splat(0);
    for (size_t i = 0; i < count; i += LANES) {
        vec power = vec_exp(load_some(logits + i, count - i, splat(-INFINITY)) - peak);
        vec one = choose(power == 1, power, splat(0));
        if (softmax) store_some(softmax + i, count - i, power);
        ones += one;
        others += power - one;
    }
    float rest = (lane_sum(ones) - 1) + lane_sum(others);
    if (softmax) scale_row(softmax, softmax, count, 1 / (1 + rest));
    return log1pf(rest);
}

INLINE void emit(const lattice *l, size_t time, ranged_array emissions) {
    const float *logits = row_of(l->logits, time);
    for (size_t slot = 0; slot <= l->n_targets; slot++)
        l->by_slot[slot] = logits[l->classes[slot]];
    for (size_t slot = 0; slot < l->array_floats; slot += LANES) {
        ranged emission = {splat(1), splat(ZERO_EXPONENT)};
        if (slot <= l->n_targets)
            emission =
                ranged_choose(count_from(slot) <= (int32_t)l->n_targets,
                              ranged_exp(load(l->by_slot + slot) - l->peaks[time]), emission);
        ranged_store(emissions, slot, emission);
    }
}

typedef struct states {
    ranged blank, slot;
} states;

/* The paths into blank u, and into the slot that follows it in the direction of travel. */
INLINE states arrive(const lattice *l, column from, size_t u, size_t slot_before,
                     size_t slot_after) {
    ranged blank = ranged_load(from.blanks, u);
    ranged either = ranged_add(blank, ranged_load(from.slots, slot_before));
    ranged entering = ranged_choose(load(l->differs + u) != 0, either, blank);
    return (states){either, ranged_add(entering, ranged_load(from.slots, slot_after))};
}

INLINE void settle(column to, states arrived, ranged_array emissions, size_t u, size_t slot) {
    ranged blank = {splat(emissions.mantissas[0]), splat(emissions.exponents[0])};
    ranged_store(to.blanks, u, ranged_normalize(ranged_multiply(arrived.blank, blank)));
    ranged_store(to.slots, slot,
                 ranged_normalize(ranged_multiply(arrived.slot, ranged_load(emissions, slot))));
}

static tt_range segment_frames(const lattice *l, size_t segment) {
    size_t first = segment * l->segment_frames;
    return (tt_range){first, tt_min(first + l->segment_frames, l->logits.rows)};
}

/* Fills in a segment's columns, and returns the last. */
static column run_forward(const lattice *l, size_t segment) {
    tt_range frames = segment_frames(l, segment);
    column from = column_at(l, l->starts, segment);
    for (size_t i = 0; i < length_of(frames); i++)
        emit(l, frames.begin + i, column_at(l, l->segment, i).emissions);
    for (size_t i = 0; i < length_of(frames); i++) {
        column to = column_at(l, l->segment, i);
        to.slots.mantissas[0] = 1;
        to.slots.exponents[0] = ZERO_EXPONENT;
        for (size_t u = 0; u <= l->n_targets; u += LANES)
            settle(to, arrive(l, from, u, u, u + 1), to.emissions, u, u + 1);
        from = to;
    }
    return from;
}

/* A state's share of all paths, whose sum is about 2^total. The bound only keeps it finite where
 * exponents have grown too large to be exact. */
INLINE vec share_of(ranged earlier, ranged later, vec total) {
    ranged paths = ranged_multiply(earlier, later);
    paths.exponent = at_most(paths.exponent - total, splat(64));
    return ranged_over(paths, splat(0));
}

/* Takes each state's share of the paths off its class's gradient. The shares are made to add up to
 * 1 in every frame, which cancels the rounding that all states have in common. */
static void step_backward(const lattice *l, size_t time, column earlier, vec total) {
    column from = column_at(l, l->later, time % 2), to = column_at(l, l->later, (time + 1) % 2);
    vec blanks = splat(0), targets = splat(0);
    for (size_t u = 0; u <= l->n_targets; u += LANES) {
        states later = arrive(l, from, u, u + 1, u);
        settle(to, later, earlier.emissions, u, u);
        vec share = share_of(ranged_load(earlier.slots, u), later.slot, total);
        store(l->by_slot + u, share);
        targets += share;
        blanks += share_of(ranged_load(earlier.blanks, u), later.blank, total);
    }
    float *gradient = row_of(l->by_logits, time);
    l->by_slot[0] = lane_sum(blanks);
    float factor = 1 / (l->by_slot[0] + lane_sum(targets));
    for (size_t slot = 0; slot <= l->n_targets; slot++)
        gradient[l->classes[slot]] -= l->by_slot[slot] * factor;
}

/* The last segment's columns are still there. */
static void run_backward(const lattice *l, vec total) {
    start_column(l, column_at(l, l->later, 0), l->n_targets);
    start_column(l, column_at(l, l->later, 1), l->n_targets);
    for (size_t segment = l->n_segments; segment-- > 0;) {
        tt_range frames = segment_frames(l, segment);
        if (segment + 1 < l->n_segments) run_forward(l, segment);
        for (size_t i = length_of(frames); i-- > 0;)
            step_backward(l, frames.begin + i, column_at(l, l->segment, i), total);
    }
}

INLINE ranged ranged_at(ranged_array from, size_t i) {
    return (ranged){splat(from.mantissas[i]), splat(from.exponents[i])};
}

static float loss_of(const lattice *l) {
    double loss = 0;
    for (size_t time = 0; time < l->logits.rows; time++)
        loss += take_softmax(l, time);
    start_column(l, column_at(l, l->starts, 0), 0);
    column last = run_forward(l, 0);
    for (size_t segment = 1; segment < l->n_segments; segment++) {
        copy_column(l, column_at(l, l->starts, segment), last);
        last = run_forward(l, segment);
    }
    ranged total =
        ranged_add(ranged_at(last.blanks, l->n_targets), ranged_at(last.slots, l->n_targets));
    if (l->by_logits.data) run_backward(l, total.exponent);
    return (float)(loss - log((double)total.mantissa[0]) - M_LN2 * total.exponent[0]);
}

static size_t cost_of(const tt_instr *instr, size_t n_frames, size_t n_targets) {
    return 1 + n_frames * (instr->a.cols + 8 * (n_targets + LANES));
}

size_t ISA(ctc_work)(const tt_instr *instr, const tt_frame *frame) {
    return total_of(instr, frame, cost_of);
}

size_t ISA(ctc_scratch)(const tt_instr *instr, const tt_frame *frame) {
    return largest_of(instr, frame, scratch_of);
}

void ISA(ctc)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    jobs sequences = share_jobs(total_of(instr, frame, cost_of), team);
    for (size_t i = 0; i < frame->n_sequences; i++) {
        if (!takes_job(&sequences, figure_of(instr, frame, i, cost_of))) continue;
        tt_view logits = sequence_of(frame, instr->a, i), targets = sequence_of(frame, instr->b, i);
        lattice l = measure(logits.rows, targets.rows);
        l.logits = logits;
        l.by_logits = sequence_of(frame, instr->also[TT_CTC_BY_LOGITS], i);
        place(&l, team.scratch);
        read_targets(&l, targets, (uint32_t)instr->blank);
        *row_of(tt_resolve(frame, instr->out), i) = loss_of(&l);
    }
}
