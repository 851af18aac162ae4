/* Calling a function. Sums over rows, slices and workers are kept in doubles. */
#include <string.h>

#include "base/random.h"
#include "graph/op.h"
#include "store/variable.h"
#include "train/arrays/function.h"
#include "train/arrays/loop.h"
#include "train/arrays/sharing.h"
#include "train/evaluate.h"

static size_t dim_of(const tutti_function *f, const tt_outlet *outlet) {
    return tt_graph_node(f->model->graph, outlet->output.node)->shape.dim;
}

static tutti_status stage(tutti_function *f, tt_view view) {
    f->staged.count = view.rows * view.cols;
    TT_TRY(TT_RESERVE(&f->staged, f->staged.count));
    f->model->device->backend->download(f->model->device, view, f->staged.items, TT_DOUBLE);
    return tt_device_status(f->model->device);
}

static tutti_status add_weight(tutti_function *f, const tt_runner *runner, size_t output,
                               double *weight) {
    tt_operand weights = runner->program.outputs.items[2 * output + 1];
    if (!weights.space) *weight += (double)tt_runner_rows(runner, output)->count;
    TT_TRY(stage(f, tt_resolve(&runner->frame, weights)));
    for (size_t i = 0; i < f->staged.count; i++)
        *weight += f->staged.items[i];
    return TUTTI_OK;
}

static tutti_status add_rows(tutti_function *f, tt_outlet *outlet, const tt_runner *runner) {
    tutti_reduction reduction = outlet->output.reduction;
    if (reduction == TUTTI_GATHER) return tt_result_append(&outlet->result, runner, outlet->place);
    size_t dim = dim_of(f, outlet);
    TT_TRY(stage(f, tt_resolve(&runner->frame, tt_runner_output(runner, outlet->place))));
    for (size_t first = 0; first < f->staged.count; first += dim)
        for (size_t i = 0; i < dim; i++)
            outlet->reduced[i] =
                tt_reduce(reduction, outlet->reduced[i], f->staged.items[first + i]);
    return add_weight(f, runner, outlet->place, &outlet->reduced[dim]);
}

static tutti_status add_gradient(tutti_function *f, tt_gradient *gradient,
                                 const tt_runner *runner) {
    const tt_tensor *by = gradient->by;
    TT_TRY(stage(f, tt_device_span(f->model->device, f->gradient_buffer, by->offset, by->count)));
    for (size_t i = 0; i < by->count; i++)
        gradient->values[i] += f->staged.items[i];
    return add_weight(f, runner, 0, &gradient->values[by->count]);
}

static tutti_status sweep(tutti_function *f, size_t index) {
    tt_runner *runner = &f->sweeps.items[index].program.runner;
    runner->comm = f->job->comm;
    runner->frame.base[TT_GRADIENTS] = f->gradient_buffer;
    runner->frame.dropout_rate = f->options.dropout;
    runner->frame.seed = f->options.seed;
    TT_TRY(tt_runner_run(runner, &f->intake.part));
    for (size_t i = 0; i < f->n_outlets && index == 0; i++)
        if (!f->outlets[i].is_fixed) TT_TRY(add_rows(f, &f->outlets[i], runner));
    for (size_t i = 0; i < f->gradients.count; i++)
        if (f->gradients.items[i].sweep == index)
            TT_TRY(add_gradient(f, &f->gradients.items[i], runner));
    return TUTTI_OK;
}

static void start_afresh(tutti_function *f) {
    for (tt_outlet *outlet = f->outlets; outlet < f->outlets + f->n_outlets; outlet++) {
        tt_result_clear(&outlet->result);
        for (size_t i = 0, dim = dim_of(f, outlet); outlet->reduced && i <= dim; i++)
            outlet->reduced[i] = i < dim ? tt_reduction_start(outlet->output.reduction) : 0;
    }
    for (size_t i = 0; i < f->gradients.count; i++) {
        const tt_gradient *g = &f->gradients.items[i];
        memset(g->values, 0, (g->by->count + 1) * sizeof *g->values);
    }
}

static tutti_status sweep_share(tutti_function *f, size_t n_slices) {
    tt_intake *intake = &f->intake;
    tt_portion portion = tt_portion_of(f->job, intake, tt_scramble(++f->n_calls));
    tt_range share = tt_intake_cut(intake, tt_intake_all(intake), portion.index, portion.count);
    portion.count = tt_max(1, tt_min(n_slices, share.end - share.begin));
    start_afresh(f);
    for (portion.index = 0; portion.index < portion.count; portion.index++) {
        TT_TRY(tt_intake_take(intake, share, portion));
        for (size_t i = 0; i < f->sweeps.count; i++)
            TT_TRY(sweep(f, i));
    }
    return TUTTI_OK;
}

static tutti_status set_result(tutti_function *f, tt_result *result, const double *values,
                               size_t count) {
    tt_type type = f->model->device->type;
    result->rows.count = count * tt_type_size(type);
    TT_TRY(TT_RESERVE(&result->rows, result->rows.count));
    tt_convert(result->rows.items, type, values, TT_DOUBLE, count);
    return TUTTI_OK;
}

static tutti_status reduce_outlet(tutti_function *f, tt_outlet *outlet) {
    tt_comm *comm = f->job->comm;
    tutti_reduction reduction = outlet->output.reduction;
    if (reduction == TUTTI_GATHER) {
        TT_TRY(tt_comm_concatenate(comm, TT_FOR_FUNCTION, &outlet->result.rows));
        return tt_comm_concatenate(comm, TT_FOR_FUNCTION, &outlet->result.lengths);
    }
    size_t dim = dim_of(f, outlet);
    bool is_mean = reduction == TUTTI_MEAN;
    TT_TRY(tt_comm_all_reduce(comm, TT_FOR_FUNCTION, outlet->reduced, dim + is_mean, TUTTI_FLOAT64,
                              is_mean ? TUTTI_SUM : reduction));
    for (size_t i = 0; i < dim && is_mean; i++)
        outlet->reduced[i] /= outlet->reduced[dim];
    return set_result(f, &outlet->result, outlet->reduced, dim);
}

/* Without any weight, the gradient of a mean is taken to be 0. */
static tutti_status feed_gradient(tutti_function *f, const tt_gradient *gradient) {
    size_t count = gradient->by->count;
    double *values = gradient->values;
    if (tt_setting_of(tt_graph_node(f->model->graph, gradient->node), TT_GRADIENT_IS_LOCAL) == 0)
        TT_TRY(tt_comm_sum(f->job->comm, TT_FOR_FUNCTION, values, count + 1));
    for (tt_outlet *outlet = f->outlets; outlet < f->outlets + f->n_outlets; outlet++)
        if (outlet->output.node == gradient->node && outlet->output.reduction == TUTTI_SUM)
            TT_TRY(set_result(f, &outlet->result, values, count));
    for (size_t i = 0; i < count; i++)
        values[i] = values[count] > 0 ? values[i] / values[count] : 0;
    tt_view place = tt_resolve(&f->last.frame, f->last.program.inputs.items[gradient->node]);
    f->model->device->backend->upload(f->model->device, place, values, TT_DOUBLE);
    return TUTTI_OK;
}

static tutti_status compute_fixed_values(tutti_function *f) {
    TT_TRY(tt_runner_feed(&f->last, &(tt_batch){0}));
    for (size_t i = 0; i < f->gradients.count; i++)
        TT_TRY(feed_gradient(f, &f->gradients.items[i]));
    TT_TRY(tt_runner_advance(&f->last, f->last.program.instrs.count));
    for (tt_outlet *outlet = f->outlets; outlet < f->outlets + f->n_outlets; outlet++)
        if (outlet->is_fixed && outlet->output.reduction == TUTTI_MEAN)
            TT_TRY(tt_result_append(&outlet->result, &f->last, outlet->place));
    return TUTTI_OK;
}

static tutti_status store(tutti_function *f, tutti_node target, const tutti_array *array) {
    tt_values values = {(void *)array->data, array->n_rows * array->dim,
                        array->type == TUTTI_FLOAT64 ? TT_DOUBLE : TT_FLOAT};
    return tt_model_set(f->model, target, values);
}

static tutti_status compute(tutti_function *f, size_t n_slices) {
    TT_TRY(sweep_share(f, n_slices));
    if (f->has_batch_norm) tt_model_publish(f->model);
    for (size_t i = 0; i < f->n_outlets; i++)
        if (!f->outlets[i].is_fixed) TT_TRY(reduce_outlet(f, &f->outlets[i]));
    TT_TRY(compute_fixed_values(f));
    for (size_t i = 0; i < f->n_outlets; i++)
        f->arrays[i] = tt_result_array(&f->outlets[i].result, f->model, f->outlets[i].output.node);
    for (size_t i = 0; i < f->options.n_updates; i++)
        TT_TRY(store(f, f->options.updates[i].target, &f->arrays[f->options.n_outputs + i]));
    return TUTTI_OK;
}

static tutti_status take_broadcast(tutti_function *f, const tutti_batch *batch, tutti_node number) {
    const tt_node *node = tt_graph_node(f->model->graph, number);
    const tutti_array *array = NULL;
    if (!tt_is_stored(node)) return TUTTI_OK;
    TT_TRY(tt_find_array(batch, node->name, &array));
    if (!array)
        return TT_FAIL(TUTTI_ERR_USAGE, "the batch has no array for '%s' (%s), which is broadcast",
                       node->name, tt_shape_text(node->shape).text);
    bool is_whole = tt_type_is_whole(array->type);
    if (array->n_rows != node->shape.rows || array->dim != node->shape.dim || is_whole)
        return TT_FAIL(TUTTI_ERR_USAGE, "the input '%s' is %s, but its array is %zu x %zu%s",
                       node->name, tt_shape_text(node->shape).text, array->n_rows, array->dim,
                       is_whole ? " integers; give real numbers" : "");
    return store(f, number, array);
}

static tutti_status call(tutti_function *f, const tutti_batch *batch, size_t n_slices) {
    if (f->has_batch_norm && n_slices > 1)
        return TT_FAIL(TUTTI_ERR_USAGE, "batch normalisation needs a worker's whole share at once, "
                                        "so its gradient cannot be computed in slices");
    TT_TRY(tt_intake_check(&f->intake, batch));
    TT_TRY(tt_function_compile(f));
    TT_TRY(tt_loops_wait(f->job));
    for (size_t i = 0; i < f->options.n_broadcast; i++)
        TT_TRY(take_broadcast(f, batch, f->options.broadcast[i]));
    tt_model_refresh(f->model);
    if (f->intake.needs_statistics) TT_TRY(tt_check_statistics(f->model));
    TT_ACTIVITY(f->job, "in a function");
    TT_TRY(tt_compare_batches(f->job, &f->intake, TT_FOR_FUNCTION, "a function's call"));
    return tt_job_share_failure(f->job, compute(f, n_slices));
}

tutti_status tt_function_call(tutti_function *f, const tutti_batch *batch, size_t n_slices,
                              const tutti_array **results) {
    TT_TRY(tt_claim(&f->is_busy, "function"));
    tutti_status status = call(f, batch, n_slices);
    *results = status == TUTTI_OK ? f->arrays : NULL;
    f->is_busy = false;
    return status;
}
