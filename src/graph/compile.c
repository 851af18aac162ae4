#include "graph/compile.h"

#include <stdlib.h>

#include "graph/op.h"
#include "graph/passes/passes.h"

typedef struct compiler {
    const tutti_graph *graph;
    const tt_layout *layout;
    tt_goal goal;
    tt_emitter emitter;
    tt_site *sites;                     /* by node; `node` is NULL if no output needs it */
    tt_timeline timelines[TT_MAX_AXES]; /* of the program's axes */
} compiler;

static void mark_needed(compiler *c, tutti_node number) {
    if (number == TUTTI_NO_NODE || c->sites[number].node) return;
    const tt_node *node = tt_graph_node(c->graph, number);
    c->sites[number] =
        (tt_site){number, node, .is_frozen = c->goal.frozen && c->goal.frozen[number]};
    for (size_t i = 0; i < node->n_inputs && tt_reads_inputs(node); i++) {
        mark_needed(c, node->inputs[i]);
        if (node->inputs[i] != TUTTI_NO_NODE) c->sites[number].in[i] = &c->sites[node->inputs[i]];
    }
}

static tutti_status find_axis(compiler *c, tt_timeline timeline, tt_axis *axis) {
    tt_program *program = c->emitter.program;
    for (*axis = 0; *axis < program->n_axes; ++*axis)
        if (tt_same_timeline(c->timelines[*axis], timeline)) return TUTTI_OK;
    if (*axis == TT_MAX_AXES)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "a network can have %d axes and frame rates at most",
                       TT_MAX_AXES - TT_TIME);
    c->timelines[program->n_axes++] = timeline;
    program->axes[*axis].stride = timeline.stride;
    return find_axis(c, (tt_timeline){timeline.name, 1}, &program->axes[*axis].root);
}

static tt_operand stored_operand(const tt_tensor *tensor, tt_space space) {
    tt_shape shape = tensor->shape;
    return (tt_operand){space, TT_FIXED, tensor->offset, shape.rows, shape.dim, shape.dim};
}

/* Returns the place that the caller must fill. The dense form of a sparse input is pruned unless
 * an op reads it. */
static tt_operand emit_input(tt_emitter *e, tt_site *site, size_t sparse_cols) {
    site->value = tt_new_temporary(e, site->axis, 1, site->node->shape.dim);
    if (!sparse_cols) return site->value;
    site->sparse = tt_new_like(e, site->value, sparse_cols);
    tt_emit(e, (tt_instr){TT_LOOKUP, site->value, site->sparse});
    return site->sparse;
}

static tutti_status emit_value(compiler *c, tt_site *site, size_t sparse_cols, tt_operand *fed) {
    tt_emitter *e = &c->emitter;
    const tt_node *node = site->node;
    TT_TRY(find_axis(c, node->shape.along, &site->axis));
    bool pools = site->axis == TT_SEQUENCES && node->op->reach == TT_MANY_FRAMES;
    if (e->mode.streamed ? pools : site->axis == TT_SEQUENCES || node->shape.along.stride > 1)
        tt_need_whole_sequences(e, site);
    if (node->op->kind == TT_OP_INPUT)
        *fed = emit_input(e, site, sparse_cols);
    else if (node->op->forward)
        site->value = node->op->forward(e, site);
    else
        site->value = stored_operand(tt_layout_find(c->layout, site->number), TT_VALUES);
    if (node->op->kind == TT_OP_GRADIENT) *fed = site->value;
    return e->status;
}

static tt_site *meaning_of(const compiler *c, const tt_site *site) {
    tutti_node bound = site->node ? tt_bound_to(site->node) : TUTTI_NO_NODE;
    return bound == TUTTI_NO_NODE ? NULL : &c->sites[bound];
}

static tutti_status emit_forward(compiler *c, const size_t *sparse_cols) {
    tt_site *end = c->sites + tt_graph_size(c->graph);
    for (tt_site *site = c->sites; site < end; site++) {
        tt_operand fed = {0};
        if (site->node) TT_TRY(emit_value(c, site, sparse_cols[site->number], &fed));
        TT_TRY(TT_PUSH(&c->emitter.program->inputs, fed));
    }
    for (const tt_site *site = c->sites; site < end; site++)
        if (meaning_of(c, site))
            tt_emit(&c->emitter, (tt_instr){TT_MAP, site->value, meaning_of(c, site)->value});
    return TUTTI_OK;
}

static void add_to_gradient(tt_emitter *e, tt_site *site, tt_operand part) {
    if (!part.space) return;
    if (tt_is_fixed_row(site->value) && !tt_is_fixed_row(part)) part = tt_emit_column_sum(e, part);
    site->gradient = site->gradient.space ? TT_EMIT_MAP(e, part, {TT_ADD, site->gradient}) : part;
}

static void mark_followed(compiler *c, tt_site *site) {
    if (!site->node || site->is_followed) return;
    site->is_followed = true;
    if (meaning_of(c, site)) mark_followed(c, meaning_of(c, site));
    for (size_t i = 0; i < site->node->n_inputs && site->node->op->backward; i++)
        if (site->in[i]) mark_followed(c, &c->sites[site->in[i]->number]);
}

static bool closes_followed_loop(const compiler *c, const tt_site *site) {
    return site->is_followed && meaning_of(c, site);
}

/* Backward reaches a loop's end before its placeholder, so the gradient that comes round the loop
 * is a temporary that is written later. The scheduler finds that cycle as it does forward's. */
static void expect_loop_gradients(compiler *c) {
    for (tt_site *site = c->sites; site < c->sites + tt_graph_size(c->graph); site++) {
        if (!closes_followed_loop(c, site)) continue;
        site->saved[0] = tt_new_like(&c->emitter, site->value, site->value.cols);
        add_to_gradient(&c->emitter, meaning_of(c, site), site->saved[0]);
    }
}

static void emit_gradients(compiler *c, tt_site *site) {
    tt_emitter *e = &c->emitter;
    if (closes_followed_loop(c, site))
        tt_emit(e, (tt_instr){TT_MAP, site->saved[0], site->gradient});
    if (!site->gradient.space || !site->node->op->backward) return;
    const tt_op *op = site->node->op;
    if (op->begin_backward) op->begin_backward(e, site);
    for (size_t i = 0; i < site->node->n_inputs; i++)
        if (site->in[i])
            add_to_gradient(e, &c->sites[site->in[i]->number], op->backward(e, site, i));
}

/* Fusion turns the copy into the destination of the instruction that computed its source. A
 * parameter that the loss does not depend on gets zeros, and false. */
static bool deliver_gradient(compiler *c, const tt_tensor *tensor) {
    if (c->goal.frozen && c->goal.frozen[tensor->node]) return false;
    tt_operand gradient = c->sites[tensor->node].gradient;
    tt_emit(&c->emitter, (tt_instr){TT_MAP, stored_operand(tensor, TT_GRADIENTS), gradient});
    return gradient.space;
}

static tutti_status emit_backward(compiler *c, tt_site *loss) {
    mark_followed(c, loss);
    expect_loop_gradients(c);
    add_to_gradient(&c->emitter, loss, tt_emit_constant(&c->emitter, loss->value, 1, 1));
    const tt_tensor *next = c->layout->tensors.items, *end = next + c->layout->n_parameters;
    bool any = false;
    for (tutti_node number = tt_graph_size(c->graph); number-- > 0;) {
        emit_gradients(c, &c->sites[number]);
        for (; next < end && next->first_consumer == number; next++)
            any |= deliver_gradient(c, next);
    }
    if (any) return c->emitter.status;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "'%s' has no gradient by any parameter, so it cannot be the loss",
                   loss->node->name);
}

static tutti_status run_passes(tt_emitter *e) {
    TT_TRY(tt_prune(e));
    if (e->mode.reproducible) TT_TRY(tt_agree_on_sums(e));
    TT_TRY(tt_schedule(e));
    TT_TRY(tt_prune(e));
    TT_TRY(tt_fuse(e));
    TT_TRY(tt_plan_memory(e));
    return e->mode.in_bands ? tt_cut_into_bands(e) : TUTTI_OK;
}

static tutti_status compile(compiler *c, const size_t *sparse_cols) {
    tt_goal goal = c->goal;
    for (size_t i = 0; i < goal.n_outputs; i++)
        mark_needed(c, goal.outputs[i]);
    TT_TRY(emit_forward(c, sparse_cols));
    for (size_t i = 0; i < goal.n_outputs; i++) {
        TT_TRY(TT_PUSH(&c->emitter.program->outputs, c->sites[goal.outputs[i]].value));
        TT_TRY(TT_PUSH(&c->emitter.program->outputs, c->sites[goal.outputs[i]].weight));
    }
    if (goal.mode.training) TT_TRY(emit_backward(c, &c->sites[goal.outputs[0]]));
    TT_TRY(c->emitter.status);
    return run_passes(&c->emitter);
}

tutti_status tt_compile(const tutti_graph *graph, const tt_layout *layout, tt_goal goal,
                        const size_t *sparse_cols, tt_program *program) {
    *program = (tt_program){.n_axes = TT_TIME};
    compiler c = {
        graph, layout, goal, {program, goal.mode}, .timelines[TT_SEQUENCES] = TT_EACH_SEQUENCE};
    c.sites = calloc(graph->nodes.count + 1, sizeof *c.sites);
    if (!c.sites) return TT_NO_MEMORY();
    tutti_status status = compile(&c, sparse_cols);
    free(c.emitter.temporaries.items);
    free(c.sites);
    return status;
}
