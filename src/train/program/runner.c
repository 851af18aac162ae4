#include "train/program/runner.h"

#include <stdlib.h>

#include "train/program/call.h"

enum { ROW_GRAIN = 16 }; /* of a capacity, which keeps every temporary on a cache line */

static tutti_status compile(tt_runner *runner, tt_goal goal, tt_columns columns) {
    const tutti_graph *graph = runner->model->graph;
    size_t *sparse_cols = calloc(graph->nodes.count + 1, sizeof *sparse_cols);
    if (!sparse_cols) return TT_NO_MEMORY();
    for (size_t i = 0; i < columns.count; i++) {
        const tt_column_info *c = &columns.items[i];
        tutti_node node = tt_graph_find(graph, c->name);
        if (node != TUTTI_NO_NODE) sparse_cols[node] = c->holds_classes ? 1 : 2 * c->n_nonzeros;
    }
    tutti_status status =
        tt_compile(graph, &runner->model->layout, goal, sparse_cols, &runner->program);
    free(sparse_cols);
    return status;
}

/* A model takes on the front ends and tokens that it is trained with, and is then given no others.
 */
static tutti_status agree_on_input(tutti_model *model, bool trains, const char *input,
                                   const tt_column_info *column) {
    if (column->tokens.n_names)
        return trains ? tt_token_lists_add(&model->token_lists, input, column->tokens)
                      : tt_token_lists_check(&model->token_lists, input, column->tokens);
    if (!column->holds_features) return TUTTI_OK;
    tt_input_front_end used = {
        input,        column->front_end,      column->context_left, column->context_right,
        column->cmvn, column->has_cmvn_stats, column->policies};
    return trains ? tt_front_ends_add(&model->front_ends, used)
                  : tt_front_ends_check(&model->front_ends, used);
}

static tutti_status agree_on_inputs(const tt_runner *runner, tt_goal goal, tt_columns columns) {
    for (size_t i = 0; i < runner->feeds.all.count; i++) {
        const tt_feed *feed = &runner->feeds.all.items[i];
        const tt_column_info *column = &columns.items[feed->column];
        TT_TRY(tt_error_at(column->dim_origin, agree_on_input(runner->model, goal.mode.training,
                                                              feed->input->name, column)));
    }
    return TUTTI_OK;
}

tutti_status tt_runner_open(tt_runner *runner, tutti_model *model, tt_goal goal,
                            tt_columns columns) {
    *runner = (tt_runner){.model = model};
    runner->frame.base[TT_VALUES] = model->values;
    runner->frame.element_size = tt_type_size(model->device->type);
    runner->frame.bf16_factors = model->bf16_factors;
    runner->frame.tf32_factors = model->tf32_factors;
    TT_TRY(compile(runner, goal, columns));
    TT_TRY(tt_feeds_connect(&runner->feeds, model->graph, &runner->program, columns));
    TT_TRY(agree_on_inputs(runner, goal, columns));
    for (tt_axis axis = TT_TIME; axis < runner->program.n_axes; axis++)
        if (tt_feed_along(&runner->feeds, axis))
            runner->axes.columns[axis] = tt_feed_along(&runner->feeds, axis)->column;
    return TUTTI_OK;
}

void tt_runner_doubt_features(const tt_runner *runner, tt_columns columns, tt_notifier notifier) {
    for (size_t i = 0; i < runner->feeds.all.count; i++) {
        const tt_feed *feed = &runner->feeds.all.items[i];
        const tt_column_info *column = &columns.items[feed->column];
        if (column->holds_features)
            tt_front_ends_doubt(&runner->model->front_ends, feed->input->name, column->cmvn,
                                notifier);
    }
}

void tt_runner_close(tt_runner *runner) {
    if (!runner->model) return;
    for (tt_axis axis = 0; axis < TT_MAX_AXES; axis++)
        tt_device_release(runner->model->device, runner->frame.axes[axis].work);
    tt_program_free(&runner->program);
    tt_feeds_free(&runner->feeds);
    tt_axes_free(&runner->axes);
    free(runner->staged.items);
    *runner = (tt_runner){0};
}

/* Batches of sequences vary in size, so once one has outgrown the memory, it grows with a margin.
 * The slots are the same throughout a plan, so no carried state is lost here. */
static tutti_status reserve_rows(tt_runner *runner, tt_axis axis) {
    tt_rows *rows = &runner->frame.axes[axis];
    if (rows->work && rows->count <= rows->capacity) return TUTTI_OK;
    size_t wanted = tt_max(1, rows->count + (rows->capacity > ROW_GRAIN ? rows->count / 8 : 0));
    size_t capacity = axis == TT_FIXED ? 1 : tt_round_up(wanted, ROW_GRAIN);
    tt_device_release(runner->model->device, rows->work);
    rows->work = NULL;
    TT_TRY(TT_RESERVE(&runner->staged, capacity));
    TT_TRY(tt_device_alloc(
        runner->model->device, capacity * runner->program.work[axis],
        axis == TT_FIXED ? "intermediate values" : "a minibatch; try a smaller one", &rows->work));
    rows->capacity = capacity;
    return TUTTI_OK;
}

tutti_status tt_runner_reserve_slots(tt_runner *runner, size_t n_slots) {
    runner->frame.axes[TT_SLOTS].count = tt_max(1, n_slots);
    return reserve_rows(runner, TT_SLOTS);
}

tutti_status tt_runner_feed(tt_runner *runner, const tt_batch *batch) {
    tt_device *device = runner->model->device;
    const tt_program *program = &runner->program;
    TT_TRY(tt_feeds_check(&runner->feeds, batch));
    TT_TRY(tt_axes_lay_out(&runner->axes, program, batch, &runner->frame));
    for (tt_axis axis = 0; axis < program->n_axes; axis++)
        TT_TRY(reserve_rows(runner, axis));
    TT_TRY(device->backend->reserve(device, program->instrs.items, program->instrs.count,
                                    &runner->frame));
    runner->next_instr = 0;
    for (size_t i = 0; i < runner->feeds.all.count; i++) {
        const tt_feed *feed = &runner->feeds.all.items[i];
        tt_view place = tt_resolve(&runner->frame, feed->place);
        if (place.rows == 0) continue;
        const void *rows = batch->columns[feed->column];
        if (feed->frame_values && batch->starts && device->backend->upload_stacked)
            device->backend->upload_stacked(device, place, rows, feed->frame_values);
        else
            device->backend->upload(device, place, rows, feed->holds_classes ? TT_INT32 : TT_FLOAT);
    }
    return TUTTI_OK;
}

static void run_on_device(tt_runner *runner, const tt_instr *instrs, size_t count) {
    runner->model->device->backend->run(runner->model->device, instrs, count, &runner->frame);
}

/* In the device's own precision, so that the workers' sum continues the tree of slices. */
static tutti_status agree(tt_runner *runner, const tt_instr *instr) {
    if (!runner->comm || tt_comm_info(runner->comm)->workers == 1) {
        run_on_device(runner, &(tt_instr){TT_MAP, instr->out, instr->a}, 1);
        return TUTTI_OK;
    }
    const tt_device *device = runner->model->device;
    tt_view own = tt_resolve(&runner->frame, instr->a);
    TT_TRY(TT_RESERVE(&runner->staged, own.rows * own.cols));
    device->backend->download(device, own, runner->staged.items, device->type);
    TT_TRY(tt_device_status(device));
    tt_ticket ticket = 0;
    TT_TRY(tt_comm_start_sum(runner->comm, TT_FOR_GRADIENTS, runner->staged.items,
                             own.rows * own.cols,
                             device->type == TT_DOUBLE ? TT_COMM_DOUBLE : TT_COMM_FLOAT, &ticket));
    TT_TRY(tt_comm_wait(runner->comm, ticket));
    device->backend->upload(device, tt_resolve(&runner->frame, instr->out), runner->staged.items,
                            device->type);
    return TUTTI_OK;
}

/* Adding 0 turns a -0 into 0, as the other workers' zeros would. */
static void lead(tt_runner *runner, const tt_instr *instr) {
    bool leads = !runner->comm || tt_comm_info(runner->comm)->rank == 0;
    tt_instr copy = {TT_MAP, instr->out, leads ? instr->a : TT_NOTHING, .n_steps = 1,
                     .steps = {{TT_SHIFT}}};
    run_on_device(runner, &copy, 1);
}

/* Runs an instruction of the host's, or else as many of the device's as follow before `end`.
 * Moves `*next` past them. */
static tutti_status run_some(tt_runner *runner, const tt_instr **next, const tt_instr *end) {
    const tt_instr *first = (*next)++;
    if (first->opcode == TT_AGREE) return agree(runner, first);
    if (first->opcode == TT_CALL) return tt_run_call(runner, first);
    if (first->opcode == TT_LEAD) {
        lead(runner, first);
        return TUTTI_OK;
    }
    while (*next < end && (*next)->opcode < TT_DEVICE_OPCODES)
        ++*next;
    run_on_device(runner, first, (size_t)(*next - first));
    return TUTTI_OK;
}

static tutti_status run_scan(tt_runner *runner, const tt_instr **next) {
    const tt_instr *scan = *next, *end = scan;
    while (end->opcode != TT_END_SCAN)
        end++;
    for (size_t step = 0; tt_axes_step(&runner->axes, scan, step, &runner->frame); step++)
        for (const tt_instr *body = scan + 1; body < end;)
            TT_TRY(run_some(runner, &body, end));
    *next = end + 1;
    return TUTTI_OK;
}

tutti_status tt_runner_advance(tt_runner *runner, size_t n_instrs) {
    const tt_instr *all = runner->program.instrs.items;
    while (runner->next_instr < n_instrs) {
        const tt_instr *next = all + runner->next_instr;
        TT_TRY(next->opcode == TT_SCAN ? run_scan(runner, &next)
                                       : run_some(runner, &next, all + n_instrs));
        runner->next_instr = (size_t)(next - all);
    }
    return TUTTI_OK;
}

tutti_status tt_runner_run(tt_runner *runner, const tt_batch *batch) {
    TT_TRY(tt_runner_feed(runner, batch));
    TT_TRY(tt_runner_advance(runner, runner->program.instrs.count));
    return tt_device_finish(runner->model->device);
}

void tt_runner_download(const tt_runner *runner, size_t output, void *to, tt_type type) {
    const tt_device *device = runner->model->device;
    device->backend->download(device, tt_resolve(&runner->frame, tt_runner_output(runner, output)),
                              to, type);
}

static double add_rows(const void *values, tt_range rows) {
    double sum = 0;
    for (size_t row = rows.begin; row < rows.end; row++)
        sum += ((const double *)values)[row];
    return sum;
}

static double sum_of(tt_runner *runner, tt_operand column) {
    const tt_device *device = runner->model->device;
    device->backend->download(device, tt_resolve(&runner->frame, column), runner->staged.items,
                              TT_DOUBLE);
    return tt_slices_sum(tt_cuts_of(&runner->frame, column), add_rows, runner->staged.items);
}

void tt_runner_add_scores(tt_runner *runner, tt_totals *totals) {
    for (size_t i = 0; 2 * i < runner->program.outputs.count; i++) {
        tt_operand weights = runner->program.outputs.items[2 * i + 1];
        totals->scores[i].sum += sum_of(runner, tt_runner_output(runner, i));
        totals->scores[i].weight +=
            weights.space ? sum_of(runner, weights) : (double)tt_runner_rows(runner, i)->count;
    }
}
