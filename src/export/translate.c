/* From tutti's nodes to ONNX's, by the table of ops/. */
#include <string.h>

#include "export/ops/rules.h"

static const tt_onnx_rule *const families[] = {tt_element_rules, tt_shape_rules,     tt_score_rules,
                                               tt_time_rules,    tt_attention_rules, tt_cell_rules,
                                               tt_loop_rules};

const tt_onnx_rule *tt_onnx_rule_of(const tt_node *node) {
    for (size_t i = 0; i < TT_COUNT(families); i++)
        for (const tt_onnx_rule *rule = families[i]; rule->op; rule++)
            if (strcmp(rule->op, node->op->name) == 0) return rule;
    return NULL;
}

void tt_refuse_node(tt_exporter *x, const tt_node *node, const char *why) {
    if (x->o->status == TUTTI_OK) x->o->status = tt_node_fails(node, "%s", why);
}

void tt_need_whole(tt_exporter *x, const tt_node *node, tt_track track, const char *remedy) {
    if (!track.is_streamed) return;
    tt_refuse_node(
        x, node,
        tt_onnx_format(
            x->o,
            "it needs the end of the sequence, so it cannot be streamed; for that, train with %s",
            remedy));
}

void tt_check_ops(tt_exporter *x) {
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++) {
        if (!x->nodes[i].is_needed) continue;
        const tt_node *node = tt_graph_node(x->graph, i);
        const tt_onnx_rule *rule = tt_onnx_rule_of(node);
        if (!rule)
            tt_refuse_node(x, node, "ONNX cannot call a custom op; build it from tutti's own ops");
        else if (rule->refusal)
            tt_refuse_node(x, node, rule->refusal);
        else if (node->op->kind == TT_OP_PLACEHOLDER && tt_bound_to(node) == TUTTI_NO_NODE)
            tt_refuse_node(x, node, "it was never bound to a node");
    }
}

/* After a failure the inputs may have no shapes, which the rules rely on. */
tt_value tt_translate_sample(tt_sample_site site) {
    if (site.x->o->status != TUTTI_OK) return (tt_value){NULL, site.node->shape, site.n_leading};
    const tt_onnx_rule *rule = tt_onnx_rule_of(site.node);
    site.onnx_op = rule->onnx_op;
    tt_value value = {rule->by_sample(&site), site.node->shape, site.n_leading};
    if (site.track) value.track = *site.track;
    for (size_t i = 0; i < site.node->n_inputs; i++)
        if (site.in[i] && site.in[i]->pooling) value.pooling = site.in[i]->pooling;
    return value;
}

/* Where branches of a stream meet, the faster ones wait. */
static tt_value translate_aligned(tt_exporter *x, const tt_node *node) {
    bool has_frames = tt_has_frames(node->shape);
    tt_sample_site site = {x, node, .n_leading = has_frames ? 2 : 1};
    size_t lag = 0;
    for (size_t i = 0; i < node->n_inputs; i++) {
        if (node->inputs[i] == TUTTI_NO_NODE) continue;
        site.in[i] = tt_translate(x, node->inputs[i]);
        lag = tt_max(lag, site.in[i]->track.lag);
    }
    for (size_t i = 0; i < node->n_inputs; i++) {
        if (!site.in[i]) continue;
        site.in[i] = tt_delayed(x, site.in[i], lag);
        if (tt_has_frames(site.in[i]->shape)) site.track = &site.in[i]->track;
    }
    return tt_translate_sample(site);
}

const tt_value *tt_translate(tt_exporter *x, tutti_node number) {
    tt_export_node *own = &x->nodes[number];
    if (own->is_translated) return &own->value;
    const tt_node *node = tt_graph_node(x->graph, number);
    const tt_onnx_rule *rule = tt_onnx_rule_of(node);
    const char *outer_label = x->o->label;
    x->o->label = node->name;
    own->is_translated = true;
    if (node->shape.rows)
        own->value = (tt_value){tt_fixed_value(x, number), node->shape};
    else if (own->loop != TUTTI_NO_NODE)
        tt_translate_loop(x, own->loop);
    else
        own->value = rule->along_time ? rule->along_time(x, node) : translate_aligned(x, node);
    x->o->label = outer_label;
    return &own->value;
}

const tt_value *tt_translate_settled(tt_exporter *x, tutti_node number) {
    const tt_value *value = tt_translate(x, number);
    if (value->pooling)
        tt_refuse_node(x, value->pooling,
                       "frames depend on it, but it is known only at the end of the sequence, so "
                       "it cannot be streamed");
    return value;
}
