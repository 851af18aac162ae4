/* Attention in tiles, after Dao et al. (2022): the weights never leave a block. A block has TILE
 * rows of one sequence and TILE columns of one head, and goes through the other side's rows. Each
 * of the three gradients has blocks of its own, so nothing is added up across blocks. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/tables.cuh"
#include "backend/cuda/tile.cuh"

namespace tt {
namespace {

/* The queries, or the keys. */
struct side {
    const uint32_t *starts;
    matrix scored;  /* q, or k */
    matrix weighed; /* the gradient by out, or v */
};

struct task {
    side own, other;
    matrix out, terms; /* out is a weighted sum of terms, which lie along the other side */
    matrix norms, means;
    size_t heads, row_tiles, col_tiles;
    float scale;
    bool is_causal, owns_keys, weighs_by_scores;
};

/* What one block does. */
struct share {
    tt_range own, other;
    size_t first, head, col; /* its first row within the sequence, and column within the head */

    __device__ explicit share(const task &t) {
        size_t block = blockIdx.x;
        col = block % t.col_tiles * TILE, block /= t.col_tiles;
        head = block % t.heads, block /= t.heads;
        first = block % t.row_tiles * TILE, block /= t.row_tiles;
        own = rows_of_sequence(t.own.starts, block);
        other = rows_of_sequence(t.other.starts, block);
    }
    __device__ bool is_empty() const {
        return own.begin + first >= own.end;
    }
    /* The tile of a sequence's rows from `row` on, in this head. */
    __device__ matrix tile_of(const task &t, matrix m, tt_range rows, size_t row) const {
        size_t cols = m.cols / t.heads;
        return {&m(rows.begin + row, head * cols),
                smaller<size_t>(TILE, rows.end - rows.begin - row), cols, m.stride};
    }
    /* The other side's rows that it can meet, within the sequence. */
    __device__ tt_range reach(const task &t) const {
        size_t length = other.end - other.begin;
        if (!t.is_causal) return {0, length};
        return t.owns_keys ? tt_range{first, length} : tt_range{0, smaller(length, first + TILE)};
    }
    __device__ bool meets(const task &t, size_t own_row, size_t other_row) const {
        if (own_row >= own.end - own.begin || other_row >= other.end - other.begin) return false;
        return !t.is_causal || (t.owns_keys ? own_row <= other_row : other_row <= own_row);
    }
    __device__ patch dots(const task &t, matrix of_own, matrix of_other, size_t other_row) const {
        patch sums = {};
        add_product(sums, rows_of(tile_of(t, of_own, own, first)),
                    rows_of(tile_of(t, of_other, other, other_row)));
        return sums;
    }
};

/* A product has come between two calls, so all threads have read the last weights. */
__device__ void add_weighted(patch &sums, const patch &weights, const task &t, const share &s,
                             size_t other_row) {
    __shared__ float all_weights[TILE][TILE + 1];
    matrix terms = s.tile_of(t, t.terms, s.other, other_row).from(0, s.col);
    matrix shared = {all_weights[0], TILE, terms.rows, TILE + 1};
    weights.store(shared);
    add_product(sums, rows_of(shared), columns_of(terms));
}

/* The softmax so far of one row. Each thread of the row has the sum of its own columns. */
struct running_softmax {
    float largest = -INFINITY, sum = 0;

    /* Turns scores into weights, and rescales what earlier ones have added up. */
    __device__ void take(float (&scores)[PATCH], float (&added)[PATCH]) {
        float next = largest;
        for (float score : scores)
            next = fmaxf(next, score);
        next = over_warp(next, largest_of(), PATCHES_IN_ROW);
        float origin = next == -INFINITY ? 0 : next, shrink = expf(largest - origin);
        largest = next;
        sum *= shrink;
        for (unsigned j = 0; j < PATCH; j++) {
            sum += scores[j] = expf(scores[j] - origin);
            added[j] *= shrink;
        }
    }
};

__global__ void __launch_bounds__(BLOCK) attend(const __grid_constant__ task t) {
    share s(t);
    if (s.is_empty()) return;
    patch sums = {};
    running_softmax softmax[PATCH];
    for (size_t key = 0; key < s.reach(t).end; key += TILE) {
        patch scores = s.dots(t, t.own.scored, t.other.scored, key);
        patch::for_each([&](unsigned i, unsigned j) {
            bool counts = s.meets(t, s.first + patch::row(i), key + patch::col(j));
            scores.at[i][j] = counts ? scores.at[i][j] * t.scale : -INFINITY;
        });
#pragma unroll
        for (unsigned i = 0; i < PATCH; i++)
            softmax[i].take(scores.at[i], sums.at[i]);
        add_weighted(sums, scores, t, s, key);
    }
#pragma unroll
    for (unsigned i = 0; i < PATCH; i++) {
        float total = over_warp(softmax[i].sum, sum_of(), PATCHES_IN_ROW);
        for (float &sum : sums.at[i])
            sum = total == 0 ? 0 : sum / total;
        size_t row = s.own.begin + s.first + patch::row(i);
        if (row < s.own.end && s.col + patch::col(0) == 0)
            t.norms(row, s.head) = softmax[i].largest + logf(total);
    }
    sums.store(s.tile_of(t, t.out, s.own, s.first).from(0, s.col));
}

/* For each query and head, the weighted mean of the gradients by its weights. A warp finds one. */
__global__ void find_means(matrix means, matrix out, matrix by_out) {
    size_t warp = thread_index() / WARP, row = warp / means.cols, head = warp % means.cols;
    if (row >= means.rows) return;
    size_t cols = out.cols / means.cols;
    float sum = 0;
    for (size_t col = head * cols + threadIdx.x % WARP; col < (head + 1) * cols; col += WARP)
        sum += out(row, col) * by_out(row, col);
    sum = over_warp(sum, sum_of());
    if (threadIdx.x % WARP == 0) means(row, head) = sum;
}

__global__ void __launch_bounds__(BLOCK) attend_back(const __grid_constant__ task t) {
    share s(t);
    if (s.is_empty()) return;
    patch sums = {};
    for (size_t other = s.reach(t).begin; other < s.reach(t).end; other += TILE) {
        patch weights = s.dots(t, t.own.scored, t.other.scored, other), by_weights = {};
        if (t.weighs_by_scores) by_weights = s.dots(t, t.own.weighed, t.other.weighed, other);
        patch::for_each([&](unsigned i, unsigned j) {
            size_t own_row = s.first + patch::row(i), other_row = other + patch::col(j);
            size_t query = t.owns_keys ? s.other.begin + other_row : s.own.begin + own_row;
            float weight = 0;
            if (s.meets(t, own_row, other_row)) {
                weight = expf(weights.at[i][j] * t.scale - t.norms(query, s.head));
                if (t.weighs_by_scores)
                    weight *= (by_weights.at[i][j] - t.means(query, s.head)) * t.scale;
            }
            weights.at[i][j] = weight;
        });
        add_weighted(sums, weights, t, s, other);
    }
    sums.store(s.tile_of(t, t.out, s.own, s.first).from(0, s.col));
}

/* From the queries' side. */
task task_of(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    task t = {{starts_of(g, frame, instr.a.axis), matrix_of(frame, instr.a)},
              {starts_of(g, frame, instr.b.axis), matrix_of(frame, instr.b),
               matrix_of(frame, instr.in[TT_ATTENTION_VALUES])}};
    t.heads = instr.attention.heads;
    t.scale = sqrtf(static_cast<float>(t.heads) / static_cast<float>(instr.a.cols));
    t.is_causal = instr.attention.causal;
    return t;
}

void launch_for(gpu &g, void (*kernel)(task), task t, const tt_frame &frame, tt_operand out,
                matrix terms) {
    t.out = matrix_of(frame, out);
    t.terms = terms;
    t.row_tiles = tt_divide_up(longest_along(frame, out.axis), TILE);
    t.col_tiles = tt_divide_up(out.cols / t.heads, TILE);
    launch(g, kernel, {frame.n_sequences * t.row_tiles * t.heads * t.col_tiles}, t);
}

} // namespace

void run_attention(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    if (frame.n_sequences == 0) return;
    task t = task_of(g, instr, frame);
    t.norms = matrix_of(frame, instr.also[TT_ATTENTION_NORMS]);
    launch_for(g, attend, t, frame, instr.out, t.other.weighed);
}

void run_attention_grad(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    if (frame.n_sequences == 0) return;
    task t = task_of(g, instr, frame);
    t.own.weighed = matrix_of(frame, instr.in[TT_ATTENTION_BY_OUT]);
    t.norms = matrix_of(frame, instr.in[TT_ATTENTION_SAVED_NORMS]);
    t.means = scratch_matrix(g, t.norms.rows, t.heads);
    launch(g, find_means, threads_for(t.means.rows * t.heads * WARP), t.means,
           matrix_of(frame, instr.in[TT_ATTENTION_SAVED_OUT]), t.own.weighed);
    t.weighs_by_scores = true;
    launch_for(g, attend_back, t, frame, instr.out, t.other.scored);

    side queries = t.own;
    t.own = t.other;
    t.other = queries;
    t.owns_keys = true;
    launch_for(g, attend_back, t, frame, instr.also[TT_ATTENTION_BY_KEYS], queries.scored);
    t.weighs_by_scores = false;
    launch_for(g, attend_back, t, frame, instr.also[TT_ATTENTION_BY_VALUES], queries.weighed);
}

} // namespace tt
