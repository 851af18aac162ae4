/* What the recurrent cells share.
 *
 * A step in time is a thin product of the state with the weights, and whatever the cell does with
 * each result, in one kernel: a step is so short that its launches are most of its time. Only with
 * many sequences is the product cuBLASLt's. The state has a row for each sequence, longest first,
 * so those that still run are its first rows. */
#ifndef TUTTI_BACKEND_CUDA_RECURRENCE_CUH
#define TUTTI_BACKEND_CUDA_RECURRENCE_CUH

#include <initializer_list>

#include "backend/cuda/instructions.cuh"
#include "backend/cuda/matrix.cuh"

namespace tt {

/* A warp's tile is a unit of the weights' rows by a group of sequences. Its lanes share out the
 * depth, so that all loads are contiguous, and where that is long several warps do. */
constexpr unsigned UNIT = 4, GROUP = 8, BLOCK_WARPS = BLOCK / WARP;
static_assert(UNIT * GROUP == WARP);

/* A sequence, in the order of the state's rows. */
struct track {
    uint32_t sequence, first_row, length;
};

/* Step t of all sequences. A gradient goes through them from the last. */
struct time_step {
    const track *tracks;
    int32_t t;
    bool backwards, is_bf16;

    __device__ size_t row_at(size_t rank, int32_t step) const {
        track own = tracks[rank];
        return own.first_row + (backwards ? own.length - 1 - step : step);
    }
    __device__ size_t row(size_t rank) const {
        return row_at(rank, t);
    }
    __device__ size_t sequence(size_t rank) const {
        return tracks[rank].sequence;
    }
    __device__ float factor(float value) const {
        return as_factor(value, is_bf16);
    }
};

/* One call of a cell. */
class recurrence {
  public:
    gpu &g;
    size_t n_sequences;
    int32_t n_steps;

    recurrence(gpu &on, const tt_instr &instr, const tt_frame &frame);
    recurrence(const recurrence &) = delete;
    ~recurrence();

    time_step at(int32_t t) const;
    /* How many sequences have step t. At -1, all do. */
    size_t n_running(int32_t t) const;

    struct wanted_state {
        matrix &state;
        size_t cols;
    };
    /* Makes each of them, full of zeros. */
    void make_states(std::initializer_list<wanted_state> wanted) const;
    /* state = scale first, for a `first` along the sequences. Both may be missing. */
    void load_state(matrix state, matrix first, bool is_factor, const float *scale = nullptr) const;
    void store_state(matrix to, matrix state) const;

    /* The weights as `multiply` takes them: a row for each result, rounded as factors are. The rows
     * of the two lie one below the other, and `second` may be missing. */
    matrix pack(matrix first, matrix second = {}) const;
    matrix pack_transposed(matrix first, matrix second = {}) const;
    /* For gates of so many cells: the rows of one cell become a unit. */
    matrix pack_by_cell(size_t cells, matrix first, matrix second = {}) const;

    /* Calls `finish(rank, index, sums)` for each `Finish::WIDTH` results of each sequence. */
    template <class Finish>
    void multiply(matrix state, matrix weights, size_t count, const Finish &finish);

  private:
    track *tracks; /* on the host */
    time_step first_step;
    bool may_use_blas, may_use_tf32;
    matrix blas_results = {};

    /* Tells whether it has left the product in `blas_results`. */
    bool multiply_by_blas(matrix state, matrix weights, size_t running);
};

/* Both matrices have zeros up to whole tiles and vectors. */
struct thin_product {
    matrix state, weights;
    unsigned n_groups, n_tiles, warps_per_tile;
};

thin_product thin_product_of(matrix state, matrix weights, size_t n_running);

__device__ inline float4 four_at(matrix m, size_t row, size_t col) {
    return *reinterpret_cast<const float4 *>(&m(row, col));
}

/* The sums of one lane, for sequence i and row j at i UNIT + j. */
__device__ inline void add_lane(const thin_product &p, unsigned tile, float (&sums)[WARP]) {
    size_t unit = tile / p.n_groups, group = tile % p.n_groups;
    unsigned lanes = p.warps_per_tile * WARP;
    for (unsigned k = 4 * (threadIdx.x % lanes); k < p.weights.cols; k += 4 * lanes) {
        float4 w[UNIT];
#pragma unroll
        for (unsigned j = 0; j < UNIT; j++)
            w[j] = four_at(p.weights, unit * UNIT + j, k);
#pragma unroll
        for (unsigned i = 0; i < GROUP; i++) {
            float4 x = four_at(p.state, group * GROUP + i, k);
#pragma unroll
            for (unsigned j = 0; j < UNIT; j++) {
                float &sum = sums[i * UNIT + j];
                sum += x.x * w[j].x, sum += x.y * w[j].y, sum += x.z * w[j].z, sum += x.w * w[j].w;
            }
        }
    }
}

using warp_sums = float[BLOCK_WARPS][WARP];

/* Gives the block the sums of each of its warps. */
static __device__ inline const warp_sums &add_warps(const thin_product &p, unsigned first_tile) {
    __shared__ float of_lanes[BLOCK_WARPS][WARP][WARP + 1];
    __shared__ warp_sums of_warps;
    unsigned warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    unsigned tile = first_tile + warp / p.warps_per_tile;
    if (tile < p.n_tiles) {
        float sums[WARP] = {};
        add_lane(p, tile, sums);
#pragma unroll
        for (unsigned i = 0; i < WARP; i++)
            of_lanes[warp][i][lane] = sums[i];
        __syncwarp();
        float even = 0, odd = 0;
#pragma unroll
        for (unsigned i = 0; i < WARP; i += 2)
            even += of_lanes[warp][lane][i], odd += of_lanes[warp][lane][i + 1];
        of_warps[warp][lane] = even + odd;
    }
    __syncthreads();
    return of_warps;
}

template <class Finish>
__global__ void __launch_bounds__(BLOCK, 2)
    step_in_time(thin_product p, size_t n_running, size_t count,
                 const __grid_constant__ Finish finish) {
    constexpr unsigned WIDTH = Finish::WIDTH;
    unsigned tiles_in_block = BLOCK_WARPS / p.warps_per_tile;
    const warp_sums &of_warps = add_warps(p, blockIdx.x * tiles_in_block);

    unsigned own_tile = threadIdx.x * WIDTH / WARP, first = threadIdx.x * WIDTH % WARP;
    unsigned tile = blockIdx.x * tiles_in_block + own_tile;
    size_t rank = tile % p.n_groups * GROUP + first / UNIT;
    size_t index = (tile / p.n_groups * UNIT + first % UNIT) / WIDTH;
    if (own_tile >= tiles_in_block || rank >= n_running || index >= count) return;
    float sums[WIDTH] = {};
    for (unsigned part = 0; part < p.warps_per_tile; part++)
        for (unsigned i = 0; i < WIDTH; i++)
            sums[i] += of_warps[own_tile * p.warps_per_tile + part][first + i];
    finish(rank, index, sums);
}

template <class Finish>
__global__ void finish_step(matrix results, size_t count, const __grid_constant__ Finish finish) {
    size_t rank = thread_index() / count, index = thread_index() % count;
    if (rank >= results.rows) return;
    float sums[Finish::WIDTH];
    for (unsigned i = 0; i < Finish::WIDTH; i++)
        sums[i] = results(rank, index * Finish::WIDTH + i);
    finish(rank, index, sums);
}

template <class Finish>
void recurrence::multiply(matrix state, matrix weights, size_t count, const Finish &finish) {
    size_t running = n_running(finish.now.t);
    if (multiply_by_blas(state, weights, running)) {
        matrix results = {blas_results.data, running, weights.rows, blas_results.stride};
        return launch(g, finish_step<Finish>, threads_for(running * count), results, count, finish);
    }
    thin_product p = thin_product_of(state, weights, running);
    launch(g, step_in_time<Finish>, threads_for(size_t{p.n_tiles} * p.warps_per_tile * WARP), p,
           running, count, finish);
}

} // namespace tt

#endif
