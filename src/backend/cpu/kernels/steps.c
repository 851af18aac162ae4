/* Chains of steps, and the map that is nothing else. Each step makes one pass over a strip that is
 * small enough to stay in the first-level cache, so a chain reads and writes memory once. */
#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/set.h"
#include "backend/draws.h"

enum { STRIP_FLOATS = 2048 };

/* One step, as it applies to one row. */
typedef struct row_step {
    float *x;
    bool x_repeats; /* it is one value for the whole row */
    vec constant;
    uint64_t draw_key;
    uint32_t dropout_threshold;
} row_step;

INLINE vec drop(const row_step *step, size_t col, vec v) {
    uvec draw = (uvec)count_from(col);
    TT_DRAW(draw, step->draw_key);
    return choose(draw >= step->dropout_threshold, v * step->constant, splat(0));
}

INLINE vec unit_draw(const row_step *step, uvec draw) {
    TT_DRAW(draw, step->draw_key);
    return (to_float((ivec)(draw >> TT_UNIT_SHIFT)) + 0.5F) * TT_UNIT_SCALE;
}

INLINE vec normal(const row_step *step, size_t col) {
    uvec number = 2 * (uvec)count_from(col);
    return square_root(-2 * vec_log(unit_draw(step, number))) *
           vec_sin(3.14159265F * (unit_draw(step, number + 1) - 0.5F));
}

INLINE vec gelu_slope(vec x) {
    return multiply_add(x * 0.39894228F, vec_exp(x * x * -0.5F), vec_normal_below(x));
}

INLINE vec swish_slope(vec x) {
    vec sigmoid = vec_sigmoid(x);
    return sigmoid * multiply_add(x, 1 - sigmoid, splat(1));
}

INLINE vec compute(tt_step_kind kind, const row_step *step, size_t col, vec v, vec x) {
    vec c = step->constant;
    switch (kind) {
    case TT_ADD: return v + x;
    case TT_SUBTRACT: return v - x;
    case TT_MULTIPLY: return v * x;
    case TT_DIVIDE: return v / x;
    case TT_LARGER: return at_least(v, x);
    case TT_SMALLER: return at_most(v, x);
    case TT_SCALE: return v * c;
    case TT_SHIFT: return v + c;
    case TT_ADD_ONE_HOT: return choose(x == to_float(count_from(col)), v + c, v);
    case TT_DIFFERS: return choose(v != x, splat(1), splat(0));
    case TT_SQUARE: return v * v;
    case TT_SQRT: return square_root(v);
    case TT_EXP: return vec_exp(v);
    case TT_LOG_OR: return choose(v <= 0, c, vec_log(v));
    case TT_DIVIDE_OR_0: return choose(x > 0, v / x, splat(0));
    case TT_SOFTPLUS: return vec_softplus(v);
    case TT_SIGMOID: return vec_sigmoid(v);
    case TT_TANH: return vec_tanh(v);
    case TT_RELU: return at_least(v, splat(0));
    case TT_LEAKY: return choose(v > 0, v, v * c);
    case TT_ELU: return choose(v > 0, v, vec_exp(v) - 1);
    case TT_GELU: return v * vec_normal_below(v);
    case TT_SWISH: return v * vec_sigmoid(v);
    case TT_SIGMOID_GRAD: return v * x * (1 - x);
    case TT_TANH_GRAD: return v * tanh_slope(x);
    case TT_RELU_GRAD: return choose(x > 0, v, splat(0));
    case TT_LEAKY_GRAD: return choose(x > 0, v, v * c);
    case TT_ELU_GRAD: return choose(x > 0, v, v * (x + 1));
    case TT_GELU_GRAD: return v * gelu_slope(x);
    case TT_SWISH_GRAD: return v * swish_slope(x);
    case TT_ADD_NORMAL: return v + normal(step, col);
    case TT_DROPOUT: return drop(step, col, v);
    case TT_STORE:
    case TT_STEP_COUNT: break;
    }
    return v;
}

INLINE void step_vector(tt_step_kind kind, const row_step *step, float *row, size_t col,
                        size_t count) {
    if (kind == TT_STORE) {
        store_some(step->x + col, count, load_some(row + col, count, splat(0)));
        return;
    }
    vec x = step->x_repeats ? splat(*step->x) : load_some(step->x + col, count, splat(0));
    store_some(row + col, count, compute(kind, step, col, load_some(row + col, count, x), x));
}

/* One step, as it applies to a part of the output. */
typedef struct strip_step {
    const tt_step *step;
    const tt_frame *frame;
    tt_axis axis;
    tt_view out;
    tt_range rows, cols;
} strip_step;

/* `kind` is a constant at each call, so each gets a loop of its own with no switch in it. */
INLINE void step_strip(tt_step_kind kind, strip_step s) {
    bool drops = kind == TT_DROPOUT;
    if (drops && s.frame->dropout_rate == 0) return;
    float nothing = 0;
    tt_view x = s.step->x.space ? tt_resolve(s.frame, s.step->x) : (tt_view){&nothing, 1, 1, 0};
    row_step bound = {
        .x_repeats = x.cols == 1,
        .constant = splat((float)(drops ? 1 / (1 - s.frame->dropout_rate) : s.step->constant)),
        .dropout_threshold = drops ? tt_dropout_threshold(s.frame) : 0,
    };
    for (size_t row = s.rows.begin; row < s.rows.end; row++) {
        bound.x = row_of(x, row);
        if (drops || kind == TT_ADD_NORMAL)
            bound.draw_key = tt_draw_key(s.frame, s.step, s.axis, row);
        size_t col = s.cols.begin;
        for (; col + LANES <= s.cols.end; col += LANES)
            step_vector(kind, &bound, row_of(s.out, row), col, LANES);
        if (col < s.cols.end) step_vector(kind, &bound, row_of(s.out, row), col, s.cols.end - col);
    }
}

static void dispatch(const strip_step *s) {
#define LOOP_FOR(kind)                                                                             \
    case kind: step_strip(kind, *s); break
    switch (s->step->kind) {
        LOOP_FOR(TT_ADD);
        LOOP_FOR(TT_SUBTRACT);
        LOOP_FOR(TT_MULTIPLY);
        LOOP_FOR(TT_DIVIDE);
        LOOP_FOR(TT_DIVIDE_OR_0);
        LOOP_FOR(TT_LARGER);
        LOOP_FOR(TT_SMALLER);
        LOOP_FOR(TT_DIFFERS);
        LOOP_FOR(TT_SCALE);
        LOOP_FOR(TT_SHIFT);
        LOOP_FOR(TT_ADD_ONE_HOT);
        LOOP_FOR(TT_SQUARE);
        LOOP_FOR(TT_SQRT);
        LOOP_FOR(TT_EXP);
        LOOP_FOR(TT_LOG_OR);
        LOOP_FOR(TT_SOFTPLUS);
        LOOP_FOR(TT_SIGMOID);
        LOOP_FOR(TT_TANH);
        LOOP_FOR(TT_RELU);
        LOOP_FOR(TT_LEAKY);
        LOOP_FOR(TT_ELU);
        LOOP_FOR(TT_GELU);
        LOOP_FOR(TT_SWISH);
        LOOP_FOR(TT_SIGMOID_GRAD);
        LOOP_FOR(TT_TANH_GRAD);
        LOOP_FOR(TT_RELU_GRAD);
        LOOP_FOR(TT_LEAKY_GRAD);
        LOOP_FOR(TT_ELU_GRAD);
        LOOP_FOR(TT_GELU_GRAD);
        LOOP_FOR(TT_SWISH_GRAD);
        LOOP_FOR(TT_DROPOUT);
        LOOP_FOR(TT_ADD_NORMAL);
        LOOP_FOR(TT_STORE);
    case TT_STEP_COUNT: break;
    }
}

void ISA(apply_steps)(const tt_instr *instr, const tt_frame *frame, tt_range rows, tt_range cols) {
    strip_step s = {instr->steps, frame, instr->out.axis, tt_resolve(frame, instr->out),
                    rows,         cols};
    for (; s.step < instr->steps + instr->n_steps; s.step++)
        dispatch(&s);
}

static void start_row(float *out, tt_view a, size_t row, tt_range cols) {
    if (a.cols > 1) {
        memcpy(out + cols.begin, row_of(a, row) + cols.begin, length_of(cols) * sizeof *out);
        return;
    }
    vec repeated = splat(a.data ? *row_of(a, row) : 0);
    for (size_t col = cols.begin; col < cols.end; col += LANES)
        store_some(out + col, cols.end - col, repeated);
}

void ISA(map)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_range mine = tt_share(out.rows, team.index, team.size);
    size_t strip_rows = tt_divide_up(STRIP_FLOATS, tt_max(1, out.cols));
    for (size_t first = mine.begin; first < mine.end; first += strip_rows) {
        tt_range rows = {first, tt_min(first + strip_rows, mine.end)};
        for (size_t col = 0; col < out.cols; col += STRIP_FLOATS) {
            tt_range cols = {col, tt_min(col + STRIP_FLOATS, out.cols)};
            for (size_t row = rows.begin; row < rows.end; row++)
                start_row(row_of(out, row), a, row, cols);
            ISA(apply_steps)(instr, frame, rows, cols);
        }
    }
}
