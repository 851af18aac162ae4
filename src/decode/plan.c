#include "decode/plan.h"

#include <stdlib.h>
#include <string.h>

#include "decode/sight.h"
#include "graph/queries.h"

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
        if (!tt_is_op(node, "ctc") && !tt_is_op(node, "cross_entropy_with_softmax")) continue;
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
    if (tt_is_op(output, "softmax") || tt_is_op(output, "log_softmax"))
        plan->logits = output->inputs[0];
    return TUTTI_OK;
}

static tutti_status plan_loss(const planner *p, const tt_node *loss, tt_decode_plan *plan) {
    plan->logits = loss->inputs[0];
    TT_TRY(mark_needed(p, loss->inputs[1]));
    plan->labels = next_input(p, 0, TUTTI_NO_NODE);
    if (!tt_is_op(loss, "ctc")) return TUTTI_OK;
    double blank = tt_number_named(loss, "blank");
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
