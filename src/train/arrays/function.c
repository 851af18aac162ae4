/* Planning a function. */
#include "train/arrays/function.h"

#include <stdlib.h>
#include <string.h>

#include "base/schedule.h"
#include "graph/op.h"
#include "store/variable.h"

static const tt_node *node_of(const tutti_function *f, tutti_node node) {
    return tt_graph_node(f->model->graph, node);
}

static tutti_status check_output(const tutti_function *f, tutti_output output) {
    TT_TRY(tt_graph_check_node(f->model->graph, output.node));
    const tt_node *node = node_of(f, output.node);
    if ((unsigned)output.reduction > TUTTI_GATHER)
        return tt_node_fails(node, "%d is no reduction", (int)output.reduction);
    bool is_gradient = node->op->kind == TT_OP_GRADIENT;
    if (node->shape.rows == 0 || output.reduction == TUTTI_MEAN ||
        (is_gradient && output.reduction == TUTTI_SUM))
        return TUTTI_OK;
    return tt_node_fails(node, is_gradient ? "a gradient is that of a mean or of a sum"
                                           : "it is a fixed value, so it has no rows to reduce");
}

static tutti_status check_update(const tutti_function *f, size_t index) {
    tutti_update update = f->options.updates[index];
    TT_TRY(tt_check_stored(f->model->graph, update.target));
    TT_TRY(tt_graph_check_node(f->model->graph, update.node));
    const tt_node *target = node_of(f, update.target), *value = node_of(f, update.node);
    if (target->shape.rows != value->shape.rows || target->shape.dim != value->shape.dim)
        return TT_FAIL(TUTTI_ERR_USAGE, "'%s' is %s, but its update '%s' is %s", target->name,
                       tt_shape_text(target->shape).text, value->name,
                       tt_shape_text(value->shape).text);
    for (size_t i = 0; i < index; i++)
        if (f->options.updates[i].target == update.target)
            return TT_FAIL(TUTTI_ERR_USAGE, "'%s' has two updates", target->name);
    return TUTTI_OK;
}

static tutti_status adopt_options(tutti_function *f) {
    tutti_function_options *o = &f->options;
    f->n_outlets = o->n_outputs + o->n_updates;
    if (f->n_outlets == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "a function needs an output or an update");
    TT_TRY(tt_check_range(o->dropout, "the dropout rate", 0, 1));
    f->outlets = TT_ARENA_NEW(&f->arena, tt_outlet, f->n_outlets);
    f->arrays = TT_ARENA_NEW(&f->arena, tutti_array, f->n_outlets);
    o->updates = tt_arena_copy(&f->arena, o->updates, o->n_updates, sizeof *o->updates);
    o->broadcast = tt_arena_copy(&f->arena, o->broadcast, o->n_broadcast, sizeof *o->broadcast);
    if (!f->outlets || !f->arrays || !o->updates || !o->broadcast) return TT_NO_MEMORY();
    for (size_t i = 0; i < o->n_outputs; i++)
        TT_TRY(check_output(f, f->outlets[i].output = o->outputs[i]));
    o->outputs = NULL;
    for (size_t i = 0; i < o->n_updates; i++) {
        TT_TRY(check_update(f, i));
        f->outlets[o->n_outputs + i].output.node = o->updates[i].node;
    }
    return TUTTI_OK;
}

static tutti_status add_sweep(tutti_function *f, tutti_node loss) {
    size_t n_nodes = f->model->graph->nodes.count;
    bool *frozen = TT_ARENA_NEW(&f->arena, bool, n_nodes);
    if (!frozen) return TT_NO_MEMORY();
    for (size_t i = 0; i < n_nodes; i++)
        frozen[i] = node_of(f, (tutti_node)i)->op->kind == TT_OP_PARAMETER;
    TT_TRY(TT_PUSH(&f->sweeps, (tt_sweep){.frozen = frozen}));
    return TT_PUSH(&f->sweeps.items[f->sweeps.count - 1].nodes, loss);
}

static tutti_status add_gradient(tutti_function *f, tutti_node node) {
    const tutti_node *inputs = node_of(f, node)->inputs;
    tt_gradient gradient = {node, tt_layout_find(&f->model->layout, inputs[TT_GRADIENT_BY])};
    while (gradient.sweep < f->sweeps.count &&
           f->sweeps.items[gradient.sweep].nodes.items[0] != inputs[TT_GRADIENT_OF])
        gradient.sweep++;
    if (gradient.sweep == f->sweeps.count) TT_TRY(add_sweep(f, inputs[TT_GRADIENT_OF]));
    f->sweeps.items[gradient.sweep].frozen[gradient.by->node] = false;
    gradient.values = TT_ARENA_NEW(&f->arena, double, gradient.by->count + 1);
    return gradient.values ? TT_PUSH(&f->gradients, gradient) : TT_NO_MEMORY();
}

static tutti_status plan_fixed_values(tutti_function *f, bool *needed) {
    for (tt_outlet *outlet = f->outlets; outlet < f->outlets + f->n_outlets; outlet++) {
        outlet->is_fixed = node_of(f, outlet->output.node)->shape.rows > 0;
        outlet->place = f->fixed_nodes.count;
        if (outlet->is_fixed) TT_TRY(TT_PUSH(&f->fixed_nodes, outlet->output.node));
    }
    tt_inputs fixed = {f->fixed_nodes.items, f->fixed_nodes.count};
    TT_TRY(tt_graph_mark_needed(f->model->graph, fixed, needed));
    for (tutti_node i = 0; i < tt_graph_size(f->model->graph); i++)
        if (needed[i] && node_of(f, i)->op->kind == TT_OP_GRADIENT) TT_TRY(add_gradient(f, i));
    return tt_runner_open(&f->last, f->model,
                          (tt_goal){fixed.items, fixed.count, {.is_fed_gradients = true}},
                          (tt_columns){0});
}

static tutti_status plan_values_per_sample(tutti_function *f) {
    for (tt_outlet *outlet = f->outlets; outlet < f->outlets + f->n_outlets; outlet++) {
        if (outlet->is_fixed) continue;
        if (f->sweeps.count == 0) TT_TRY(TT_PUSH(&f->sweeps, (tt_sweep){0}));
        outlet->place = f->sweeps.items[0].nodes.count;
        TT_TRY(TT_PUSH(&f->sweeps.items[0].nodes, outlet->output.node));
        outlet->reduced =
            TT_ARENA_NEW(&f->arena, double, node_of(f, outlet->output.node)->shape.dim + 1);
        if (!outlet->reduced) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

static tutti_status open_intake(tutti_function *f, bool *needed) {
    const tutti_graph *graph = f->model->graph;
    for (const tt_sweep *s = f->sweeps.items; s < f->sweeps.items + f->sweeps.count; s++)
        TT_TRY(tt_graph_mark_needed(graph, (tt_inputs){s->nodes.items, s->nodes.count}, needed));
    tutti_node *nodes = TT_ARENA_NEW(&f->arena, tutti_node, graph->nodes.count);
    if (!nodes) return TT_NO_MEMORY();
    size_t count = 0;
    for (tutti_node i = 0; i < tt_graph_size(graph); i++) {
        if (!needed[i]) continue;
        nodes[count++] = i;
        f->has_batch_norm |=
            f->gradients.count > 0 && strcmp(node_of(f, i)->op->name, "batch_norm") == 0;
    }
    return tt_intake_open(&f->intake, graph, (tt_inputs){nodes, count});
}

static tutti_status mark_broadcast(tutti_function *f, tutti_node number) {
    TT_TRY(tt_graph_check_node(f->model->graph, number));
    const tt_node *node = node_of(f, number);
    if (node->op->kind != TT_OP_INPUT && !tt_is_stored(node))
        return tt_node_fails(node, "only an input or a parameter can be broadcast");
    for (size_t i = 0; i < f->intake.count; i++)
        f->intake.inlets[i].is_broadcast |= f->intake.inlets[i].input == node;
    return TUTTI_OK;
}

tutti_status tt_function_compile(tutti_function *f) {
    for (tt_sweep *s = f->sweeps.items; s < f->sweeps.items + f->sweeps.count; s++) {
        tt_mode mode = {.training = s->frozen != NULL, .in_unison = true};
        TT_TRY(tt_adaptive_fit(&s->program, f->model,
                               (tt_goal){s->nodes.items, s->nodes.count, mode, s->frozen},
                               &f->intake));
    }
    return TUTTI_OK;
}

static tutti_status plan(tutti_function *f) {
    TT_TRY(adopt_options(f));
    bool *needed = TT_ARENA_NEW(&f->arena, bool, f->model->graph->nodes.count);
    if (!needed) return TT_NO_MEMORY();
    TT_TRY(plan_fixed_values(f, needed));
    TT_TRY(plan_values_per_sample(f));
    TT_TRY(open_intake(f, needed));
    for (size_t i = 0; i < f->options.n_broadcast; i++)
        TT_TRY(mark_broadcast(f, f->options.broadcast[i]));
    if (f->gradients.count > 0)
        TT_TRY(tt_device_alloc(f->model->device, f->model->layout.parameter_elements,
                               "the gradients", &f->gradient_buffer));
    else if (f->options.dropout > 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "only a function with a gradient applies dropout");
    return tt_function_compile(f);
}

tutti_status tt_function_create(tutti_job *job, tutti_model *model,
                                const tutti_function_options *options, tutti_function **function) {
    tutti_function *f = calloc(1, sizeof *f);
    if (!f) return TT_NO_MEMORY();
    f->job = job;
    f->options = *options;
    tt_model_hold(f->model = model);
    tutti_status status = plan(f);
    if (status == TUTTI_OK)
        *function = f;
    else
        tt_function_destroy(f);
    return status;
}

void tt_function_destroy(tutti_function *f) {
    if (!f) return;
    for (size_t i = 0; f->outlets && i < f->n_outlets; i++)
        tt_result_free(&f->outlets[i].result);
    for (size_t i = 0; i < f->sweeps.count; i++) {
        free(f->sweeps.items[i].nodes.items);
        tt_runner_close(&f->sweeps.items[i].program.runner);
    }
    free(f->sweeps.items);
    free(f->gradients.items);
    free(f->fixed_nodes.items);
    free(f->staged.items);
    tt_runner_close(&f->last);
    tt_intake_close(&f->intake);
    tt_device_release(f->model->device, f->gradient_buffer);
    tt_arena_free(&f->arena);
    tt_model_destroy(f->model);
    free(f);
}
