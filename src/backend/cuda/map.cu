/* Chains of steps, in one pass over memory. A thread takes several elements of a row, far enough
 * apart that its warp's loads are contiguous whatever the row's length and alignment. */
#include "backend/cuda/map.cuh"

#include "backend/cuda/instructions.cuh"
#include "backend/cuda/tables.cuh"

extern "C" {
#include "backend/draws.h"
}

namespace tt {
namespace {

constexpr unsigned PER_THREAD = 4;
constexpr float ROOT_OF_HALF = 0.70710678F, NORMAL_PEAK = 0.39894228F, PI = 3.14159265F;

struct step {
    tt_step_kind kind;
    float constant; /* of dropout: what it multiplies by */
    matrix x;
    uint64_t stream; /* of its draws */
};

struct chain {
    step steps[TT_MAX_STEPS];
    unsigned count;
    uint32_t dropout_threshold;
    const uint64_t *keys;
};

__device__ float normal_below(float x) {
    return erfcf(-x * ROOT_OF_HALF) / 2;
}

__device__ uint32_t draw(uint64_t key, size_t number) {
    auto x = static_cast<uint32_t>(number);
    TT_DRAW(x, key);
    return x;
}

__device__ float unit_draw(uint64_t key, size_t number) {
    return (static_cast<float>(draw(key, number) >> TT_UNIT_SHIFT) + 0.5F) * TT_UNIT_SCALE;
}

__device__ float normal_draw(uint64_t key, size_t col) {
    return sqrtf(-2 * logf(unit_draw(key, 2 * col))) *
           sinf(PI * (unit_draw(key, 2 * col + 1) - 0.5F));
}

/* The steps that are rare or long. One copy of them keeps the kernel small. */
__device__ __noinline__ float apply_rare(tt_step_kind kind, float v, float x, float c, size_t col,
                                         uint64_t key) {
    switch (kind) {
    case TT_DIVIDE: return v / x;
    case TT_DIVIDE_OR_0: return x > 0 ? v / x : 0;
    case TT_LARGER: return v < x ? x : v;
    case TT_SMALLER: return v > x ? x : v;
    case TT_DIFFERS: return v != x ? 1 : 0;
    case TT_SQRT: return sqrtf(v);
    case TT_LOG_OR: return v <= 0 ? c : logf(v);
    case TT_SOFTPLUS: return fmaxf(v, 0) + log1pf(expf(-fabsf(v)));
    case TT_TANH: return tanhf(v);
    case TT_LEAKY: return v > 0 ? v : v * c;
    case TT_ELU: return v > 0 ? v : expm1f(v);
    case TT_GELU: return v * normal_below(v);
    case TT_SWISH: return v * sigmoid(v);
    case TT_LEAKY_GRAD: return x > 0 ? v : v * c;
    case TT_ELU_GRAD: return x > 0 ? v : v * (x + 1);
    case TT_GELU_GRAD: return v * (normal_below(x) + x * expf(-x * x / 2) * NORMAL_PEAK);
    case TT_SWISH_GRAD: return v * sigmoid(x) * (1 + x * sigmoid(-x));
    case TT_ADD_NORMAL: return v + normal_draw(key, col);
    default: return NAN;
    }
}

__device__ float apply(const step &s, float v, float x, size_t col, uint64_t key,
                       uint32_t dropout_threshold) {
    switch (s.kind) {
    case TT_ADD: return v + x;
    case TT_SUBTRACT: return v - x;
    case TT_MULTIPLY: return v * x;
    case TT_SCALE: return v * s.constant;
    case TT_SHIFT: return v + s.constant;
    case TT_ADD_ONE_HOT: return x == static_cast<float>(col) ? v + s.constant : v;
    case TT_SQUARE: return v * v;
    case TT_EXP: return expf(v);
    case TT_SIGMOID: return sigmoid(v);
    case TT_RELU: return v < 0 ? 0 : v;
    case TT_SIGMOID_GRAD: return v * x * (1 - x);
    case TT_TANH_GRAD: return v * (1 - x * x);
    case TT_RELU_GRAD: return x > 0 ? v : 0;
    case TT_DROPOUT: return draw(key, col) >= dropout_threshold ? v * s.constant : 0;
    default: return apply_rare(s.kind, v, x, s.constant, col, key);
    }
}

/* A thread's elements. Those beyond the row are computed from zeros, and not stored. */
struct share {
    size_t row, first, apart, cols;

    __device__ size_t col(unsigned i) const {
        return first + i * apart;
    }
    __device__ void load(const matrix &from, float (&values)[PER_THREAD]) const {
        for (unsigned i = 0; i < PER_THREAD; i++)
            values[i] = col(i) < cols ? from.or_zero(row, from.cols == 1 ? 0 : col(i)) : 0;
    }
    __device__ void store(const matrix &to, const float (&values)[PER_THREAD]) const {
        for (unsigned i = 0; i < PER_THREAD; i++)
            if (col(i) < cols) to(row, col(i)) = values[i];
    }
};

__global__ void map(matrix out, matrix source, size_t threads_in_row,
                    const __grid_constant__ chain c) {
    share mine = {thread_index() / threads_in_row, thread_index() % threads_in_row, threads_in_row,
                  out.cols};
    if (mine.row >= out.rows) return;
    float v[PER_THREAD], x[PER_THREAD];
    mine.load(source, v);
    for (unsigned n = 0; n < c.count; n++) {
        const step &s = c.steps[n];
        if (s.kind == TT_STORE) {
            mine.store(s.x, v);
            continue;
        }
        mine.load(s.x, x);
        bool draws = s.kind == TT_DROPOUT || s.kind == TT_ADD_NORMAL;
        uint64_t key = draws ? tt_random(s.stream, c.keys[mine.row]) : 0;
#pragma unroll
        for (unsigned i = 0; i < PER_THREAD; i++)
            v[i] = apply(s, v[i], x[i], mine.col(i), key, c.dropout_threshold);
    }
    mine.store(out, v);
}

chain chain_of(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    chain c = {};
    for (const tt_step *given = instr.steps; given < instr.steps + instr.n_steps; given++) {
        if (given->kind == TT_DROPOUT && frame.dropout_rate == 0) continue;
        step &s = c.steps[c.count++];
        s = {given->kind, static_cast<float>(given->constant), matrix_of(frame, given->x)};
        if (s.kind != TT_DROPOUT && s.kind != TT_ADD_NORMAL) continue;
        s.constant = static_cast<float>(1 / (1 - frame.dropout_rate));
        s.stream = tt_draw_stream(&frame, given);
        c.dropout_threshold = tt_dropout_threshold(&frame);
        c.keys = keys_of(g, frame, instr.out.axis);
    }
    return c;
}

} // namespace

void apply_steps(gpu &g, const tt_instr &instr, const tt_frame &frame, matrix source) {
    matrix out = matrix_of(frame, instr.out);
    chain c = chain_of(g, instr, frame);
    if (c.count == 0 && source.data == out.data) return;
    size_t threads_in_row = tt_divide_up(out.cols, PER_THREAD);
    launch(g, map, threads_for(out.rows * threads_in_row), out, source, threads_in_row, c);
}

void run_map(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    apply_steps(g, instr, frame, matrix_of(frame, instr.a));
}

} // namespace tt
