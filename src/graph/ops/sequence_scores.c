/* Losses and metrics that judge a sequence as a whole, and the total of several. */
#include "backend/fused.h"
#include "graph/op.h"

enum { Z, Y };
enum { BLANK, AS_CTC };

/* By default the last class. */
static int64_t blank_of(const tt_node *node, const tt_node *z) {
    double blank = tt_setting_of(node, BLANK);
    return blank < 0 ? (int64_t)z->shape.dim - 1 : (int64_t)blank;
}

static tutti_status check_blank(const tt_node *node, const tt_node *const *in) {
    size_t blank = (size_t)blank_of(node, in[Z]), outputs = in[Z]->shape.dim;
    size_t tokens = in[Y]->shape.dim;
    if (blank < outputs && (outputs == tokens || (outputs == tokens + 1 && blank == tokens)))
        return TUTTI_OK;
    return tt_shapes_mismatch(node, in[Z], in[Y],
                              "the last axis of the first must be the tokens and then the blank, "
                              "or both must hold the blank, %zu",
                              blank);
}

static tutti_status compared_shape(tt_node *node, const tt_node *const *in) {
    TT_TRY(tt_check_frames(node, in[Z]));
    TT_TRY(tt_check_per_sample(node, in[Y]));
    node->shape = tt_flat((tt_shape){.along = TT_EACH_SEQUENCE}, 1);
    return TUTTI_OK;
}

/* The targets are an input, so that they can be checked against the frames before a step. */
static tutti_status ctc_shape(tt_node *node, const tt_node *const *in) {
    if (in[Y]->op->kind != TT_OP_INPUT)
        return tt_node_fails(node, "the targets '%s' must be an input", in[Y]->name);
    if (tt_same_timeline(in[Y]->shape.along, (tt_timeline){in[Z]->shape.along.name, 1}))
        return tt_shapes_mismatch(node, in[Z], in[Y],
                                  "the targets need a first axis of their own, such as 'text'");
    TT_TRY(compared_shape(node, in));
    return check_blank(node, in);
}

/* Its mean is per frame. */
static tt_operand ctc_forward(tt_emitter *e, tt_site *site) {
    tt_operand z = site->in[Z]->value, targets = tt_classes_of(site->in[Y]);
    if (!targets.space) tt_refuse(e, site, "its targets must be fed as tokens, not as dense rows");
    if (e->mode.training) site->saved[0] = tt_new_like(e, z, z.cols);
    site->weight = tt_emit_lengths(e, z.axis);
    return tt_emit(e, (tt_instr){TT_CTC, tt_new_temporary(e, TT_SEQUENCES, 1, 1), z, targets,
                                 .also[TT_CTC_BY_LOGITS] = site->saved[0],
                                 .blank = blank_of(site->node, site->in[Z]->node)});
}

static tt_operand over_frames(tt_emitter *e, tt_operand gradient, tt_axis axis) {
    if (gradient.axis == axis) return gradient;
    return tt_emit_gather_frames(e, gradient, axis, TT_EVERY_FRAME, TT_NOTHING);
}

static tt_operand ctc_backward(tt_emitter *e, const tt_site *site, size_t input) {
    if (input == Y) return TT_NOTHING;
    tt_operand factor = over_frames(e, site->gradient, site->in[Z]->axis);
    return TT_EMIT_MAP(e, site->saved[0], {TT_MULTIPLY, factor});
}

static tutti_status edit_distance_shape(tt_node *node, const tt_node *const *in) {
    TT_TRY(compared_shape(node, in));
    if (tt_setting_of(node, AS_CTC) != 0) return check_blank(node, in);
    if (tt_setting_of(node, BLANK) >= 0) return tt_node_fails(node, "a blank needs ctc = 1");
    if (in[Z]->shape.dim == in[Y]->shape.dim) return TUTTI_OK;
    return tt_shapes_mismatch(node, in[Z], in[Y], "without ctc = 1 the last axes must agree");
}

/* Its mean is per token of the targets: an error rate. */
static tt_operand edit_distance_forward(tt_emitter *e, tt_site *site) {
    bool as_ctc = tt_setting_of(site->node, AS_CTC) != 0;
    tt_operand guess = tt_best_classes(e, site->in[Z]), truth = tt_best_classes(e, site->in[Y]);
    site->weight = tt_emit_lengths(e, truth.axis);
    return tt_emit(e, (tt_instr){TT_EDIT_DISTANCE, tt_new_temporary(e, TT_SEQUENCES, 1, 1), guess,
                                 truth,
                                 .blank = as_ctc ? blank_of(site->node, site->in[Z]->node) : -1});
}

/* Scores along different axes meet as sums over each sequence. */
static tutti_status total_shape(tt_node *node, const tt_node *const *inputs) {
    node->shape = inputs[0]->shape;
    for (size_t i = 0; i < node->n_inputs; i++) {
        if (!inputs[i]) continue;
        if (inputs[i]->shape.rows || inputs[i]->shape.dim != 1)
            return tt_shapes_mismatch(node, inputs[i], NULL,
                                      "it must have one value for each sample");
        if (!tt_same_timeline(inputs[i]->shape.along, node->shape.along))
            node->shape.along = TT_EACH_SEQUENCE;
    }
    return TUTTI_OK;
}

static tt_operand along_axis_of(tt_emitter *e, const tt_site *site, tt_operand score) {
    return score.axis == site->axis ? score : tt_emit_sum_over_time(e, score);
}

/* Its mean is per sample of the first. */
static tt_operand total_forward(tt_emitter *e, tt_site *site) {
    const tt_site *first = site->in[0];
    if (first->weight.space)
        site->weight = along_axis_of(e, site, first->weight);
    else if (first->axis != site->axis)
        site->weight = tt_emit_lengths(e, first->axis);
    tt_operand sum = along_axis_of(e, site, first->value);
    for (size_t i = 1; i < site->node->n_inputs; i++)
        if (site->in[i])
            sum = TT_EMIT_MAP(e, along_axis_of(e, site, site->in[i]->value), {TT_ADD, sum});
    return sum;
}

static tt_operand total_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return over_frames(e, site->gradient, site->in[input]->axis);
}

#define BLANK_RULE                                                                                 \
    { "blank", TT_WHOLE, -1, -1, TT_LARGEST_DIM }

const tt_op tt_sequence_score_ops[] = {
    {"ctc", 2, ctc_shape, ctc_forward, ctc_backward, .reach = TT_MANY_FRAMES,
     .settings = {BLANK_RULE}},
    {"edit_distance", 2, edit_distance_shape, edit_distance_forward, .reach = TT_MANY_FRAMES,
     .settings = {BLANK_RULE, TT_FLAG("ctc")}},
    {"total", 1, total_shape, total_forward, total_backward, .n_optional = TT_MAX_INPUTS - 1,
     .reach = TT_MANY_FRAMES},
    {0},
};
