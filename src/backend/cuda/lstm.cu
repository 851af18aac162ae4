/* The LSTM of fused.h: one kernel for each step in time, or two with a projection. A state that a
 * kernel both multiplies and renews exists twice, and the two take turns. */
#include "backend/cuda/recurrence.cuh"

namespace tt {
namespace {

enum { I, G, F, O, N_GATES };
static_assert(N_GATES == UNIT);

struct peepholes {
    const float *i, *f, *o;

    __device__ static float at(const float *weights, size_t cell) {
        return weights ? weights[cell] : 0;
    }
};

peepholes peepholes_of(const tt_instr &instr, const tt_frame &frame) {
    return {matrix_of(frame, instr.in[TT_LSTM_PEEP_I]).data,
            matrix_of(frame, instr.in[TT_LSTM_PEEP_F]).data,
            matrix_of(frame, instr.in[TT_LSTM_PEEP_O]).data};
}

struct open_gates {
    static constexpr unsigned WIDTH = N_GATES;
    time_step now;
    matrix a, gates, cells, m;
    peepholes peep;
    matrix c_state, m_state;

    __device__ void operator()(size_t rank, size_t j, const float *sums) const {
        size_t row = now.row(rank), n = c_state.cols;
        float c = c_state(rank, j), peep_o = peep.at(peep.o, j), z[N_GATES];
        for (unsigned gate = 0; gate < N_GATES; gate++)
            z[gate] = a(row, gate * n + j) + sums[gate];
        z[I] = sigmoid(z[I] + peep.at(peep.i, j) * c);
        z[F] = sigmoid(z[F] + peep.at(peep.f, j) * c);
        z[G] = tanhf(z[G]);
        c = z[F] * c + z[I] * z[G];
        z[O] = sigmoid(z[O] + peep_o * c);
        float result = z[O] * tanhf(c);
        c_state(rank, j) = c;
        m_state(rank, j) = now.factor(result);
        m.set_if_wanted(row, j, result);
        cells.set_if_wanted(row, j, c);
        for (unsigned gate = 0; gate < N_GATES; gate++)
            gates.set_if_wanted(row, gate * n + j, z[gate]);
    }
};

/* Forward it gives h, and backward the gradient by h. */
struct pass_on {
    static constexpr unsigned WIDTH = 1;
    time_step now;
    matrix addend, out, state;

    __device__ void operator()(size_t rank, size_t j, const float *sum) const {
        size_t row = now.row(rank);
        float value = addend.or_zero(row, j) + *sum;
        out.set_if_wanted(row, j, value);
        state(rank, j) = now.factor(value);
    }
};

struct back_through_gates {
    static constexpr unsigned WIDTH = 1;
    time_step now;
    matrix addend, gates, cells, first_c, out;
    peepholes peep;
    matrix by_c_state, by_z_state;

    __device__ void operator()(size_t rank, size_t j, const float *sum) const {
        size_t row = now.row(rank), n = cells.cols;
        float i = gates(row, I * n + j), g = gates(row, G * n + j);
        float f = gates(row, F * n + j), o = gates(row, O * n + j);
        float c_before = now.t > 0 ? cells(now.row_at(rank, now.t - 1), j)
                                   : first_c.or_zero(now.sequence(rank), j);
        float by_m = addend.or_zero(row, j) + *sum, squashed = tanhf(cells(row, j)), by[N_GATES];
        by[O] = by_m * squashed * o * (1 - o);
        float by_c =
            by_c_state(rank, j) + by_m * o * (1 - squashed * squashed) + by[O] * peep.at(peep.o, j);
        by[I] = by_c * g * i * (1 - i);
        by[G] = by_c * i * (1 - g * g);
        by[F] = by_c * c_before * f * (1 - f);
        by_c_state(rank, j) = by_c * f + by[I] * peep.at(peep.i, j) + by[F] * peep.at(peep.f, j);
        for (unsigned gate = 0; gate < N_GATES; gate++) {
            out(row, gate * n + j) = by[gate];
            by_z_state(rank, gate * n + j) = now.factor(by[gate]);
        }
    }
};

struct back_to_first_h {
    static constexpr unsigned WIDTH = 1;
    time_step now;
    matrix out;

    __device__ void operator()(size_t rank, size_t j, const float *sum) const {
        out(now.sequence(rank), j) = *sum;
    }
};

} // namespace

void run_lstm(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    recurrence r(g, instr, frame);
    if (r.n_steps == 0) return;
    auto of = [&](tt_operand operand) { return matrix_of(frame, operand); };
    size_t cells = instr.b.rows / N_GATES, size = instr.b.cols;
    bool projects = instr.in[TT_LSTM_PROJECTION].space != TT_NOWHERE;
    matrix weights = r.pack_by_cell(cells, of(instr.b));
    matrix projection = projects ? r.pack(of(instr.in[TT_LSTM_PROJECTION])) : matrix{};
    matrix h[2] = {}, c = {}, m = {};
    r.make_states({{h[0], size}, {h[1], size}, {c, cells}, {m, projects ? cells : 0}});
    r.load_state(h[0], of(instr.in[TT_LSTM_FIRST_H]), true);
    r.load_state(c, of(instr.in[TT_LSTM_FIRST_C]), false);

    open_gates cell = {{},
                       of(instr.a),
                       of(instr.also[TT_LSTM_GATES]),
                       of(instr.also[TT_LSTM_CELLS]),
                       of(projects ? instr.also[TT_LSTM_UNPROJECTED] : instr.out),
                       peepholes_of(instr, frame),
                       c};
    for (int32_t t = 0; t < r.n_steps; t++) {
        matrix next_h = h[(t + 1) % 2];
        cell.now = r.at(t);
        cell.m_state = projects ? m : next_h;
        r.multiply(h[t % 2], weights, cells, cell);
        if (projects) r.multiply(m, projection, size, pass_on{cell.now, {}, of(instr.out), next_h});
    }
}

/* A sequence's rows of the states are still zeros when its last step comes. */
void run_lstm_grad(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    recurrence r(g, instr, frame);
    if (r.n_sequences == 0) return;
    auto of = [&](tt_operand operand) { return matrix_of(frame, operand); };
    size_t cells = instr.b.rows / N_GATES, size = instr.b.cols;
    bool projects = instr.in[TT_LSTM_PROJECTION].space != TT_NOWHERE;
    matrix weights = r.pack_transposed(of(instr.b));
    matrix projection = projects ? r.pack_transposed(of(instr.in[TT_LSTM_PROJECTION])) : matrix{};
    matrix by_z[2] = {}, by_c = {}, by_h = {};
    r.make_states({{by_z[0], N_GATES * cells},
                   {by_z[1], N_GATES * cells},
                   {by_c, cells},
                   {by_h, projects ? size : 0}});

    back_through_gates cell = {{},
                               projects ? matrix{} : of(instr.a),
                               of(instr.in[TT_LSTM_SAVED_GATES]),
                               of(instr.in[TT_LSTM_SAVED_CELLS]),
                               of(instr.in[TT_LSTM_FIRST_C]),
                               of(instr.out),
                               peepholes_of(instr, frame),
                               by_c};
    for (int32_t t = r.n_steps - 1; t >= 0; t--) {
        matrix later = by_z[(t + 1) % 2];
        cell.now = r.at(t);
        cell.by_z_state = by_z[t % 2];
        if (projects)
            r.multiply(later, weights, size,
                       pass_on{cell.now, of(instr.a), of(instr.also[TT_LSTM_BY_H]), by_h});
        r.multiply(projects ? by_h : later, projects ? projection : weights, cells, cell);
    }
    matrix by_first_h = of(instr.also[TT_LSTM_BY_FIRST_H]);
    if (by_first_h.data) r.multiply(by_z[0], weights, size, back_to_first_h{r.at(-1), by_first_h});
    r.store_state(of(instr.also[TT_LSTM_BY_FIRST_C]), by_c);
}

} // namespace tt
