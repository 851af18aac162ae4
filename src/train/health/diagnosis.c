#include "train/health/diagnosis.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"

enum { MOST_NAMES = 5, NAME_SIZE = 128 };

/* In the order of a step. Each has room for the number of a node or a tensor below it. */
typedef enum stage { INPUT, FORWARD, BACKWARD, UPDATE, UNKNOWN } stage;

typedef struct cause {
    stage stage;
    size_t index;
    const char *name;
} cause;

typedef struct inquiry {
    tutti_trainer *trainer;
    tt_batch batch;
    TT_ARRAY(tutti_node) outputs; /* the loss, then every node that it is computed from */
    tt_runner runner;
    tt_part part;
    TT_ARRAY(double) values;
    char names[MOST_NAMES][NAME_SIZE];
    size_t n_names;
    bool has_more;
} inquiry;

bool tt_tensor_is_finite(const tutti_model *model, const tt_tensor *tensor, void *buffer) {
    tt_device *device = model->device;
    return isfinite(device->backend->sum_of_squares(
        device, tt_device_at(device, buffer, tensor->offset), tensor->count));
}

static void mark_sources(const tutti_graph *graph, tutti_node number, bool *is_needed) {
    if (number == TUTTI_NO_NODE || is_needed[number]) return;
    const tt_node *node = tt_graph_node(graph, number);
    is_needed[number] = true;
    for (size_t i = 0; i < node->n_inputs && node->op->kind != TT_OP_STATISTIC; i++)
        mark_sources(graph, node->inputs[i], is_needed);
}

static tutti_status list_outputs(inquiry *q) {
    const tutti_graph *graph = q->trainer->model->graph;
    TT_TRY(TT_RESERVE(&q->outputs, graph->nodes.count + 1));
    bool *is_needed = calloc(graph->nodes.count + 1, sizeof *is_needed);
    if (!is_needed) return TT_NO_MEMORY();
    mark_sources(graph, q->trainer->scores[0], is_needed);
    q->outputs.items[q->outputs.count++] = q->trainer->scores[0];
    for (tutti_node node = 0; node < tt_graph_size(graph); node++)
        if (is_needed[node] && tt_graph_node(graph, node)->op->kind == TT_OP_COMPUTED)
            q->outputs.items[q->outputs.count++] = node;
    free(is_needed);
    return TUTTI_OK;
}

/* It has the step's dropout masks, but no state from earlier windows of truncated sequences. */
static tutti_status open_runner(inquiry *q) {
    tutti_trainer *t = q->trainer;
    TT_TRY(list_outputs(q));
    tt_mode mode = {.training = true, .truncated = t->mode.truncated};
    TT_TRY(tt_runner_open(&q->runner, t->model,
                          (tt_goal){q->outputs.items, q->outputs.count, mode, t->groups.frozen},
                          t->columns));
    q->runner.frame.base[TT_GRADIENTS] = t->gradients;
    q->runner.frame.seed = t->runner.frame.seed;
    q->runner.frame.dropout_rate = t->runner.frame.dropout_rate;
    return TUTTI_OK;
}

static bool column_is_finite(const tt_batch *batch, const tt_column_info *info, size_t column) {
    size_t count = tt_column_rows(batch, column) * tt_column_row_bytes(info) / sizeof(float);
    for (size_t i = 0; i < count && !info->holds_classes; i++)
        if (!isfinite(((const float *)batch->columns[column])[i])) return false;
    return true;
}

static bool output_is_finite(inquiry *q, size_t output) {
    tt_view view = tt_resolve(&q->runner.frame, tt_runner_output(&q->runner, output));
    size_t count = view.rows * view.cols;
    if (count == 0 || TT_RESERVE(&q->values, count) != TUTTI_OK) return true;
    tt_runner_download(&q->runner, output, q->values.items, TT_DOUBLE);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(q->values.items[i])) return false;
    return true;
}

static cause find_cause(inquiry *q, const tt_batch *batch) {
    const tutti_trainer *t = q->trainer;
    const tutti_model *model = t->model;
    for (size_t i = 0; i < t->columns.count; i++)
        if (!column_is_finite(batch, &t->columns.items[i], i))
            return (cause){INPUT, i, t->columns.items[i].name};
    if (tt_runner_run(&q->runner, batch) != TUTTI_OK) return (cause){UNKNOWN};
    for (size_t i = 1; i < q->outputs.count; i++)
        if (!output_is_finite(q, i))
            return (cause){FORWARD, i, tt_graph_node(model->graph, q->outputs.items[i])->name};
    for (size_t i = 0; i < model->layout.n_parameters; i++) {
        const tt_tensor *tensor = &model->layout.tensors.items[i];
        if (t->groups.members[i].group && !tt_tensor_is_finite(model, tensor, t->gradients))
            return (cause){BACKWARD, i, tensor->name};
    }
    return (cause){UNKNOWN};
}

static size_t count_samples(const tt_batch *batch) {
    return batch->starts ? batch->n_sequences : batch->n_rows;
}

/* Samples from the caller's arrays have only their place in this worker's share. */
static void add_name(inquiry *q, size_t sample) {
    const tt_batch *batch = &q->batch;
    tt_arena arena = {0};
    const char *known =
        batch->starts ? batch->sequences[sample].name : tt_row_utterance(batch, sample, &arena);
    char name[NAME_SIZE];
    if (known)
        snprintf(name, sizeof name, "%s", known);
    else
        snprintf(name, sizeof name, "#%zu", sample);
    tt_arena_free(&arena);
    for (size_t i = 0; i < q->n_names; i++)
        if (strcmp(q->names[i], name) == 0) return;
    q->has_more = q->n_names == MOST_NAMES;
    if (!q->has_more) memcpy(q->names[q->n_names++], name, sizeof name);
}

/* Halves part `index` of `count` down to the single samples that go wrong by themselves. */
static void find_culprits(inquiry *q, size_t index, size_t count) {
    const tt_batch *part = &q->part.batch;
    if (q->has_more || count > UINT32_MAX ||
        tt_part_take(&q->part, &q->batch, q->trainer->columns, index, count) != TUTTI_OK ||
        count_samples(part) == 0 || find_cause(q, part).stage == UNKNOWN)
        return;
    if (count_samples(part) == 1) {
        add_name(q, part->starts ? (size_t)(part->sequences - q->batch.sequences)
                                 : tt_share(q->batch.n_rows, index, count).begin);
        return;
    }
    find_culprits(q, 2 * index, 2 * count);
    find_culprits(q, 2 * index + 1, 2 * count);
}

static void word_cause(cause found, tt_text *text) {
    switch (found.stage) {
    case INPUT: tt_text_format(text, "the input '%s' is not finite", found.name); break;
    case FORWARD:
        tt_text_format(text, "the first node that is not finite is '%s'", found.name);
        break;
    case BACKWARD:
        tt_text_format(text, "the loss is finite, but the gradient of '%s' is not", found.name);
        break;
    case UPDATE: tt_text_format(text, "the update of '%s' is not finite", found.name); break;
    case UNKNOWN: tt_text_format(text, "the loss is not finite"); break;
    }
}

/* Where no sample is to blame by itself, it names those of the minibatch. */
static void word_samples(inquiry *q, tt_text *text) {
    bool are_culprits = q->n_names > 0;
    for (size_t i = 0; i < count_samples(&q->batch) && !are_culprits && !q->has_more; i++)
        add_name(q, i);
    if (q->n_names == 0) return;
    tt_text_format(text, ", %s %s%s", are_culprits ? "for" : "in a minibatch with",
                   *q->names[0] == '#' ? "sample" : "utterance", q->n_names > 1 ? "s" : "");
    for (size_t i = 0; i < q->n_names; i++)
        tt_text_format(text, "%s %s", i ? "," : "", q->names[i]);
    if (q->has_more) tt_text_format(text, " and more");
}

uint64_t tt_diagnose(tutti_trainer *trainer, const tt_batch *batch, const tt_tensor *refused,
                     tt_text *text) {
    inquiry q = {trainer, *batch};
    q.batch.slices = (tt_slices){0};
    cause found = {UNKNOWN};
    if (count_samples(batch) > 0 && open_runner(&q) == TUTTI_OK) found = find_cause(&q, &q.batch);
    /* The step has changed some weights since, which may have made its forward pass overflow. */
    if (refused && found.stage == FORWARD) found.stage = UNKNOWN;
    if (found.stage != UNKNOWN) find_culprits(&q, 0, 1);
    if (refused && found.stage == UNKNOWN) found = (cause){UPDATE, .name = refused->name};
    word_cause(found, text);
    word_samples(&q, text);
    tt_runner_close(&q.runner);
    tt_part_free(&q.part);
    free(q.outputs.items);
    free(q.values.items);
    return (uint64_t)found.stage << 32 | found.index;
}
