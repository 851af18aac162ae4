/* Attention, one query and one head at a time. */
#include <assert.h>
#include <math.h>

#include "backend/fused.h"
#include "backend/reference/instructions.h"

typedef struct query {
    const tt_instr *instr;
    const tt_frame *frame;
    size_t row, head;
    tt_range keys; /* the rows that it sees */
} query;

/* The query's head within one row of an operand. */
typedef struct part {
    double *values;
    size_t count;
} part;

static part part_of(const query *q, tt_operand operand, size_t row) {
    assert(operand.space != TT_NOWHERE);
    size_t count = operand.cols / q->instr->attention.heads;
    return (part){at(tt_resolve(q->frame, operand), row, q->head * count), count};
}

static double dot(part a, part b) {
    double sum = 0;
    for (size_t i = 0; i < a.count; i++)
        sum += a.values[i] * b.values[i];
    return sum;
}

static void add_scaled(part sum, double factor, part term) {
    for (size_t i = 0; i < sum.count; i++)
        sum.values[i] += factor * term.values[i];
}

static double score(const query *q, size_t key) {
    part asked = part_of(q, q->instr->a, q->row);
    return dot(asked, part_of(q, q->instr->b, key)) / sqrt((double)asked.count);
}

static void attend(const query *q) {
    const tt_instr *instr = q->instr;
    double norm = -INFINITY;
    for (size_t key = q->keys.begin; key < q->keys.end; key++)
        norm = log_add(norm, score(q, key));
    *part_of(q, instr->also[TT_ATTENTION_NORMS], q->row).values = norm;
    for (size_t key = q->keys.begin; key < q->keys.end; key++)
        add_scaled(part_of(q, instr->out, q->row), exp(score(q, key) - norm),
                   part_of(q, instr->in[TT_ATTENTION_VALUES], key));
}

static void add_gradients(const query *q) {
    const tt_instr *instr = q->instr;
    part asked = part_of(q, instr->a, q->row);
    part by_out = part_of(q, instr->in[TT_ATTENTION_BY_OUT], q->row);
    double norm = *part_of(q, instr->in[TT_ATTENTION_SAVED_NORMS], q->row).values;
    double mean = dot(by_out, part_of(q, instr->in[TT_ATTENTION_SAVED_OUT], q->row));
    for (size_t key = q->keys.begin; key < q->keys.end; key++) {
        double weight = exp(score(q, key) - norm);
        double by_weight = dot(by_out, part_of(q, instr->in[TT_ATTENTION_VALUES], key));
        double by_dot = weight * (by_weight - mean) / sqrt((double)asked.count);
        add_scaled(part_of(q, instr->out, q->row), by_dot, part_of(q, instr->b, key));
        add_scaled(part_of(q, instr->also[TT_ATTENTION_BY_KEYS], key), by_dot, asked);
        add_scaled(part_of(q, instr->also[TT_ATTENTION_BY_VALUES], key), weight, by_out);
    }
}

static void for_each_query(const tt_instr *instr, const tt_frame *frame,
                           void (*visit)(const query *)) {
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        tt_range rows = tt_sequence_rows(frame, instr->a.axis, sequence);
        tt_range keys = tt_sequence_rows(frame, instr->b.axis, sequence);
        for (size_t row = rows.begin; row < rows.end; row++) {
            if (instr->attention.causal) keys.end = row + 1;
            for (size_t head = 0; head < instr->attention.heads; head++)
                visit(&(query){instr, frame, row, head, keys});
        }
    }
}

static void clear(tt_view view) {
    for (size_t row = 0; row < view.rows; row++)
        for (size_t col = 0; col < view.cols; col++)
            *at(view, row, col) = 0;
}

void tt_reference_attention(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    clear(tt_resolve(frame, instr->out));
    for_each_query(instr, frame, attend);
}

void tt_reference_attention_grad(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    clear(tt_resolve(frame, instr->out));
    clear(tt_resolve(frame, instr->also[TT_ATTENTION_BY_KEYS]));
    clear(tt_resolve(frame, instr->also[TT_ATTENTION_BY_VALUES]));
    for_each_query(instr, frame, add_gradients);
}
