/* The steps of a GRU and of its gradient, with the reset gate after its product or before it. */
#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/recurrence.h"

/* Forwards, each gate has a factor and a plane. */
enum { R, Z, N, N_GATES };
enum { STATE = N_GATES }; /* a plane: s */

static void name_factors(recurrence *r) {
    r->cells = r->b.cols;
    r->factors[R] = (factor){rows_from(r->b, 0, r->cells), true};
    r->factors[Z] = (factor){rows_from(r->b, r->cells, r->cells), true};
    r->factors[N] = (factor){r->in[TT_GRU_CANDIDATE], true};
}

static tt_range own_cells(const recurrence *r) {
    return r->factors[0].cols;
}

static float scale_of(const recurrence *r) {
    const float *scale = r->in[TT_GRU_SCALE].data;
    return scale ? *scale : 1;
}

/* The next step's s goes to its plane and to the outbox. */
static void pass_on(const recurrence *r, size_t track, const float *h) {
    float *state = plane_of(r, STATE, track), *message = row_of(r->outbox, track);
    float scale = scale_of(r);
    FOR_VECTORS(col, count, own_cells(r)) {
        vec s = scale * get(h, col, count);
        store(state + col, s);
        store(message + col, s);
    }
}

static void start(recurrence *r, size_t track) {
    pass_on(r, track, row_if_any(r->in[TT_GRU_FIRST_H], r->sequences[track]));
}

/* The gate's plane goes from its product to its value. */
static void open_gate(const recurrence *r, size_t gate, size_t track) {
    size_t row = r->rows[track], first = gate * r->cells;
    const float *a = row_of(r->a, row);
    float *values = plane_of(r, gate, track), *saved = row_if_any(r->also[TT_GRU_GATES], row);
    FOR_VECTORS(col, count, own_cells(r)) {
        vec value = vec_sigmoid(load(values + col) + get(a, first + col, count));
        store(values + col, value);
        put(saved, first + col, count, value);
    }
}

/* Multiplies s by the factors up to `last`. */
static void open_gates(recurrence *r, size_t last) {
    ISA(send)(r);
    ISA(multiply_inbox)(r, (step_product){R, R, r->n_tracks, .n_further = last});
    for (size_t track = 0; track < r->n_tracks; track++)
        for (size_t gate = R; gate <= Z; gate++)
            open_gate(r, gate, track);
}

/* r times u, for the u that is a plane plus a bias. */
static void reset(const recurrence *r, size_t track, size_t plane, const float *bias, float *out) {
    const float *gate = plane_of(r, R, track);
    float *u = plane_of(r, plane, track);
    FOR_VECTORS(col, count, own_cells(r)) {
        if (bias) store(u + col, load(u + col) + get(bias, col, count));
        store(out + col, load(gate + col) * load(u + col));
    }
}

/* From what the state adds to the candidate, to h. */
static void blend_in(const recurrence *r, size_t track, const float *recurrent) {
    size_t row = r->rows[track], first = N * r->cells;
    const float *a = row_of(r->a, row), *z = plane_of(r, Z, track), *s = plane_of(r, STATE, track);
    float *h = row_of(r->out, row), *saved = row_if_any(r->also[TT_GRU_GATES], row);
    FOR_VECTORS(col, count, own_cells(r)) {
        vec n = vec_tanh(load(recurrent + col) + get(a, first + col, count));
        put(saved, first + col, count, n);
        put(h, col, count, multiply_add(load(z + col), load(s + col) - n, n));
    }
    pass_on(r, track, h);
}

static void save_u(const recurrence *r, size_t track, const float *u) {
    copy_cols(row_if_any(r->also[TT_GRU_U], r->rows[track]), u, own_cells(r));
}

static void step_reset_after(recurrence *r) {
    open_gates(r, N);
    for (size_t track = 0; track < r->n_tracks; track++) {
        reset(r, track, N, r->in[TT_GRU_BIAS].data, plane_of(r, R, track));
        save_u(r, track, plane_of(r, N, track));
        blend_in(r, track, plane_of(r, R, track));
    }
}

static void step_reset_before(recurrence *r) {
    open_gates(r, Z);
    for (size_t track = 0; track < r->n_tracks; track++) {
        reset(r, track, STATE, NULL, row_of(r->outbox, track));
        save_u(r, track, row_of(r->outbox, track));
    }
    ISA(send)(r);
    ISA(multiply_inbox)(r, (step_product){N, N, r->n_tracks});
    for (size_t track = 0; track < r->n_tracks; track++)
        blend_in(r, track, plane_of(r, N, track));
}

/* The gradient's factors, and its planes. Its messages are laid out as the gates are. */
enum { GATES, CANDIDATE };
enum { BY_S, BY_U };

static void name_factors_back(recurrence *r) {
    r->cells = r->b.cols;
    r->factors[GATES] = (factor){r->b};
    r->factors[CANDIDATE] = (factor){r->in[TT_GRU_CANDIDATE]};
}

static void start_back(recurrence *r, size_t track) {
    copy_cols(plane_of(r, BY_S, track), NULL, own_cells(r));
}

/* Writes the gradients by az and an, and begins the one by s. */
static void blend_back(const recurrence *r, size_t track) {
    size_t row = r->rows[track], cells = r->cells;
    const float *a = row_of(r->a, row), *gates = row_of(r->in[TT_GRU_SAVED_GATES], row);
    const float *s = row_of(r->in[TT_GRU_SAVED_S], row);
    float *by_s = plane_of(r, BY_S, track), *out = row_of(r->out, row);
    vec scale = splat(scale_of(r));
    FOR_VECTORS(col, count, own_cells(r)) {
        vec z = get(gates, Z * cells + col, count), n = get(gates, N * cells + col, count);
        vec by_h = multiply_add(scale, load(by_s + col), get(a, col, count));
        vec by_n = by_h * (1 - z);
        put(out, Z * cells + col, count, by_n * z * (get(s, col, count) - n));
        put(out, N * cells + col, count, by_n * tanh_slope(n));
        store(by_s + col, by_h * z);
    }
}

/* Given the gradient by r x, writes the one by ar, and leaves the one by x in the plane BY_U. */
static void reset_back(const recurrence *r, size_t track, const float *by, tt_view saved_x) {
    size_t row = r->rows[track];
    const float *gates = row_of(r->in[TT_GRU_SAVED_GATES], row), *x = row_of(saved_x, row);
    float *by_x = plane_of(r, BY_U, track), *out = row_of(r->out, row);
    FOR_VECTORS(col, count, own_cells(r)) {
        vec gate = get(gates, col, count), passed = get(by, col, count) * gate;
        put(out, col, count, passed * get(x, col, count) * (1 - gate));
        store(by_x + col, passed);
    }
}

static float *by_gate(const recurrence *r, size_t gate, size_t track) {
    return row_of(r->out, r->rows[track]) + gate * r->cells;
}

static void post(const recurrence *r, size_t gate, size_t track, const float *values) {
    copy_cols(row_of(r->outbox, track) + gate * r->cells, values, own_cells(r));
}

static void gates_back(recurrence *r) {
    for (size_t track = 0; track < r->n_tracks; track++)
        for (size_t gate = R; gate <= Z; gate++)
            post(r, gate, track, by_gate(r, gate, track));
    ISA(send)(r);
    ISA(multiply_inbox)(r, (step_product){GATES, BY_S, r->n_tracks, .adds = true});
}

static void save_plane(const recurrence *r, size_t plane, tt_view saved) {
    for (size_t track = 0; saved.data && track < r->n_tracks; track++)
        copy_cols(row_of(saved, r->rows[track]), plane_of(r, plane, track), own_cells(r));
}

static void step_back_reset_after(recurrence *r) {
    for (size_t track = 0; track < r->n_tracks; track++) {
        blend_back(r, track);
        reset_back(r, track, by_gate(r, N, track), r->in[TT_GRU_SAVED_U]);
        post(r, N, track, plane_of(r, BY_U, track));
    }
    gates_back(r);
    ISA(multiply_inbox)(r, (step_product){CANDIDATE, BY_S, r->n_tracks, N * r->cells, true});
    save_plane(r, BY_U, r->also[TT_GRU_BY_U]);
    save_plane(r, BY_S, r->also[TT_GRU_BY_S]);
}

static void step_back_reset_before(recurrence *r) {
    for (size_t track = 0; track < r->n_tracks; track++) {
        blend_back(r, track);
        post(r, N, track, by_gate(r, N, track));
    }
    ISA(send)(r);
    ISA(multiply_inbox)(r, (step_product){CANDIDATE, BY_U, r->n_tracks, N * r->cells});
    tt_range cols = own_cells(r);
    for (size_t track = 0; track < r->n_tracks; track++) {
        float *by_u = plane_of(r, BY_U, track);
        reset_back(r, track, by_u, r->in[TT_GRU_SAVED_S]);
        add_to(plane_of(r, BY_S, track) + cols.begin, by_u + cols.begin, length_of(cols));
    }
    gates_back(r);
    save_plane(r, BY_S, r->also[TT_GRU_BY_S]);
}

static void finish_back(recurrence *r, size_t track) {
    const float *by_s = plane_of(r, BY_S, track);
    float *by_h = row_if_any(r->also[TT_GRU_BY_FIRST_H], r->sequences[track]);
    FOR_VECTORS(col, count, own_cells(r)) put(by_h, col, count, scale_of(r) * load(by_s + col));
}

const cell_kernel *ISA(gru_kernel)(const tt_instr *instr) {
    static const cell_kernel kernels[2][2] = {
        {{false, name_factors, start, step_reset_before},
         {false, name_factors, start, step_reset_after}},
        {{true, name_factors_back, start_back, step_back_reset_before, finish_back},
         {true, name_factors_back, start_back, step_back_reset_after, finish_back}}};
    return &kernels[instr->opcode == TT_GRU_GRAD][instr->cell.reset_after];
}
