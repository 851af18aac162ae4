/* The GRU of fused.h: one kernel for each step in time with `reset_after`, and two otherwise. A
 * state that a kernel both multiplies and renews exists twice, and the two take turns. */
#include "backend/cuda/recurrence.cuh"

namespace tt {
namespace {

enum { R, Z, N, N_GATES };

struct forward {
    time_step now;
    matrix a, bias, out, gates, u;
    const float *scale;
    matrix s_state, next_factor; /* s as it is, and as a product takes it */
    matrix z_state, u_factor;    /* between the two kernels of a step */

    __device__ size_t place(unsigned gate, size_t j) const {
        return gate * out.cols + j;
    }
    __device__ void blend(size_t rank, size_t j, float z, float n) const {
        size_t row = now.row(rank);
        float h = (1 - z) * n + z * s_state(rank, j), s = scale ? *scale * h : h;
        out(row, j) = h;
        gates.set_if_wanted(row, place(N, j), n);
        s_state(rank, j) = s;
        next_factor(rank, j) = now.factor(s);
    }
};

struct reset_after_product : forward {
    static constexpr unsigned WIDTH = UNIT;

    __device__ void operator()(size_t rank, size_t j, const float *sums) const {
        size_t row = now.row(rank);
        float r = sigmoid(a(row, place(R, j)) + sums[R]),
              z = sigmoid(a(row, place(Z, j)) + sums[Z]);
        float recurrent = sums[N] + bias.or_zero(0, j);
        blend(rank, j, z, tanhf(a(row, place(N, j)) + r * recurrent));
        gates.set_if_wanted(row, place(R, j), r);
        gates.set_if_wanted(row, place(Z, j), z);
        u.set_if_wanted(row, j, recurrent);
    }
};

struct reset_before_product : forward {
    static constexpr unsigned WIDTH = 1;

    __device__ void operator()(size_t rank, size_t col, const float *sum) const {
        size_t row = now.row(rank);
        float gate = sigmoid(a(row, col) + *sum);
        if (col < out.cols) {
            float reset = gate * s_state(rank, col);
            u_factor(rank, col) = now.factor(reset);
            u.set_if_wanted(row, col, reset);
        } else {
            z_state(rank, col - out.cols) = gate;
        }
        gates.set_if_wanted(row, col, gate);
    }
};

struct take_candidate : forward {
    static constexpr unsigned WIDTH = 1;

    __device__ void operator()(size_t rank, size_t j, const float *sum) const {
        blend(rank, j, z_state(rank, j), tanhf(a(now.row(rank), place(N, j)) + *sum));
    }
};

struct backward {
    static constexpr unsigned WIDTH = 1;
    time_step now;
    matrix a, gates, u, s, out, by_u, by_s, by_first_h;
    const float *scale;
    bool reset_after;
    matrix direct;      /* the gradient by s, apart from what the next product adds */
    matrix next_factor; /* of that product: by r, by z and, with `reset_after`, by u */
    matrix by_n_factor;

    __device__ size_t place(unsigned gate, size_t j) const {
        return gate * s.cols + j;
    }
    __device__ void back_through_gate(size_t rank, size_t col, float gate, float by_gate) const {
        float by_input = by_gate * gate * (1 - gate);
        out(now.row(rank), col) = by_input;
        next_factor(rank, col) = now.factor(by_input);
    }
};

/* Completes the gradient by s of step t + 1, and goes on into step t. */
struct back_through_blend : backward {
    __device__ void operator()(size_t rank, size_t j, const float *sum) const {
        float by_h = 0;
        if (static_cast<uint32_t>(now.t + 1) < now.tracks[rank].length) {
            by_h = direct(rank, j) + *sum;
            by_s.set_if_wanted(now.row_at(rank, now.t + 1), j, by_h);
            if (scale) by_h *= *scale;
        }
        if (now.t < 0) return by_first_h.set_if_wanted(now.sequence(rank), j, by_h);

        size_t row = now.row(rank);
        float r = gates(row, place(R, j)), z = gates(row, place(Z, j)), n = gates(row, place(N, j));
        float before = s(row, j), recurrent = reset_after ? u(row, j) : 0;
        by_h += a(row, j);
        float by_n = by_h * (1 - z) * (1 - n * n);
        direct(rank, j) = by_h * z;
        out(row, place(N, j)) = by_n;
        back_through_gate(rank, place(Z, j), z, by_h * (before - n));
        if (reset_after) {
            back_through_gate(rank, place(R, j), r, by_n * recurrent);
            next_factor(rank, place(N, j)) = now.factor(by_n * r);
            by_u.set_if_wanted(row, j, by_n * r);
        } else {
            by_n_factor(rank, j) = now.factor(by_n);
        }
    }
};

struct back_through_reset : backward {
    __device__ void operator()(size_t rank, size_t j, const float *sum) const {
        size_t row = now.row(rank);
        float r = gates(row, place(R, j)), before = s(row, j);
        direct(rank, j) += *sum * r;
        back_through_gate(rank, place(R, j), r, *sum * before);
        by_u.set_if_wanted(row, j, *sum);
    }
};

} // namespace

void run_gru(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    recurrence r(g, instr, frame);
    if (r.n_steps == 0) return;
    auto of = [&](tt_operand operand) { return matrix_of(frame, operand); };
    size_t cells = instr.b.cols;
    bool after = instr.cell.reset_after;
    matrix candidate = of(instr.in[TT_GRU_CANDIDATE]), s[2] = {};
    matrix weights = after ? r.pack_by_cell(cells, of(instr.b), candidate) : r.pack(of(instr.b));
    if (!after) candidate = r.pack(candidate);
    forward f = {{},
                 of(instr.a),
                 of(instr.in[TT_GRU_BIAS]),
                 of(instr.out),
                 of(instr.also[TT_GRU_GATES]),
                 of(instr.also[TT_GRU_U]),
                 of(instr.in[TT_GRU_SCALE]).data};
    r.make_states({{s[0], cells},
                   {s[1], cells},
                   {f.s_state, cells},
                   {f.z_state, cells},
                   {f.u_factor, cells}});
    r.load_state(s[0], of(instr.in[TT_GRU_FIRST_H]), true, f.scale);
    r.load_state(f.s_state, of(instr.in[TT_GRU_FIRST_H]), false, f.scale);

    for (int32_t t = 0; t < r.n_steps; t++) {
        f.now = r.at(t);
        f.next_factor = s[(t + 1) % 2];
        if (after) {
            r.multiply(s[t % 2], weights, cells, reset_after_product{f});
        } else {
            r.multiply(s[t % 2], weights, N * cells, reset_before_product{f});
            r.multiply(f.u_factor, candidate, cells, take_candidate{f});
        }
    }
}

void run_gru_grad(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    recurrence r(g, instr, frame);
    if (r.n_sequences == 0) return;
    auto of = [&](tt_operand operand) { return matrix_of(frame, operand); };
    bool after = instr.cell.reset_after;
    size_t cells = instr.b.cols, depth = (after ? N_GATES : N) * cells;
    matrix candidate = of(instr.in[TT_GRU_CANDIDATE]), factors[2] = {};
    matrix weights = r.pack_transposed(of(instr.b), after ? candidate : matrix{});
    if (!after) candidate = r.pack_transposed(candidate);
    backward b = {{},
                  of(instr.a),
                  of(instr.in[TT_GRU_SAVED_GATES]),
                  of(instr.in[TT_GRU_SAVED_U]),
                  of(instr.in[TT_GRU_SAVED_S]),
                  of(instr.out),
                  of(instr.also[TT_GRU_BY_U]),
                  of(instr.also[TT_GRU_BY_S]),
                  of(instr.also[TT_GRU_BY_FIRST_H]),
                  of(instr.in[TT_GRU_SCALE]).data,
                  after};
    r.make_states(
        {{factors[0], depth}, {factors[1], depth}, {b.direct, cells}, {b.by_n_factor, cells}});

    for (int32_t t = r.n_steps - 1; t >= -1; t--) {
        b.now = r.at(t);
        b.next_factor = factors[t % 2 != 0];
        r.multiply(factors[t % 2 == 0], weights, cells, back_through_blend{b});
        if (!after && t >= 0) r.multiply(b.by_n_factor, candidate, cells, back_through_reset{b});
    }
}

} // namespace tt
