#include "train/runner.h"

#include <stdlib.h>
#include <strings.h>

#include "base/spelling.h"

enum { ROW_GRAIN = 16 }; /* of the capacity, which keeps every temporary on a cache line */

static tutti_status check_column_size(const tt_column_info *column, const tt_node *input) {
    if (column->dim == input->shape.dim) return TUTTI_OK;
    return tt_error_at(column->dim_origin,
                       TT_FAIL(TUTTI_ERR_USAGE,
                               "stream '%s' has dimension %zu, but the network's input takes %zu",
                               column->name, column->dim, input->shape.dim));
}

tutti_status tt_find_column(tt_columns columns, const tt_node *input, size_t *column) {
    tt_suggestion suggestion = {.word = input->name};
    for (*column = 0; *column < columns.count; ++*column) {
        const tt_column_info *info = &columns.items[*column];
        if (strcasecmp(info->name, input->name) == 0) return check_column_size(info, input);
        tt_suggestion_offer(&suggestion, info->name);
    }
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "the network needs a stream named '%s', but the reader has none; the nearest "
                   "is '%s'",
                   input->name, suggestion.nearest ? suggestion.nearest : "");
}

static tutti_status compile(tt_runner *runner, tt_goal goal, tt_columns columns) {
    const tutti_graph *graph = runner->model->graph;
    bool *fed_classes = calloc(graph->nodes.count + 1, sizeof *fed_classes);
    if (!fed_classes) return TT_NO_MEMORY();
    for (size_t i = 0; i < columns.count; i++) {
        tutti_node node = tt_graph_find(graph, columns.items[i].name);
        if (node != TUTTI_NO_NODE) fed_classes[node] = columns.items[i].holds_classes;
    }
    tutti_status status =
        tt_compile(graph, &runner->model->layout, goal, fed_classes, &runner->program);
    free(fed_classes);
    return status;
}

static tutti_status connect_inputs(tt_runner *runner, tt_columns columns) {
    const tutti_graph *graph = runner->model->graph;
    for (tutti_node node = 0; node < tt_graph_size(graph); node++) {
        tt_feed feed = {.place = runner->program.inputs.items[node]};
        if (!feed.place.space) continue;
        TT_TRY(tt_find_column(columns, tt_graph_node(graph, node), &feed.column));
        feed.type = columns.items[feed.column].holds_classes ? TT_INT32 : TT_FLOAT;
        TT_TRY(TT_PUSH(&runner->feeds, feed));
    }
    return TUTTI_OK;
}

tutti_status tt_runner_open(tt_runner *runner, tutti_model *model, tt_goal goal,
                            tt_columns columns) {
    *runner = (tt_runner){.model = model};
    runner->frame.base[TT_VALUES] = model->values;
    runner->frame.element_size = tt_type_size(model->device->type);
    TT_TRY(compile(runner, goal, columns));
    TT_TRY(connect_inputs(runner, columns));
    return tt_device_alloc(model->device, runner->program.fixed_elements, "intermediate values",
                           &runner->frame.base[TT_WORK_FIXED]);
}

void tt_runner_close(tt_runner *runner) {
    if (!runner->model) return;
    tt_device_release(runner->model->device, runner->frame.base[TT_WORK_ROWS]);
    tt_device_release(runner->model->device, runner->frame.base[TT_WORK_FIXED]);
    tt_program_free(&runner->program);
    free(runner->feeds.items);
    free(runner->scores.items);
    *runner = (tt_runner){0};
}

static tutti_status reserve_rows(tt_runner *runner, size_t n_rows) {
    tt_frame *frame = &runner->frame;
    size_t capacity = tt_round_up(tt_max(n_rows, 1), ROW_GRAIN);
    if (capacity <= frame->row_capacity) return TUTTI_OK;
    tt_device *device = runner->model->device;
    tt_device_release(device, frame->base[TT_WORK_ROWS]);
    frame->row_capacity = 0;
    TT_TRY(tt_device_alloc(device, capacity * runner->program.row_elements,
                           "a minibatch; try a smaller one", &frame->base[TT_WORK_ROWS]));
    TT_TRY(TT_RESERVE(&runner->scores, capacity));
    TT_TRY(device->backend->reserve(device, capacity));
    frame->row_capacity = capacity;
    return TUTTI_OK;
}

tutti_status tt_runner_feed(tt_runner *runner, const tt_batch *batch) {
    TT_TRY(reserve_rows(runner, batch->n_rows));
    runner->frame.n_rows = batch->n_rows;
    runner->frame.slices = batch->slices;
    runner->frame.row_keys = batch->row_keys;
    runner->next_instr = 0;
    const tt_device *device = runner->model->device;
    for (size_t i = 0; i < runner->feeds.count && batch->n_rows > 0; i++) {
        const tt_feed *feed = &runner->feeds.items[i];
        device->backend->upload(device, tt_resolve(&runner->frame, feed->place),
                                batch->columns[feed->column], feed->type);
    }
    return TUTTI_OK;
}

void tt_runner_advance(tt_runner *runner, size_t n_instrs) {
    if (n_instrs <= runner->next_instr) return;
    tt_device *device = runner->model->device;
    device->backend->run(device, runner->program.instrs.items + runner->next_instr,
                         n_instrs - runner->next_instr, &runner->frame);
    runner->next_instr = n_instrs;
}

tutti_status tt_runner_run(tt_runner *runner, const tt_batch *batch) {
    TT_TRY(tt_runner_feed(runner, batch));
    tt_runner_advance(runner, runner->program.instrs.count);
    return TUTTI_OK;
}

void tt_runner_download(const tt_runner *runner, size_t output, void *to, tt_type type) {
    const tt_device *device = runner->model->device;
    tt_view view = tt_resolve(&runner->frame, runner->program.outputs.items[output]);
    device->backend->download(device, view, to, type);
}

static double add_rows(const void *values, tt_range rows) {
    double sum = 0;
    for (size_t row = rows.begin; row < rows.end; row++)
        sum += ((const double *)values)[row];
    return sum;
}

void tt_runner_totals(tt_runner *runner, double *totals) {
    const tt_frame *frame = &runner->frame;
    totals[0] = (double)frame->n_rows;
    for (size_t output = 0; output < runner->program.outputs.count; output++) {
        tt_runner_download(runner, output, runner->scores.items, TT_DOUBLE);
        totals[1 + output] =
            tt_slices_sum(frame->slices, frame->n_rows, add_rows, runner->scores.items);
    }
}
