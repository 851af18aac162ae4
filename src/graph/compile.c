#include "graph/compile.h"

#include <stdlib.h>

#include "graph/op.h"

typedef struct compiler {
    const tutti_graph *graph;
    const tt_layout *layout;
    tt_emitter emitter;
    tt_site *sites; /* one for each node */
} compiler;

static tt_operand stored_operand(const tt_tensor *tensor, tt_space space) {
    tt_shape shape = tensor->shape;
    return (tt_operand){space, tensor->offset, shape.rows, shape.dim, shape.dim};
}

/* Returns the place that the caller must fill. */
static tt_operand emit_input(tt_emitter *e, tt_site *site, bool fed_classes) {
    size_t dim = site->node->shape.dim;
    if (!fed_classes) return site->value = tt_new_temporary(e, 0, dim);
    site->classes = tt_new_temporary(e, 0, 1);
    site->value = tt_emit_fill(e, 0, dim, (tt_step){TT_ADD_ONE_HOT, site->classes, 1});
    return site->classes;
}

static tutti_status emit_forward(compiler *c, const bool *fed_classes) {
    for (tutti_node number = 0; number < tt_graph_size(c->graph); number++) {
        const tt_node *node = tt_graph_node(c->graph, number);
        tt_site *site = &c->sites[number];
        *site = (tt_site){number, node};
        for (size_t i = 0; i < node->op->n_inputs; i++)
            site->in[i] = &c->sites[node->inputs[i]];
        tt_operand fed = {0};
        if (node->op->kind == TT_OP_INPUT)
            fed = emit_input(&c->emitter, site, fed_classes[number]);
        else if (node->op->kind == TT_OP_COMPUTED)
            site->value = node->op->forward(&c->emitter, site);
        else
            site->value = stored_operand(tt_layout_find(c->layout, number), TT_VALUES);
        TT_TRY(TT_PUSH(&c->emitter.program->inputs, fed));
    }
    return TUTTI_OK;
}

static void add_to_gradient(tt_emitter *e, tt_site *site, tt_operand part) {
    if (part.rows != site->value.rows) part = tt_emit_column_sum(e, part);
    site->gradient = site->gradient.space ? TT_EMIT_MAP(e, part, {TT_ADD, site->gradient}) : part;
}

static void emit_backward(compiler *c, tutti_node loss) {
    tt_emitter *e = &c->emitter;
    c->sites[loss].gradient = tt_emit_fill(e, 0, 1, (tt_step){TT_SHIFT, .constant = 1});
    for (tutti_node number = loss; number >= 0; number--) {
        const tt_site *site = &c->sites[number];
        const tt_op *op = site->node->op;
        if (!site->gradient.space || !op->backward) continue;
        for (size_t i = 0; i < op->n_inputs; i++)
            add_to_gradient(e, &c->sites[site->node->inputs[i]], op->backward(e, site, i));
    }
}

/* Fusion turns each copy into the destination of the instruction that computed its source. A
 * parameter that the loss does not depend on gets zeros. */
static tutti_status deliver_gradients(compiler *c, tt_goal goal) {
    bool any = false;
    for (size_t i = 0; i < c->layout->n_parameters; i++) {
        const tt_tensor *tensor = &c->layout->tensors.items[i];
        if (goal.frozen && goal.frozen[tensor->node]) continue;
        tt_operand gradient = c->sites[tensor->node].gradient;
        tt_emit(&c->emitter, (tt_instr){TT_MAP, stored_operand(tensor, TT_GRADIENTS), gradient});
        any = any || gradient.space;
    }
    if (any) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "'%s' has no gradient by any parameter, so it cannot be the loss",
                   tt_graph_node(c->graph, goal.outputs[0])->name);
}

static tutti_status compile(compiler *c, tt_goal goal, const bool *fed_classes) {
    tt_program *program = c->emitter.program;
    TT_TRY(emit_forward(c, fed_classes));
    for (size_t i = 0; i < goal.n_outputs; i++)
        TT_TRY(TT_PUSH(&program->outputs, c->sites[goal.outputs[i]].value));
    if (goal.training) {
        emit_backward(c, goal.outputs[0]);
        TT_TRY(deliver_gradients(c, goal));
    }
    TT_TRY(c->emitter.status);
    TT_TRY(tt_prune(program, c->emitter.n_temporaries));
    TT_TRY(tt_fuse(program, c->emitter.n_temporaries));
    return tt_plan_memory(program, c->emitter.n_temporaries);
}

tutti_status tt_compile(const tutti_graph *graph, const tt_layout *layout, tt_goal goal,
                        const bool *fed_classes, tt_program *program) {
    *program = (tt_program){0};
    compiler c = {graph, layout, {program, goal.training}};
    c.sites = calloc(graph->nodes.count + 1, sizeof *c.sites);
    if (!c.sites) return TT_NO_MEMORY();
    tutti_status status = compile(&c, goal, fed_classes);
    free(c.sites);
    return status;
}
