#include "decode/plan.h"

#include <stdlib.h>
#include <string.h>

#include "graph/op.h"

static bool is_op(const tt_node *node, const char *name) {
    return strcmp(node->op->name, name) == 0;
}

static double setting(const tt_node *node, const char *name) {
    for (size_t i = 0; i < TT_MAX_SETTINGS && node->op->settings[i].name; i++)
        if (strcmp(node->op->settings[i].name, name) == 0) return tt_setting_of(node, i);
    return 0;
}

static bool takes_only_length(const tt_node *node, size_t input) {
    if (is_op(node, "broadcast_over_time")) return input == 1;
    return input == 0 && (node->op->kind == TT_OP_PLACEHOLDER || is_op(node, "positions") ||
                          is_op(node, "random_normal"));
}

/* How far ahead of its own sample a node reads one of its inputs; only the sign matters. */
static double lookahead(const tt_node *node, size_t input) {
    if (node->op->reach == TT_SAME_FRAME || is_op(node, "batch_norm")) return 0;
    if (is_op(node, "attention")) return input > 0 && setting(node, "causal") == 0;
    if (is_op(node, "broadcast_over_time") || input > 0) return 1;
    if (node->op->reach == TT_EARLIER_FRAME) return -1;
    if (is_op(node, "lstm") || is_op(node, "gru")) return setting(node, "backwards");
    if (!is_op(node, "window") || setting(node, "stride") > 1) return 1;
    return setting(node, "first") + (setting(node, "count") - 1) * setting(node, "dilation");
}

static tt_sight sight_through(const tt_node *node, size_t input, tt_sight of_input) {
    if (of_input == TT_SEES_NONE) return TT_SEES_NONE;
    if (takes_only_length(node, input)) return TT_SEES_EARLIER;
    double ahead = lookahead(node, input);
    if (ahead > 0 || of_input == TT_SEES_LATER) return TT_SEES_LATER;
    return ahead < 0 ? TT_SEES_EARLIER : of_input;
}

/* A loop passes on what it sees in the next round. */
void tt_trace_sight(const tutti_graph *graph, tutti_node input, tt_sight *sights) {
    memset(sights, 0, graph->nodes.count * sizeof *sights);
    sights[input] = TT_SEES_SAME;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (tutti_node i = 0; i < tt_graph_size(graph); i++) {
            const tt_node *node = tt_graph_node(graph, i);
            for (size_t k = 0; k < node->n_inputs && tt_reads_inputs(node); k++) {
                if (node->inputs[k] == TUTTI_NO_NODE) continue;
                tt_sight sight = sight_through(node, k, sights[node->inputs[k]]);
                has_changed |= sight > sights[i];
                if (sight > sights[i]) sights[i] = sight;
            }
        }
    }
}

typedef struct planner {
    const tutti_graph *graph;
    bool *needed;
    tt_sight *sights;
} planner;

static tutti_status mark_needed(const planner *p, tutti_node root) {
    memset(p->needed, 0, p->graph->nodes.count * sizeof *p->needed);
    if (root == TUTTI_NO_NODE) return TUTTI_OK;
    return tt_graph_mark_needed(p->graph, (tt_inputs){&root, 1}, p->needed);
}

/* The first from `start` on that is marked, and is not `other`. */
static tutti_node next_input(const planner *p, tutti_node start, tutti_node other) {
    for (tutti_node i = start; i < tt_graph_size(p->graph); i++)
        if (p->needed[i] && i != other && tt_graph_node(p->graph, i)->op->kind == TT_OP_INPUT)
            return i;
    return TUTTI_NO_NODE;
}

/* Of several losses, the last whose logits lead to the default output, or else the last. */
static tutti_status find_loss(const planner *p, const tt_node **loss) {
    TT_TRY(mark_needed(p, tt_graph_first_with_role(p->graph, TUTTI_ROLE_OUTPUT)));
    *loss = NULL;
    for (tutti_node i = 0; i < tt_graph_size(p->graph); i++) {
        const tt_node *node = tt_graph_node(p->graph, i);
        if (!is_op(node, "ctc") && !is_op(node, "cross_entropy_with_softmax")) continue;
        if (!*loss || p->needed[node->inputs[0]] || !p->needed[(*loss)->inputs[0]]) *loss = node;
    }
    return TUTTI_OK;
}

/* A model that was saved without its loss has only its output to go by. */
static tutti_status plan_output(const tutti_graph *graph, tt_decode_plan *plan) {
    plan->logits = tt_graph_first_with_role(graph, TUTTI_ROLE_OUTPUT);
    if (plan->logits == TUTTI_NO_NODE ||
        tt_graph_first_with_role(graph, TUTTI_ROLE_LOSS) != TUTTI_NO_NODE)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                       "the network is trained with neither CTC nor a cross entropy, so it gives "
                       "no words or classes; a config's action `write` gives its values");
    const tt_node *output = tt_graph_node(graph, plan->logits);
    if (is_op(output, "softmax") || is_op(output, "log_softmax")) plan->logits = output->inputs[0];
    return TUTTI_OK;
}

static tutti_status plan_loss(const planner *p, const tt_node *loss, tt_decode_plan *plan) {
    plan->logits = loss->inputs[0];
    TT_TRY(mark_needed(p, loss->inputs[1]));
    plan->labels = next_input(p, 0, TUTTI_NO_NODE);
    if (!is_op(loss, "ctc")) return TUTTI_OK;
    double blank = setting(loss, "blank");
    size_t last = tt_graph_node(p->graph, plan->logits)->shape.dim - 1;
    plan->kind = TT_DECODE_CTC;
    plan->blank = blank < 0 ? (uint32_t)last : (uint32_t)blank;
    return TUTTI_OK;
}

static tutti_status tell_kind(const planner *p, tt_decode_plan *plan) {
    const tt_node *logits = tt_graph_node(p->graph, plan->logits);
    const tt_node *labels =
        plan->labels == TUTTI_NO_NODE ? NULL : tt_graph_node(p->graph, plan->labels);
    if (labels) tt_trace_sight(p->graph, plan->labels, p->sights);
    tt_sight sight = p->sights[plan->logits];
    if (labels && sight != TT_SEES_NONE) {
        plan->kind = TT_DECODE_SEQ2SEQ;
        if (sight == TT_SEES_EARLIER &&
            tt_same_timeline(logits->shape.along, labels->shape.along) &&
            tt_same_sizes(logits->shape, labels->shape))
            return TUTTI_OK;
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                       "'%s' sees the very tokens of '%s' that it is to predict; a decoder may "
                       "read only earlier ones, through past_value",
                       logits->name, labels->name);
    }
    if (plan->kind == TT_DECODE_CTC || tt_is_per_sequence(logits->shape)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                   "'%s' scores each frame, as a hybrid model does, so words need an HMM and a "
                   "graph. Pipe a config's action `write` into Kaldi's decoder: tutti run CONFIG "
                   "command=write | latgen-faster-mapped final.mdl HCLG.fst ark:- ark:lattices.ark "
                   "(see docs/kaldi.md)",
                   logits->name);
}

static tutti_status find_features(const planner *p, tt_decode_plan *plan) {
    TT_TRY(mark_needed(p, plan->logits));
    plan->features = next_input(p, 0, plan->labels);
    if (plan->features == TUTTI_NO_NODE)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "the network has no input for features");
    tutti_node second = next_input(p, plan->features + 1, plan->labels);
    if (second == TUTTI_NO_NODE) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                   "the network needs both '%s' and '%s', but decoding feeds only one stream of "
                   "features; a config's action `write` takes several",
                   tt_graph_node(p->graph, plan->features)->name,
                   tt_graph_node(p->graph, second)->name);
}

static tutti_status make_plan(const planner *p, tt_decode_plan *plan) {
    const tt_node *loss = NULL;
    *plan = (tt_decode_plan){TT_DECODE_CLASSES, .labels = TUTTI_NO_NODE};
    TT_TRY(find_loss(p, &loss));
    TT_TRY(loss ? plan_loss(p, loss, plan) : plan_output(p->graph, plan));
    TT_TRY(find_features(p, plan));
    return tell_kind(p, plan);
}

tutti_status tt_decode_plan_for(const tutti_graph *graph, tt_decode_plan *plan) {
    planner p = {graph, calloc(graph->nodes.count + 1, sizeof(bool)),
                 calloc(graph->nodes.count + 1, sizeof(tt_sight))};
    tutti_status status = p.needed && p.sights ? make_plan(&p, plan) : TT_NO_MEMORY();
    free(p.needed);
    free(p.sights);
    return status;
}
