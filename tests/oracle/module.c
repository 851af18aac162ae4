/* Lets the tests in this folder run a graph on minibatches of their own, through ctypes. They build
 * the graph and the model with the public API. Values cross as doubles. */
#include <math.h>
#include <stdlib.h>

#include "graph/op.h"
#include "train/program/runner.h"

enum { MOST_STREAMS = 32, MOST_PIECES = 64 };

typedef struct session {
    tutti_model *model;
    tt_column_info streams[MOST_STREAMS];
    size_t n_streams;
    tt_runner runner;
    void *gradients;
} session;

/* An utterance, or the part of one in a window. */
typedef struct piece {
    uint32_t utterance, first_frame, slot;
} piece;

TUTTI_API const char *oracle_op_name(size_t index);
TUTTI_API session *oracle_open(tutti_model *model);
TUTTI_API void oracle_close(session *s);
/* Borrows the name. */
TUTTI_API tutti_status oracle_add_stream(session *s, const char *name, size_t dim,
                                         bool holds_classes, size_t n_nonzeros);
TUTTI_API tutti_status oracle_compile(session *s, const tutti_node *outputs, size_t n_outputs,
                                      bool training, bool truncated, double dropout_rate);
/* `rows` and `starts` have an entry for each stream. */
TUTTI_API tutti_status oracle_run(session *s, const piece *pieces, size_t n_pieces, size_t n_slots,
                                  const void *const *rows, const uint32_t *const *starts);
TUTTI_API size_t oracle_output_size(const session *s, size_t output);
TUTTI_API void oracle_output(const session *s, size_t output, double *values);
/* The sum and the weight of the first output, if all outputs are scores. */
TUTTI_API void oracle_score(session *s, double *sum_and_weight);
TUTTI_API void oracle_set(session *s, tutti_node node, const double *values);
TUTTI_API void oracle_get(const session *s, tutti_node node, bool gradient, double *values);

const char *oracle_op_name(size_t index) {
    return tt_op_at(index) ? tt_op_at(index)->name : NULL;
}

session *oracle_open(tutti_model *model) {
    session *s = calloc(1, sizeof *s);
    if (s) s->model = model;
    return s;
}

void oracle_close(session *s) {
    tt_runner_close(&s->runner);
    tt_device_release(s->model->device, s->gradients);
    tt_model_destroy(s->model);
    free(s);
}

tutti_status oracle_add_stream(session *s, const char *name, size_t dim, bool holds_classes,
                               size_t n_nonzeros) {
    if (s->n_streams == MOST_STREAMS) return TT_FAIL(TUTTI_ERR_USAGE, "too many streams");
    s->streams[s->n_streams++] =
        (tt_column_info){name, dim, holds_classes, .n_nonzeros = n_nonzeros};
    return TUTTI_OK;
}

tutti_status oracle_compile(session *s, const tutti_node *outputs, size_t n_outputs, bool training,
                            bool truncated, double dropout_rate) {
    tt_goal goal = {outputs, n_outputs, {.training = training, .truncated = truncated}};
    TT_TRY(tt_runner_open(&s->runner, s->model, goal, (tt_columns){s->streams, s->n_streams}));
    TT_TRY(tt_device_alloc(s->model->device, s->model->layout.parameter_elements, "gradients",
                           &s->gradients));
    s->runner.frame.base[TT_GRADIENTS] = s->gradients;
    s->runner.frame.dropout_rate = dropout_rate;
    return TUTTI_OK;
}

/* So that a gradient that is not written cannot pass for 0. */
static void spoil_gradients(const session *s) {
    tt_device *device = s->model->device;
    device->backend->blend(
        device, &(tt_blend){s->model->layout.parameter_elements, s->gradients, NAN, s->gradients});
}

tutti_status oracle_run(session *s, const piece *pieces, size_t n_pieces, size_t n_slots,
                        const void *const *rows, const uint32_t *const *starts) {
    tt_sequence sequences[MOST_PIECES];
    if (n_pieces > MOST_PIECES) return TT_FAIL(TUTTI_ERR_USAGE, "too many sequences");
    for (size_t i = 0; i < n_pieces; i++)
        sequences[i] = (tt_sequence){"a test", .key = pieces[i].utterance,
                                     .first_frame = pieces[i].first_frame, .slot = pieces[i].slot};
    spoil_gradients(s);
    return tt_runner_run(&s->runner, &(tt_batch){.n_rows = starts[0][n_pieces],
                                                 .n_global_rows = starts[0][n_pieces],
                                                 .columns = rows,
                                                 .starts = starts,
                                                 .sequences = sequences,
                                                 .n_sequences = n_pieces,
                                                 .n_slots = n_slots});
}

size_t oracle_output_size(const session *s, size_t output) {
    tt_view view = tt_resolve(&s->runner.frame, tt_runner_output(&s->runner, output));
    return view.rows * view.cols;
}

void oracle_output(const session *s, size_t output, double *values) {
    tt_runner_download(&s->runner, output, values, TT_DOUBLE);
}

void oracle_score(session *s, double *sum_and_weight) {
    tt_totals totals = {0};
    tt_runner_add_scores(&s->runner, &totals);
    sum_and_weight[0] = totals.scores[0].sum;
    sum_and_weight[1] = totals.scores[0].weight;
}

static tt_view stored(const session *s, tutti_node node, void *buffer) {
    const tt_tensor *tensor = tt_layout_find(&s->model->layout, node);
    return tt_device_span(s->model->device, buffer, tensor->offset, tensor->count);
}

void oracle_set(session *s, tutti_node node, const double *values) {
    const tt_device *device = s->model->device;
    device->backend->upload(device, stored(s, node, s->model->values), values, TT_DOUBLE);
}

void oracle_get(const session *s, tutti_node node, bool gradient, double *values) {
    const tt_device *device = s->model->device;
    device->backend->download(device, stored(s, node, gradient ? s->gradients : s->model->values),
                              values, TT_DOUBLE);
}
