/* The instructions that compute each element by itself, and pass it through their steps. */
#include <math.h>

#include "backend/draws.h"
#include "backend/reference/instructions.h"

typedef struct element_place {
    const tt_frame *frame;
    tt_axis axis;
    size_t row, col;
} element_place;

static uint32_t draw(element_place place, const tt_step *step, size_t number) {
    uint64_t key = tt_draw_key(place.frame, step, place.axis, place.row);
    uint32_t x = (uint32_t)number;
    TT_DRAW(x, key);
    return x;
}

static double drop(element_place place, const tt_step *step, double v) {
    double rate = place.frame->dropout_rate;
    if (rate == 0) return v;
    return draw(place, step, place.col) >= tt_dropout_threshold(place.frame) ? v / (1 - rate) : 0;
}

static double normal(element_place place, const tt_step *step) {
    double u = ((draw(place, step, 2 * place.col) >> TT_UNIT_SHIFT) + 0.5) * TT_UNIT_SCALE;
    double w = ((draw(place, step, 2 * place.col + 1) >> TT_UNIT_SHIFT) + 0.5) * TT_UNIT_SCALE;
    return sqrt(-2 * log(u)) * sin(M_PI * (w - 0.5));
}

static double normal_below(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

static double apply_step(element_place place, const tt_step *step, double v) {
    size_t col = place.col;
    double unused = 0, c = step->constant;
    double *x = step->x.space ? at(tt_resolve(place.frame, step->x), place.row, col) : &unused;
    switch (step->kind) {
    case TT_ADD: return v + *x;
    case TT_SUBTRACT: return v - *x;
    case TT_MULTIPLY: return v * *x;
    case TT_DIVIDE: return v / *x;
    case TT_LARGER: return v < *x ? *x : v;
    case TT_SMALLER: return v > *x ? *x : v;
    case TT_SCALE: return v * c;
    case TT_SHIFT: return v + c;
    case TT_ADD_ONE_HOT: return *x == (double)col ? v + c : v;
    case TT_DIFFERS: return v != *x;
    case TT_SQUARE: return v * v;
    case TT_SQRT: return sqrt(v);
    case TT_EXP: return exp(v);
    case TT_LOG_OR: return v <= 0 ? c : log(v);
    case TT_DIVIDE_OR_0: return *x > 0 ? v / *x : 0;
    case TT_SOFTPLUS: return fmax(v, 0) + log1p(exp(-fabs(v)));
    case TT_SIGMOID: return sigmoid(v);
    case TT_TANH: return tanh(v);
    case TT_RELU: return v < 0 ? 0 : v;
    case TT_LEAKY: return v > 0 ? v : v * c;
    case TT_ELU: return v > 0 ? v : expm1(v);
    case TT_GELU: return v * normal_below(v);
    case TT_SWISH: return v * sigmoid(v);
    case TT_SIGMOID_GRAD: return v * *x * (1 - *x);
    case TT_TANH_GRAD: return v * (1 - *x * *x);
    case TT_RELU_GRAD: return *x > 0 ? v : 0;
    case TT_LEAKY_GRAD: return *x > 0 ? v : v * c;
    case TT_ELU_GRAD: return *x > 0 ? v : v * (*x + 1);
    case TT_GELU_GRAD: return v * (normal_below(*x) + *x * exp(-*x * *x / 2) / sqrt(2 * M_PI));
    case TT_SWISH_GRAD: return v * sigmoid(*x) * (1 + *x * sigmoid(-*x));
    case TT_DROPOUT: return drop(place, step, v);
    case TT_ADD_NORMAL: return v + normal(place, step);
    case TT_STORE: return *x = v;
    case TT_STEP_COUNT: break;
    }
    return NAN;
}

/* Two sequences with steps of their own. A step of 0 repeats a value. */
typedef struct terms {
    const tt_frame *frame;
    const double *left, *right;
    size_t left_step, right_step;
} terms;

static double sum_of_products(const void *user, tt_range range) {
    const terms *t = user;
    double sum = 0;
    for (size_t k = range.begin; k < range.end; k++)
        sum += as_factor(t->frame, t->left[k * t->left_step]) *
               as_factor(t->frame, t->right[k * t->right_step]);
    return sum;
}

static double dot(const tt_instr *instr, const tt_frame *frame, tt_view a, tt_view b, size_t row,
                  size_t col) {
    terms t = {frame, instr->transpose_a ? at(a, 0, row) : at(a, row, 0),
               instr->transpose_b ? at(b, col, 0) : at(b, 0, col),
               instr->transpose_a ? a.stride : 1, instr->transpose_b ? 1 : b.stride};
    tt_cuts cuts = instr->transpose_a ? tt_cuts_of(frame, instr->a) : tt_uncut(a.cols);
    return tt_slices_sum(cuts, sum_of_products, &t);
}

static double strided_sum(tt_cuts cuts, const double *values, size_t stride) {
    static const tt_frame unrounded;
    const double one = 1;
    return tt_slices_sum(cuts, sum_of_products, &(terms){&unrounded, values, &one, stride, 0});
}

static size_t argmax(const double *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

static double log_sum_exp(const double *values, size_t count) {
    double largest = values[argmax(values, count)], sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += exp(values[i] - largest);
    return largest + log(sum);
}

static double element(const tt_instr *instr, const tt_frame *frame, tt_view a, tt_view b,
                      size_t row, size_t col) {
    switch (instr->opcode) {
    case TT_MAP: return a.data ? *at(a, row, col) : 0;
    case TT_PRODUCT: return dot(instr, frame, a, b, row, col);
    case TT_COLUMN_SUM: return strided_sum(tt_cuts_of(frame, instr->a), at(a, 0, col), a.stride);
    case TT_ROW_SUM: return strided_sum(tt_uncut(a.cols), at(a, row, 0), 1);
    case TT_ROW_LOG_SUM_EXP: return log_sum_exp(at(a, row, 0), a.cols);
    case TT_ROW_ARGMAX: return (double)argmax(at(a, row, 0), a.cols);
    case TT_ROW_PICK: return *at(a, row, (size_t)*at(b, row, 0));
    default: return NAN;
    }
}

void tt_reference_elements(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out);
    tt_view a = tt_resolve(frame, instr->a), b = tt_resolve(frame, instr->b);
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t col = 0; col < out.cols; col++) {
            double v = element(instr, frame, a, b, row, col);
            for (size_t i = 0; i < instr->n_steps; i++)
                v = apply_step((element_place){frame, instr->out.axis, row, col}, &instr->steps[i],
                               v);
            *at(out, row, col) = v;
        }
    }
}
