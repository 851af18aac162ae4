/* The instructions that are a layer's whole core, and what their operands mean. `in` and `also`
 * are indexed by the names here. An operand marked "optional" may be TT_NOWHERE: an input then
 * counts as zeros, unless it says otherwise, and an output is not written.
 *
 * A sequence may be empty, and so may a minibatch. */
#ifndef TUTTI_BACKEND_FUSED_H
#define TUTTI_BACKEND_FUSED_H

#include "backend/instruction.h"

/* A *sparse* operand x has one column, a class that stands for its one-hot row, or else 2k columns:
 * k indices, then their k values.
 *
 * TT_LOOKUP       out = x b for the sparse x in a, or x b' with `transpose_b`; without b, x itself.
 * TT_LOOKUP_GRAD  out = x' b, or b' x with `transpose_b`, added up as every sum of samples is. */

/* TT_STANDARDIZE       out = (a - mean) / sqrt(variance + epsilon), each row by its own moments.
 *                      also[TT_INVERSE_DEVIATION] gets that one factor of each row.
 * TT_STANDARDIZE_GRAD  out = the gradient by its a, given the one by its out in a, its out in b,
 *                      and in[TT_INVERSE_DEVIATION]. */
enum { TT_INVERSE_DEVIATION };

/* TT_LSTM, with C cells and outputs of size P (C without a projection). With h' and c' from the
 * frame before, or the one after if `cell.backwards`:
 *
 *     [zi zg zf zo] = a + h' b'                  a: frames x 4C, b: 4C x P
 *     i = sigmoid(zi + pi c')    f = sigmoid(zf + pf c')    g = tanh(zg)
 *     c = f c' + i g             o = sigmoid(zo + po c)     m = o tanh(c)
 *     out = h = m projection', or m without one
 *
 * TT_LSTM_GRAD takes the gradient by h in a, and the same b and inputs except the first h. Its out
 * is the gradient by [zi zg zf zo]. The weights' gradients are ordinary products of these. */
enum {
    TT_LSTM_PROJECTION, /* P x C, optional */
    TT_LSTM_PEEP_I,     /* 1 x C each; all three or none */
    TT_LSTM_PEEP_F,
    TT_LSTM_PEEP_O,
    TT_LSTM_FIRST_H,     /* sequences x P, optional: h' of a sequence's first step */
    TT_LSTM_FIRST_C,     /* sequences x C, optional */
    TT_LSTM_SAVED_GATES, /* these two only for the gradient */
    TT_LSTM_SAVED_CELLS
};
enum {
    TT_LSTM_GATES,      /* frames x 4C, optional: i g f o */
    TT_LSTM_CELLS,      /* frames x C, optional: c */
    TT_LSTM_UNPROJECTED /* frames x C, optional, and only with a projection: m */
};
enum {
    TT_LSTM_BY_H,       /* frames x P, with a projection: the whole gradient by h */
    TT_LSTM_BY_FIRST_H, /* sequences x P, optional */
    TT_LSTM_BY_FIRST_C  /* sequences x C, optional */
};

/* TT_GRU, with C cells. With s = scale h' and a = [ar az an], frames x 3C:
 *
 *     [r z] = sigmoid([ar az] + s b')            b: 2C x C
 *     u = s candidate' + bias, n = tanh(an + r u)        with `cell.reset_after` (PyTorch)
 *     u = r s,                 n = tanh(an + u candidate')        otherwise (CNTK)
 *     out = h = (1 - z) n + z s
 *
 * TT_GRU_GRAD takes the gradient by h in a, and the same b, candidate and scale. Its out is the
 * gradient by [ar az an]. */
enum {
    TT_GRU_CANDIDATE,   /* C x C */
    TT_GRU_BIAS,        /* 1 x C, optional, and only with `reset_after` */
    TT_GRU_SCALE,       /* 1 x 1, optional: 1 without it */
    TT_GRU_FIRST_H,     /* sequences x C, optional */
    TT_GRU_SAVED_GATES, /* these three only for the gradient */
    TT_GRU_SAVED_U,
    TT_GRU_SAVED_S /* frames x C: s */
};
enum {
    TT_GRU_GATES, /* frames x 3C, optional: r z n */
    TT_GRU_U      /* frames x C, optional */
};
enum {
    TT_GRU_BY_U,      /* frames x C, with `reset_after` */
    TT_GRU_BY_S,      /* frames x C, optional */
    TT_GRU_BY_FIRST_H /* sequences x C, optional */
};

/* TT_ATTENTION: in each sequence and for each head, out = softmax(q k' / sqrt(d)) v. A head is an
 * equal part of the columns, d of them in q and k. The queries are a, and the keys b; these may lie
 * along different axes. With `attention.causal` they do not, and a frame sees no later one. Without
 * any keys the result is 0. Memory is linear in the lengths: backward computes the weights again.
 *
 * TT_ATTENTION_GRAD takes the same a, b and values. Its out is the gradient by the queries. */
enum {
    TT_ATTENTION_VALUES,
    TT_ATTENTION_SAVED_OUT, /* these three only for the gradient */
    TT_ATTENTION_SAVED_NORMS,
    TT_ATTENTION_BY_OUT
};
enum { TT_ATTENTION_NORMS /* queries x heads: ln of the sum that each softmax divides by */ };
enum { TT_ATTENTION_BY_KEYS, TT_ATTENTION_BY_VALUES };

/* TT_CTC: out, sequences x 1, is -ln P(targets | softmax(a)), summed over all alignments. b holds
 * the targets as classes, along its own axis. The caller has made sure that they fit, and that none
 * is `blank`. also[TT_CTC_BY_LOGITS], optional, gets the gradient of that loss by a. */
enum { TT_CTC_BY_LOGITS };

/* TT_EDIT_DISTANCE: out, sequences x 1, is the fewest substitutions, deletions and insertions from
 * the classes in a to those in b. If there is a `blank`, a is first read as CTC does: repeats are
 * merged, then blanks dropped. */

#endif
