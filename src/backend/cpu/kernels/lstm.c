/* The steps of an LSTM and of its gradient. */
#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/recurrence.h"

/* Forwards, each gate has a factor and a plane. */
enum { I, G, F, O, N_GATES };
enum { PROJECTION = N_GATES }; /* a factor */
enum { STATE = N_GATES };      /* a plane: c */

static void name_factors(recurrence *r) {
    r->cells = r->b.rows / N_GATES;
    for (size_t gate = 0; gate < N_GATES; gate++)
        r->factors[gate] = (factor){rows_from(r->b, gate * r->cells, r->cells), true};
    r->factors[PROJECTION] = (factor){r->in[TT_LSTM_PROJECTION], true};
}

static bool projects(const recurrence *r) {
    return r->in[TT_LSTM_PROJECTION].rows > 0;
}

static void start(recurrence *r, size_t track) {
    size_t sequence = r->sequences[track];
    copy_cols(row_of(r->outbox, track), row_if_any(r->in[TT_LSTM_FIRST_H], sequence),
              r->factors[projects(r) ? PROJECTION : I].cols);
    copy_cols(plane_of(r, STATE, track), row_if_any(r->in[TT_LSTM_FIRST_C], sequence),
              r->factors[I].cols);
}

INLINE vec peep(vec z, const float *peephole, size_t col, size_t count, vec c) {
    return peephole ? multiply_add(get(peephole, col, count), c, z) : z;
}

/* Each track's frame lies far from the last one's, where the CPU would not look for it. */
INLINE const float *next_track_in(const recurrence *r, tt_view frames, size_t track) {
    return row_if_any(frames, r->rows[tt_min(track + 1, r->n_tracks - 1)]);
}

INLINE void prefetch_gates(const float *gates, size_t cells, size_t col) {
    if (!gates) return;
    UNROLL for (size_t gate = 0; gate < N_GATES; gate++) {
        __builtin_prefetch(gates + gate * cells + col, 0, 2);
    }
}

/* From the products to m, which goes to the outbox. */
static void open_gates(const recurrence *r, size_t track) {
    size_t row = r->rows[track], cells = r->cells, plane = r->plane_floats;
    const float *a = row_of(r->a, row), *sums = plane_of(r, I, track);
    const float *peep_i = r->in[TT_LSTM_PEEP_I].data, *peep_f = r->in[TT_LSTM_PEEP_F].data;
    const float *peep_o = r->in[TT_LSTM_PEEP_O].data;
    float *state = plane_of(r, STATE, track), *message = row_of(r->outbox, track);
    float *gates = row_if_any(r->also[TT_LSTM_GATES], row);
    float *saved_c = row_if_any(r->also[TT_LSTM_CELLS], row);
    float *saved_m = row_if_any(projects(r) ? r->also[TT_LSTM_UNPROJECTED] : r->out, row);
    const float *next_a = next_track_in(r, r->a, track);
    const float *next_gates = next_track_in(r, r->also[TT_LSTM_GATES], track);
    FOR_VECTORS(col, count, r->factors[I].cols) {
        prefetch_gates(next_a, cells, col);
        prefetch_gates(next_gates, cells, col);
        vec z[N_GATES], c = load(state + col);
        UNROLL for (size_t gate = 0; gate < N_GATES; gate++) {
            z[gate] = load(sums + gate * plane + col) + get(a, gate * cells + col, count);
        }
        z[I] = vec_sigmoid(peep(z[I], peep_i, col, count, c));
        z[F] = vec_sigmoid(peep(z[F], peep_f, col, count, c));
        z[G] = vec_tanh(z[G]);
        c = multiply_add(z[F], c, z[I] * z[G]);
        z[O] = vec_sigmoid(peep(z[O], peep_o, col, count, c));
        vec m = z[O] * vec_tanh(c);
        store(state + col, c);
        store(message + col, m);
        UNROLL for (size_t gate = 0; gate < N_GATES; gate++) {
            put(gates, gate * cells + col, count, z[gate]);
        }
        put(saved_c, col, count, c);
        put(saved_m, col, count, m);
    }
}

static void step(recurrence *r) {
    ISA(send)(r);
    ISA(multiply_inbox)(r, (step_product){I, I, r->n_tracks, .n_further = O});
    for (size_t track = 0; track < r->n_tracks; track++)
        open_gates(r, track);
    if (!projects(r)) return;
    ISA(send)(r);
    ISA(multiply_inbox)(r, (step_product){PROJECTION, I, r->n_tracks});
    for (size_t track = 0; track < r->n_tracks; track++) {
        const float *h = plane_of(r, I, track);
        copy_cols(row_of(r->outbox, track), h, r->factors[PROJECTION].cols);
        copy_cols(row_of(r->out, r->rows[track]), h, r->factors[PROJECTION].cols);
    }
}

/* The gradient's planes. The first two are also the factors that give them. */
enum { BY_H, BY_M, BY_C };

static void name_factors_back(recurrence *r) {
    r->cells = r->b.rows / N_GATES;
    r->factors[BY_H] = (factor){r->b};
    r->factors[BY_M] = (factor){r->in[TT_LSTM_PROJECTION]};
}

static tt_range cells_back(const recurrence *r) {
    return r->factors[projects(r) ? BY_M : BY_H].cols;
}

static void start_back(recurrence *r, size_t track) {
    copy_cols(plane_of(r, BY_H, track), NULL, r->factors[BY_H].cols);
    copy_cols(plane_of(r, BY_C, track), NULL, cells_back(r));
}

/* The whole gradient by h goes to the outbox. */
static void join_by_h(const recurrence *r, size_t track) {
    const float *a = row_of(r->a, r->rows[track]), *from_later = plane_of(r, BY_H, track);
    float *saved = row_if_any(r->also[TT_LSTM_BY_H], r->rows[track]);
    float *message = row_of(r->outbox, track);
    FOR_VECTORS(col, count, r->factors[BY_H].cols) {
        vec by_h = get(a, col, count) + load(from_later + col);
        store(message + col, by_h);
        put(saved, col, count, by_h);
    }
}

/* From the gradient by m to the one by the gates, which goes to the outbox. */
static void gates_back(const recurrence *r, size_t track) {
    size_t row = r->rows[track], cells = r->cells;
    const float *gates = row_of(r->in[TT_LSTM_SAVED_GATES], row);
    const float *c = row_of(r->in[TT_LSTM_SAVED_CELLS], row);
    const float *c_before = track < r->n_going_on
                                ? row_of(r->in[TT_LSTM_SAVED_CELLS], row + (size_t)r->direction)
                                : row_if_any(r->in[TT_LSTM_FIRST_C], r->sequences[track]);
    const float *peep_i = r->in[TT_LSTM_PEEP_I].data, *peep_f = r->in[TT_LSTM_PEEP_F].data;
    const float *peep_o = r->in[TT_LSTM_PEEP_O].data;
    const float *sums = plane_of(r, projects(r) ? BY_M : BY_H, track);
    const float *a = projects(r) ? NULL : row_of(r->a, row);
    float *state = plane_of(r, BY_C, track), *message = row_of(r->outbox, track);
    float *out = row_of(r->out, row);
    const float *next_gates = next_track_in(r, r->in[TT_LSTM_SAVED_GATES], track);
    const float *next_out = next_track_in(r, r->out, track);
    FOR_VECTORS(col, count, cells_back(r)) {
        prefetch_gates(next_gates, cells, col);
        prefetch_gates(next_out, cells, col);
        vec i = get(gates, I * cells + col, count), g = get(gates, G * cells + col, count);
        vec f = get(gates, F * cells + col, count), o = get(gates, O * cells + col, count);
        vec by[N_GATES], squashed = vec_tanh(get(c, col, count));
        vec by_squashed = (load(sums + col) + get(a, col, count)) * o;
        by[O] = by_squashed * squashed * (1 - o);
        vec by_c = multiply_add(by_squashed, tanh_slope(squashed), load(state + col));
        by_c = peep(by_c, peep_o, col, count, by[O]);
        by[I] = by_c * i * g * (1 - i);
        by[G] = by_c * i * tanh_slope(g);
        by[F] = by_c * f * get(c_before, col, count) * (1 - f);
        by_c = peep(by_c * f, peep_i, col, count, by[I]);
        store(state + col, peep(by_c, peep_f, col, count, by[F]));
        UNROLL for (size_t gate = 0; gate < N_GATES; gate++) {
            put(message, gate * cells + col, count, by[gate]);
            put(out, gate * cells + col, count, by[gate]);
        }
    }
}

static void step_back(recurrence *r) {
    if (projects(r)) {
        for (size_t track = 0; track < r->n_tracks; track++)
            join_by_h(r, track);
        ISA(send)(r);
        ISA(multiply_inbox)(r, (step_product){BY_M, BY_M, r->n_tracks});
    }
    for (size_t track = 0; track < r->n_tracks; track++)
        gates_back(r, track);
    ISA(send)(r);
    size_t n_needed = r->also[TT_LSTM_BY_FIRST_H].data ? r->n_tracks : r->n_going_on;
    ISA(multiply_inbox)(r, (step_product){BY_H, BY_H, n_needed});
}

static void finish_back(recurrence *r, size_t track) {
    size_t sequence = r->sequences[track];
    copy_cols(row_if_any(r->also[TT_LSTM_BY_FIRST_H], sequence), plane_of(r, BY_H, track),
              r->factors[BY_H].cols);
    copy_cols(row_if_any(r->also[TT_LSTM_BY_FIRST_C], sequence), plane_of(r, BY_C, track),
              cells_back(r));
}

const cell_kernel *ISA(lstm_kernel)(const tt_instr *instr) {
    static const cell_kernel forward = {false, name_factors, start, step};
    static const cell_kernel gradient = {true, name_factors_back, start_back, step_back,
                                         finish_back};
    return instr->opcode == TT_LSTM ? &forward : &gradient;
}
