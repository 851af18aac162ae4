/* CTC. One block walks a sequence's lattice forwards while another walks it backwards, and then a
 * block for each frame joins the two into the gradient.
 *
 * Logarithms of long sequences are large, so they are doubles. Only their differences go through
 * exp and log, as floats, which keeps it fast on GPUs with few double-precision units. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/tables.cuh"

namespace tt {
namespace {

constexpr unsigned MOST_WALKERS = 1024, NO_TARGET = 0;

/* Of a target: the next one of its class, and whether one came before. */
struct link {
    uint32_t next;
    bool is_first;
};

struct task {
    matrix logits, targets, losses, by_logits;
    const uint32_t *frame_starts, *target_starts;
    size_t blank;
    double *norms;  /* of each frame's softmax */
    double *totals; /* ln P(targets) */
    double *fronts; /* for each sequence and direction, two rows of states that take turns */
    /* These only for the gradient. */
    const uint64_t *lattice_starts;
    double *arrivals[2]; /* ln P of all frames before, or after, and of being in this state now */
    link *links;
};

/* The states are the targets, with a blank before, between and after them. */
struct lattice {
    const task &t;
    tt_range frames, targets;
    size_t n_states;

    __device__ lattice(const task &of, size_t sequence)
        : t(of), frames(rows_of_sequence(t.frame_starts, sequence)),
          targets(rows_of_sequence(t.target_starts, sequence)),
          n_states(2 * (targets.end - targets.begin) + 1) {
    }

    __device__ size_t class_of(size_t state) const {
        return state % 2 ? static_cast<size_t>(t.targets(targets.begin + state / 2, 0)) : t.blank;
    }
    __device__ double log_p(size_t row, size_t label) const {
        return t.logits(row, label) - t.norms[row];
    }
};

/* ln(e^a + e^b) */
__device__ double log_add(double a, double b) {
    double high = a > b ? a : b, low = a > b ? b : a;
    return low == -HUGE_VAL ? high : high + log1pf(expf(static_cast<float>(low - high)));
}

__global__ void find_norms(matrix logits, double *norms) {
    size_t row = blockIdx.x;
    float largest = largest_in_row(logits, row);
    double sum = sum_along(logits.cols, [&](size_t col) {
        return static_cast<double>(expf(logits(row, col) - largest));
    });
    if (threadIdx.x == 0) norms[row] = largest + log(sum);
}

__device__ void link_targets(const lattice &l) {
    size_t count = l.n_states / 2;
    for (size_t own = threadIdx.x; own < count; own += blockDim.x) {
        link found = {NO_TARGET, true};
        for (size_t other = count; other-- > 0;) {
            if (l.class_of(2 * other + 1) != l.class_of(2 * own + 1)) continue;
            if (other > own) found.next = static_cast<uint32_t>(other);
            if (other < own) found.is_first = false;
        }
        l.t.links[l.targets.begin + own] = found;
    }
}

/* Backwards is forwards through the mirrored lattice. */
__global__ void __launch_bounds__(MOST_WALKERS) walk(const __grid_constant__ task t) {
    size_t sequence = blockIdx.x % t.losses.rows;
    bool mirrors = blockIdx.x >= t.losses.rows;
    lattice l(t, sequence);
    size_t n = l.n_states, n_frames = l.frames.end - l.frames.begin;
    auto state_at = [&](size_t s) { return mirrors ? n - 1 - s : s; };
    double *front = t.fronts + 4 * (2 * l.targets.begin + sequence) + (mirrors ? 2 * n : 0);
    for (size_t s = threadIdx.x; s < n; s += blockDim.x)
        front[s] = s == 0 ? 0 : -HUGE_VAL;
    if (mirrors) link_targets(l);
    double *arrivals =
        t.by_logits.data ? t.arrivals[mirrors] + t.lattice_starts[sequence] : nullptr;

    for (size_t step = 0; step < n_frames; step++) {
        __syncthreads();
        const double *before = front + step % 2 * n;
        size_t time = mirrors ? n_frames - 1 - step : step;
        for (size_t s = threadIdx.x; s < n; s += blockDim.x) {
            size_t label = l.class_of(state_at(s));
            double emitted = l.log_p(l.frames.begin + time, label), sum = before[s];
            if (s >= 1) sum = log_add(sum, before[s - 1]);
            if (s >= 2 && label != l.class_of(state_at(s - 2))) sum = log_add(sum, before[s - 2]);
            if (arrivals) arrivals[time * n + state_at(s)] = sum;
            front[(step + 1) % 2 * n + s] = sum + emitted;
        }
    }
    __syncthreads();
    if (mirrors || threadIdx.x > 0) return;
    const double *last = front + n_frames % 2 * n;
    t.totals[sequence] = n == 1 ? last[0] : log_add(last[n - 1], last[n - 2]);
    t.losses(sequence, 0) = static_cast<float>(-t.totals[sequence]);
}

/* One thread adds up all targets of a class, in their order. */
__global__ void find_gradient(const __grid_constant__ task t, const tt_place *places) {
    size_t row = blockIdx.x, sequence = places[row].sequence;
    lattice l(t, sequence);
    size_t first = t.lattice_starts[sequence] + places[row].time * l.n_states;
    auto visits = [&](size_t state) {
        double both_ways = t.arrivals[0][first + state] + t.arrivals[1][first + state];
        return expf(
            static_cast<float>(both_ways + l.log_p(row, l.class_of(state)) - t.totals[sequence]));
    };
    for (size_t col = threadIdx.x; col < t.logits.cols; col += blockDim.x)
        t.by_logits(row, col) = expf(static_cast<float>(l.log_p(row, col)));
    float blanks = sum_along(l.n_states / 2 + 1, [&](size_t i) { return visits(2 * i); });
    __syncthreads();
    if (threadIdx.x == 0) t.by_logits(row, t.blank) -= blanks;
    const link *links = t.links + l.targets.begin;
    for (size_t own = threadIdx.x; own < l.n_states / 2; own += blockDim.x) {
        if (!links[own].is_first) continue;
        float sum = visits(2 * own + 1);
        for (size_t same = links[own].next; same != NO_TARGET; same = links[same].next)
            sum += visits(2 * same + 1);
        t.by_logits(row, l.class_of(2 * own + 1)) -= sum;
    }
}

void make_room_for_lattices(gpu &g, const tt_instr &instr, const tt_frame &frame, task &t) {
    auto *starts = new uint64_t[frame.n_sequences];
    size_t total = 0;
    for (size_t i = 0; i < frame.n_sequences; i++) {
        tt_range frames = tt_sequence_rows(&frame, instr.a.axis, i);
        tt_range targets = tt_sequence_rows(&frame, instr.b.axis, i);
        starts[i] = total;
        total += (frames.end - frames.begin) * (2 * (targets.end - targets.begin) + 1);
    }
    t.lattice_starts = table(g, role::lattices, instr.a.axis * TT_MAX_AXES + instr.b.axis, starts,
                             frame.n_sequences);
    delete[] starts;
    for (double *&arrivals : t.arrivals)
        arrivals = scratch<double>(g, total);
    t.links = scratch<link>(g, t.targets.rows);
}

} // namespace

void run_ctc(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    size_t n_sequences = frame.n_sequences;
    if (n_sequences == 0) return;
    task t = {matrix_of(frame, instr.a),         matrix_of(frame, instr.b),
              matrix_of(frame, instr.out),       matrix_of(frame, instr.also[TT_CTC_BY_LOGITS]),
              starts_of(g, frame, instr.a.axis), starts_of(g, frame, instr.b.axis),
              static_cast<size_t>(instr.blank)};
    t.norms = scratch<double>(g, t.logits.rows);
    t.totals = scratch<double>(g, n_sequences);
    t.fronts = scratch<double>(g, 4 * (2 * t.targets.rows + n_sequences));
    bool wants_gradient = t.by_logits.data;
    if (wants_gradient) make_room_for_lattices(g, instr, frame, t);

    launch(g, find_norms, block_for_each_row(t.logits), t.logits, t.norms);
    unsigned walkers = whole_warps(2 * longest_along(frame, instr.b.axis) + 1, MOST_WALKERS);
    launch(g, walk, {wants_gradient ? 2 * n_sequences : n_sequences, walkers}, t);
    if (wants_gradient)
        launch(g, find_gradient, block_for_each_row(t.logits), t,
               places_of(g, frame, instr.a.axis));
}

} // namespace tt
