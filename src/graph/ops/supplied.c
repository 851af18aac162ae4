/* Ops whose values come from outside a program: gradients, and the caller's custom ops. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"

static tutti_status gradient_shape(tt_node *node, const tt_node *const *inputs) {
    const tt_node *loss = inputs[TT_GRADIENT_OF], *by = inputs[TT_GRADIENT_BY];
    if (loss->shape.rows || loss->shape.dim != 1)
        return tt_shapes_mismatch(node, loss, NULL, "a loss has one value for each sample");
    if (by->op->kind != TT_OP_PARAMETER)
        return tt_node_fails(node, "'%s' must be a parameter", by->name);
    node->shape = by->shape;
    return TUTTI_OK;
}

static tt_operand gradient_forward(tt_emitter *e, tt_site *site) {
    if (!e->mode.is_fed_gradients)
        tt_refuse(e, site, "only a function computes gradients, and only for fixed values");
    return tt_new_temporary(e, TT_FIXED, site->node->shape.rows, site->node->shape.dim);
}

static const tt_op gradient = {"gradient",
                               2,
                               gradient_shape,
                               gradient_forward,
                               .kind = TT_OP_GRADIENT,
                               .settings = {TT_FLAG("local")}};

/* Nodes point to it, so it is never freed. */
typedef struct custom_op {
    tt_op op;
    tutti_custom_op definition;
    struct custom_op *older;
    char name[];
} custom_op;

static _Atomic(custom_op *) newest;

static const tutti_custom_op *definition_of(const tt_node *node) {
    return &((const custom_op *)node->op)->definition;
}

static tutti_status custom_shape(tt_node *node, const tt_node *const *inputs) {
    size_t dim = definition_of(node)->dim;
    TT_TRY(tt_check_per_sample(node, inputs[0]));
    for (size_t i = 1; i < node->n_inputs; i++)
        if (inputs[i]->shape.rows == 0) TT_TRY(tt_check_same_rows(node, inputs[0], inputs[i]));
    node->shape = dim ? tt_flat(inputs[0]->shape, dim) : inputs[0]->shape;
    return TUTTI_OK;
}

static tt_instr call_into(const tt_site *site, tt_operand out) {
    tt_instr call = {TT_CALL, out, .call.op = definition_of(site->node)};
    for (size_t i = 0; i < site->node->n_inputs; i++)
        call.in[i] = site->in[i]->value;
    return call;
}

static tt_operand custom_forward(tt_emitter *e, tt_site *site) {
    return tt_emit(e, call_into(site, tt_new_temporary(e, site->axis, 1, site->node->shape.dim)));
}

static tt_operand custom_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand x = site->in[input]->value;
    if (x.axis == TT_FIXED && e->mode.reproducible)
        tt_refuse(e, site, "in a reproducible run, a custom op cannot have a fixed input");
    tt_instr call = call_into(site, tt_new_like(e, x, x.cols));
    call.a = site->value;
    call.b = site->gradient;
    call.call.input = input;
    return tt_emit(e, call);
}

static bool is_built_in(const char *name) {
    for (size_t i = 0; tt_op_at(i); i++)
        if (strcmp(tt_op_at(i)->name, name) == 0) return true;
    return strcmp(gradient.name, name) == 0;
}

tutti_status tt_op_register(const tutti_custom_op *definition) {
    if (is_built_in(definition->name))
        return TT_FAIL(TUTTI_ERR_USAGE, "'%s' is a built-in op; choose another name",
                       definition->name);
    size_t size = strlen(definition->name) + 1;
    custom_op *made = malloc(sizeof *made + size);
    if (!made) return TT_NO_MEMORY();
    made->definition = *definition;
    made->definition.name = memcpy(made->name, definition->name, size);
    made->op = (tt_op){made->name, definition->n_inputs, custom_shape, custom_forward,
                       definition->backward ? custom_backward : NULL};
    made->older = newest;
    while (!atomic_compare_exchange_weak(&newest, &made->older, made))
        continue;
    return TUTTI_OK;
}

const tt_op *tt_find_supplied_op(const char *name) {
    for (const custom_op *custom = newest; custom; custom = custom->older)
        if (strcmp(custom->name, name) == 0) return &custom->op;
    return strcmp(gradient.name, name) == 0 ? &gradient : NULL;
}
