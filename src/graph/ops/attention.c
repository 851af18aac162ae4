/* Scaled dot-product attention within each sequence, with several heads. */
#include "backend/fused.h"
#include "graph/op.h"

enum { QUERIES, KEYS, VALUES, NORMS };
enum { HEADS, CAUSAL };

static tutti_status attention_shape(tt_node *node, const tt_node *const *in) {
    size_t heads = (size_t)tt_setting_of(node, HEADS);
    TT_TRY(tt_check_per_sample(node, in[QUERIES]));
    TT_TRY(tt_check_frames(node, in[KEYS]));
    TT_TRY(tt_check_same_rows(node, in[KEYS], in[VALUES]));
    TT_TRY(tt_check_same_sizes(node, in[QUERIES], in[KEYS]));
    if (tt_setting_of(node, CAUSAL) != 0) TT_TRY(tt_check_same_rows(node, in[QUERIES], in[KEYS]));
    if (in[KEYS]->shape.dim % heads || in[VALUES]->shape.dim % heads)
        return tt_shapes_mismatch(node, in[KEYS], in[VALUES],
                                  "their last axes must divide into %zu heads", heads);
    node->shape = tt_flat(in[QUERIES]->shape, in[VALUES]->shape.dim);
    return TUTTI_OK;
}

static tt_instr attention_instr(const tt_site *site, tt_opcode opcode, tt_operand out) {
    return (tt_instr){opcode,
                      out,
                      site->in[QUERIES]->value,
                      site->in[KEYS]->value,
                      .in[TT_ATTENTION_VALUES] = site->in[VALUES]->value,
                      .attention = {(size_t)tt_setting_of(site->node, HEADS),
                                    tt_setting_of(site->node, CAUSAL) != 0}};
}

static tt_operand attention_forward(tt_emitter *e, tt_site *site) {
    if (!e->mode.streamed || tt_setting_of(site->node, CAUSAL) == 0)
        tt_need_whole_sequences(e, site);
    tt_operand out = tt_new_temporary(e, site->axis, 1, site->node->shape.dim);
    tt_instr attend = attention_instr(site, TT_ATTENTION, out);
    attend.also[TT_ATTENTION_NORMS] = site->saved[NORMS] =
        tt_new_like(e, out, attend.attention.heads);
    return tt_emit(e, attend);
}

static void attention_begin_backward(tt_emitter *e, tt_site *site) {
    for (size_t i = QUERIES; i <= VALUES; i++)
        site->saved[i] = tt_new_like(e, site->in[i]->value, site->in[i]->value.cols);
    tt_instr grad = attention_instr(site, TT_ATTENTION_GRAD, site->saved[QUERIES]);
    grad.in[TT_ATTENTION_SAVED_OUT] = site->value;
    grad.in[TT_ATTENTION_SAVED_NORMS] = site->saved[NORMS];
    grad.in[TT_ATTENTION_BY_OUT] = site->gradient;
    grad.also[TT_ATTENTION_BY_KEYS] = site->saved[KEYS];
    grad.also[TT_ATTENTION_BY_VALUES] = site->saved[VALUES];
    tt_emit(e, grad);
}

static tt_operand attention_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)e;
    return site->saved[input];
}

const tt_op tt_attention_ops[] = {
    {"attention", 3, attention_shape, attention_forward, attention_backward,
     .begin_backward = attention_begin_backward, .reach = TT_MANY_FRAMES,
     .settings = {TT_SIZE("heads"), TT_FLAG("causal")}},
    {0},
};
