#include "backend/reference/reference.h"

#include <math.h>

#include "backend/dropout.h"

static double *at(tt_view view, size_t row, size_t col) {
    return (double *)view.data + row * view.stride + (view.cols == 1 ? 0 : col);
}

static double drop(const tt_frame *frame, const tt_step *step, size_t row, size_t col, double v) {
    if (frame->dropout_rate == 0) return v;
    uint64_t key = tt_dropout_row_key(frame, step, row);
    uint32_t draw = (uint32_t)col;
    TT_DROPOUT_DRAW(draw, key);
    return draw >= tt_dropout_threshold(frame) ? v / (1 - frame->dropout_rate) : 0;
}

static double apply_step(const tt_frame *frame, const tt_step *step, size_t row, size_t col,
                         double v) {
    double unused = 0, c = step->constant;
    double *x = step->x.space ? at(tt_resolve(frame, step->x), row, col) : &unused;
    switch (step->kind) {
    case TT_ADD: return v + *x;
    case TT_SUBTRACT: return v - *x;
    case TT_MULTIPLY: return v * *x;
    case TT_SCALE: return v * c;
    case TT_SHIFT: return v + c;
    case TT_ADD_ONE_HOT: return *x == (double)col ? v + c : v;
    case TT_DIFFERS: return v != *x;
    case TT_SQUARE: return v * v;
    case TT_EXP: return exp(v);
    case TT_LOG_OR: return v <= 0 ? c : log(v);
    case TT_DIVIDE_OR_0: return *x > 0 ? v / *x : 0;
    case TT_SOFTPLUS: return fmax(v, 0) + log1p(exp(-fabs(v)));
    case TT_SIGMOID: return 1 / (1 + exp(-v));
    case TT_TANH: return tanh(v);
    case TT_RELU: return v < 0 ? 0 : v;
    case TT_SIGMOID_GRAD: return v * *x * (1 - *x);
    case TT_TANH_GRAD: return v * (1 - *x * *x);
    case TT_RELU_GRAD: return *x > 0 ? v : 0;
    case TT_DROPOUT: return drop(frame, step, row, col, v);
    case TT_STORE: return *x = v;
    case TT_STEP_COUNT: break;
    }
    return NAN;
}

/* Two sequences with steps of their own. A step of 0 repeats a value. */
typedef struct terms {
    const double *left, *right;
    size_t left_step, right_step;
} terms;

static double sum_of_products(const void *user, tt_range range) {
    const terms *t = user;
    double sum = 0;
    for (size_t k = range.begin; k < range.end; k++)
        sum += t->left[k * t->left_step] * t->right[k * t->right_step];
    return sum;
}

static double dot(const tt_instr *instr, tt_slices slices, tt_view a, tt_view b, size_t row,
                  size_t col) {
    terms t = {instr->transpose_a ? at(a, 0, row) : at(a, row, 0),
               instr->transpose_b ? at(b, col, 0) : at(b, 0, col),
               instr->transpose_a ? a.stride : 1, instr->transpose_b ? 1 : b.stride};
    return tt_slices_sum(slices, instr->transpose_a ? a.rows : a.cols, sum_of_products, &t);
}

static double strided_sum(tt_slices slices, const double *values, size_t count, size_t stride) {
    const double one = 1;
    return tt_slices_sum(slices, count, sum_of_products, &(terms){values, &one, stride, 0});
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

static double element(const tt_instr *instr, tt_slices slices, tt_view a, tt_view b, size_t row,
                      size_t col) {
    switch (instr->opcode) {
    case TT_MAP: return a.data ? *at(a, row, col) : 0;
    case TT_PRODUCT: return dot(instr, slices, a, b, row, col);
    case TT_COLUMN_SUM: return strided_sum(slices, at(a, 0, col), a.rows, a.stride);
    case TT_ROW_SUM: return strided_sum(slices, at(a, row, 0), a.cols, 1);
    case TT_ROW_LOG_SUM_EXP: return log_sum_exp(at(a, row, 0), a.cols);
    case TT_ROW_ARGMAX: return (double)argmax(at(a, row, 0), a.cols);
    case TT_ROW_PICK: return *at(a, row, (size_t)*at(b, row, 0));
    case TT_OPCODE_COUNT: break;
    }
    return NAN;
}

static void run_one(const tt_instr *instr, const tt_frame *frame) {
    tt_view out = tt_resolve(frame, instr->out);
    tt_view a = tt_resolve(frame, instr->a), b = tt_resolve(frame, instr->b);
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t col = 0; col < out.cols; col++) {
            double v = element(instr, tt_slices_of(instr, frame), a, b, row, col);
            for (size_t i = 0; i < instr->n_steps; i++)
                v = apply_step(frame, &instr->steps[i], row, col, v);
            *at(out, row, col) = v;
        }
    }
}

void tt_reference_run(tt_device *device, const tt_instr *instrs, size_t count,
                      const tt_frame *frame) {
    (void)device;
    for (size_t i = 0; i < count; i++)
        run_one(&instrs[i], frame);
}

void tt_reference_blend(tt_device *device, const tt_blend *blend) {
    (void)device;
    const double *x = blend->x, *y = blend->y;
    for (size_t i = 0; i < blend->count; i++)
        ((double *)blend->out)[i] =
            (blend->a == 0 ? 0 : blend->a * x[i]) + (blend->b == 0 ? 0 : blend->b * y[i]);
}
