/* The GRU and its gradient, one sequence and one frame at a time. */
#include <string.h>

#include "backend/fused.h"
#include "backend/reference/cells.h"

enum { R, Z, N, N_GATES };

typedef struct gru {
    const tt_frame *frame;
    size_t cells;
    bool reset_after;
    double scale;
    tt_view a, b, out, in[TT_MORE_INPUTS], also[TT_MORE_OUTPUTS];
    double *h, *s, *u, *gates; /* of one frame; in the gradient, the gradients by the first three */
} gru;

size_t tt_reference_gru_need(const tt_instr *instr, const tt_frame *frame) {
    (void)frame;
    return instr->b.cols * (3 + N_GATES);
}

static gru gru_of(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    gru g = {.frame = frame,
             .cells = instr->b.cols,
             .reset_after = instr->cell.reset_after,
             .a = tt_resolve(frame, instr->a),
             .b = tt_resolve(frame, instr->b),
             .out = tt_resolve(frame, instr->out)};
    tt_resolve_more(frame, instr, g.in, g.also);
    g.scale = g.in[TT_GRU_SCALE].data ? *at(g.in[TT_GRU_SCALE], 0, 0) : 1;
    g.h = scratch;
    g.s = g.h + g.cells;
    g.u = g.s + g.cells;
    g.gates = g.u + g.cells;
    return g;
}

static void step(const gru *g, size_t row) {
    size_t cells = g->cells;
    double *r = g->gates + R * cells, *z = g->gates + Z * cells, *n = g->gates + N * cells;
    tt_view candidate = g->in[TT_GRU_CANDIDATE];
    for (size_t j = 0; j < cells; j++)
        g->s[j] = g->scale * g->h[j];
    for (size_t j = 0; j < N * cells; j++)
        g->gates[j] = sigmoid(*at(g->a, row, j) + times_row(g->frame, g->s, g->b, j));
    for (size_t j = 0; j < cells; j++)
        g->u[j] = g->reset_after
                      ? times_row(g->frame, g->s, candidate, j) + or_zero(g->in[TT_GRU_BIAS], 0, j)
                      : r[j] * g->s[j];
    for (size_t j = 0; j < cells; j++) {
        double recurrent =
            g->reset_after ? r[j] * g->u[j] : times_row(g->frame, g->u, candidate, j);
        n[j] = tanh(*at(g->a, row, N * cells + j) + recurrent);
        g->h[j] = (1 - z[j]) * n[j] + z[j] * g->s[j];
    }
    write_row(g->out, row, g->h);
    write_row(g->also[TT_GRU_GATES], row, g->gates);
    write_row(g->also[TT_GRU_U], row, g->u);
}

void tt_reference_gru(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    gru g = gru_of(instr, frame, scratch);
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        tt_range rows = tt_sequence_rows(frame, instr->a.axis, sequence);
        for (size_t j = 0; j < g.cells; j++)
            g.h[j] = or_zero(g.in[TT_GRU_FIRST_H], sequence, j);
        for (size_t t = 0; t < rows.end - rows.begin; t++)
            step(&g, row_of_step(instr, rows, t));
    }
}

static void step_back(const gru *g, size_t row) {
    size_t cells = g->cells;
    const double *gates = at(g->in[TT_GRU_SAVED_GATES], row, 0);
    const double *r = gates + R * cells, *z = gates + Z * cells, *n = gates + N * cells;
    const double *s = at(g->in[TT_GRU_SAVED_S], row, 0);
    double *by = at(g->out, row, 0), *by_n = by + N * cells;
    tt_view candidate = g->in[TT_GRU_CANDIDATE];
    for (size_t j = 0; j < cells; j++) {
        g->h[j] += *at(g->a, row, j);
        by_n[j] = g->h[j] * (1 - z[j]) * (1 - n[j] * n[j]);
        by[Z * cells + j] = g->h[j] * (s[j] - n[j]) * z[j] * (1 - z[j]);
    }
    for (size_t j = 0; j < cells; j++) {
        g->u[j] = g->reset_after ? by_n[j] * r[j] : times_column(g->frame, by_n, candidate, j);
        double by_r =
            g->reset_after ? by_n[j] * *at(g->in[TT_GRU_SAVED_U], row, j) : g->u[j] * s[j];
        by[R * cells + j] = by_r * r[j] * (1 - r[j]);
    }
    for (size_t j = 0; j < cells; j++) {
        double through_u =
            g->reset_after ? times_column(g->frame, g->u, candidate, j) : g->u[j] * r[j];
        g->s[j] = g->h[j] * z[j] + through_u + times_column(g->frame, by, g->b, j);
        g->h[j] = g->scale * g->s[j];
    }
    write_row(g->also[TT_GRU_BY_U], row, g->u);
    write_row(g->also[TT_GRU_BY_S], row, g->s);
}

void tt_reference_gru_grad(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    gru g = gru_of(instr, frame, scratch);
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        tt_range rows = tt_sequence_rows(frame, instr->a.axis, sequence);
        memset(g.h, 0, g.cells * sizeof *g.h);
        for (size_t t = rows.end - rows.begin; t-- > 0;)
            step_back(&g, row_of_step(instr, rows, t));
        write_row(g.also[TT_GRU_BY_FIRST_H], sequence, g.h);
    }
}
