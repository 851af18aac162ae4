/* The LSTM and its gradient, one sequence and one frame at a time. */
#include <string.h>

#include "backend/fused.h"
#include "backend/reference/cells.h"

enum { I, G, F, O, N_GATES };

typedef struct lstm {
    const tt_frame *frame;
    size_t cells, size; /* C and P */
    tt_view a, b, out, in[TT_MORE_INPUTS], also[TT_MORE_OUTPUTS];
    double *h, *c, *m, *gates; /* of one frame; in the gradient, the gradients by the first three */
} lstm;

size_t tt_reference_lstm_need(const tt_instr *instr, const tt_frame *frame) {
    (void)frame;
    return instr->b.cols + instr->b.rows / N_GATES * (2 + N_GATES);
}

static lstm lstm_of(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    lstm l = {frame,
              instr->b.rows / N_GATES,
              instr->b.cols,
              tt_resolve(frame, instr->a),
              tt_resolve(frame, instr->b),
              tt_resolve(frame, instr->out)};
    tt_resolve_more(frame, instr, l.in, l.also);
    l.h = scratch;
    l.c = l.h + l.size;
    l.m = l.c + l.cells;
    l.gates = l.m + l.cells;
    return l;
}

static void step(const lstm *l, size_t row) {
    size_t n = l->cells;
    double *i = l->gates + I * n, *g = l->gates + G * n, *f = l->gates + F * n;
    double *o = l->gates + O * n, *c = l->c;
    for (size_t j = 0; j < N_GATES * n; j++)
        l->gates[j] = *at(l->a, row, j) + times_row(l->frame, l->h, l->b, j);
    for (size_t j = 0; j < n; j++) {
        i[j] = sigmoid(i[j] + or_zero(l->in[TT_LSTM_PEEP_I], 0, j) * c[j]);
        f[j] = sigmoid(f[j] + or_zero(l->in[TT_LSTM_PEEP_F], 0, j) * c[j]);
        g[j] = tanh(g[j]);
        c[j] = f[j] * c[j] + i[j] * g[j];
        o[j] = sigmoid(o[j] + or_zero(l->in[TT_LSTM_PEEP_O], 0, j) * c[j]);
        l->m[j] = o[j] * tanh(c[j]);
    }
    tt_view projection = l->in[TT_LSTM_PROJECTION];
    for (size_t j = 0; j < l->size; j++)
        l->h[j] = projection.data ? times_row(l->frame, l->m, projection, j) : l->m[j];
    write_row(l->out, row, l->h);
    write_row(l->also[TT_LSTM_GATES], row, l->gates);
    write_row(l->also[TT_LSTM_CELLS], row, c);
    write_row(l->also[TT_LSTM_UNPROJECTED], row, l->m);
}

void tt_reference_lstm(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    lstm l = lstm_of(instr, frame, scratch);
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        tt_range rows = tt_sequence_rows(frame, instr->a.axis, sequence);
        for (size_t j = 0; j < l.size; j++)
            l.h[j] = or_zero(l.in[TT_LSTM_FIRST_H], sequence, j);
        for (size_t j = 0; j < l.cells; j++)
            l.c[j] = or_zero(l.in[TT_LSTM_FIRST_C], sequence, j);
        for (size_t t = 0; t < rows.end - rows.begin; t++)
            step(&l, row_of_step(instr, rows, t));
    }
}

static void cell_back(const lstm *l, size_t row, size_t j, double c_before) {
    size_t n = l->cells;
    const double *gates = at(l->in[TT_LSTM_SAVED_GATES], row, j);
    double i = gates[I * n], g = gates[G * n], f = gates[F * n], o = gates[O * n];
    double squashed = tanh(*at(l->in[TT_LSTM_SAVED_CELLS], row, j)), *by = at(l->out, row, j);
    by[O * n] = l->m[j] * squashed * o * (1 - o);
    double by_c = l->c[j] + l->m[j] * o * (1 - squashed * squashed) +
                  by[O * n] * or_zero(l->in[TT_LSTM_PEEP_O], 0, j);
    by[I * n] = by_c * g * i * (1 - i);
    by[G * n] = by_c * i * (1 - g * g);
    by[F * n] = by_c * c_before * f * (1 - f);
    l->c[j] = by_c * f + by[I * n] * or_zero(l->in[TT_LSTM_PEEP_I], 0, j) +
              by[F * n] * or_zero(l->in[TT_LSTM_PEEP_F], 0, j);
}

/* c' is the row `before` of `cells`. */
static void step_back(const lstm *l, size_t row, tt_view cells, size_t before) {
    for (size_t j = 0; j < l->size; j++)
        l->h[j] += *at(l->a, row, j);
    write_row(l->also[TT_LSTM_BY_H], row, l->h);
    tt_view projection = l->in[TT_LSTM_PROJECTION];
    for (size_t j = 0; j < l->cells; j++) {
        l->m[j] = projection.data ? times_column(l->frame, l->h, projection, j) : l->h[j];
        cell_back(l, row, j, or_zero(cells, before, j));
    }
    for (size_t j = 0; j < l->size; j++)
        l->h[j] = times_column(l->frame, at(l->out, row, 0), l->b, j);
}

void tt_reference_lstm_grad(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    lstm l = lstm_of(instr, frame, scratch);
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        tt_range rows = tt_sequence_rows(frame, instr->a.axis, sequence);
        memset(l.h, 0, l.size * sizeof *l.h);
        memset(l.c, 0, l.cells * sizeof *l.c);
        for (size_t t = rows.end - rows.begin; t-- > 0;)
            step_back(&l, row_of_step(instr, rows, t),
                      l.in[t ? TT_LSTM_SAVED_CELLS : TT_LSTM_FIRST_C],
                      t ? row_of_step(instr, rows, t - 1) : sequence);
        write_row(l.also[TT_LSTM_BY_FIRST_H], sequence, l.h);
        write_row(l.also[TT_LSTM_BY_FIRST_C], sequence, l.c);
    }
}
