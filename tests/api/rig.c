#include "rig.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "train/job.h"

const tutti_batch *make_rows(data *d, size_t first, size_t n_rows) {
    for (size_t row = 0; row < n_rows; row++) {
        float *x = d->x + row * DIM;
        for (size_t i = 0; i < DIM; i++)
            x[i] = (float)tt_random_normal(first + row, i);
        d->y[row] = x[0] > x[1] && x[0] > x[2] ? 0 : x[1] > x[2] ? 1 : 2;
    }
    d->arrays[0] = (tutti_array){"x", d->x, n_rows, DIM, TUTTI_FLOAT32};
    d->arrays[1] = (tutti_array){"y", d->y, n_rows, 1, TUTTI_INT32};
    d->batch = (tutti_batch){d->arrays, 2};
    return &d->batch;
}

const tutti_batch *make_sequences(data *d, uint64_t seed, size_t n_sequences) {
    size_t n_rows = 0;
    for (size_t i = 0; i < n_sequences; i++)
        n_rows += d->lengths[i] = 1 + tt_random(seed, i) % 9;
    make_rows(d, seed * MOST_ROWS, n_rows);
    for (size_t i = 0; i < 2; i++) {
        d->arrays[i].lengths = d->lengths;
        d->arrays[i].n_sequences = n_sequences;
    }
    return &d->batch;
}

tutti_node add_op(tutti_graph *graph, const char *op, const tutti_node *inputs, size_t n_inputs) {
    return add_op_with(graph, op, inputs, n_inputs, NULL, 0);
}

tutti_node add_op_with(tutti_graph *graph, const char *op, const tutti_node *inputs,
                       size_t n_inputs, const char *setting, double value) {
    tutti_node node = 0;
    OK(tutti_graph_apply_with(graph, op, NULL, inputs, n_inputs,
                              &(tutti_setting){setting, 1, {value}}, setting != NULL, &node));
    return node;
}

tutti_graph *start_graph(void) {
    tutti_graph *graph = NULL;
    OK(tutti_graph_create(&graph));
    OK(tutti_graph_input(graph, "x", DIM, &(tutti_node){0}));
    return graph;
}

void add_head(tutti_graph *graph, tutti_node hidden) {
    tutti_node z = add_op(graph, "dropout", NODES(hidden)), y = 0, loss = 0, errors = 0;
    OK(tutti_layer_dense(graph, z, &(tutti_dense_options){CLASSES, .names = {"W", "b", .sum = "z"}},
                         &z));
    OK(tutti_graph_input(graph, "y", CLASSES, &y));
    OK(tutti_graph_apply(graph, "cross_entropy_with_softmax", "loss", NODES(z, y), &loss));
    OK(tutti_graph_apply(graph, "classification_error", "errors", NODES(z, y), &errors));
    OK(tutti_graph_mark(graph, z, TUTTI_ROLE_OUTPUT));
    OK(tutti_graph_mark(graph, loss, TUTTI_ROLE_LOSS));
    OK(tutti_graph_mark(graph, errors, TUTTI_ROLE_METRIC));
}

tutti_graph *make_graph(bool is_recurrent) {
    tutti_graph *graph = start_graph();
    tutti_node hidden = 0;
    OK(is_recurrent
           ? tutti_layer_lstm(graph, 0, &(tutti_lstm_options){"lstm", 8}, &hidden)
           : tutti_layer_dense(graph, 0, &(tutti_dense_options){8, "tanh", .names = {"W0", "b0"}},
                               &hidden));
    add_head(graph, hidden);
    return graph;
}

tutti_model *make_model(tutti_graph *graph, tutti_precision precision) {
    tutti_model *model = NULL;
    OK(tutti_model_create(graph, &(tutti_model_options){precision}, &model));
    tutti_graph_destroy(graph);
    return model;
}

tutti_node find(const tutti_model *model, const char *name) {
    return tutti_graph_find(tutti_model_graph(model), name);
}

tutti_learner_options sgd(tutti_sync_method method) {
    static const double rate = 0.01, momentum = 0.5, steps = 4;
    return (tutti_learner_options){.sync = {method,
                                            .block_size = {&steps, method != TUTTI_SYNC_GRADIENTS},
                                            .block_unit = TUTTI_BLOCK_STEPS},
                                   .rate = {&rate, 1},
                                   .momentum = {&momentum, 1},
                                   .momentum_unit = TUTTI_MOMENTUM_PER_STEP};
}

tutti_trainer *make_trainer(tutti_job *job, tutti_model *model, tutti_trainer_options options) {
    tutti_learner_options learner = sgd(TUTTI_SYNC_GRADIENTS);
    if (!options.learners) options.learners = &learner;
    if (!options.n_learners) options.n_learners = 1;
    tutti_trainer *trainer = NULL;
    OK(tutti_trainer_create(job, model, &options, &trainer));
    return trainer;
}

tutti_job *open_around(tt_comm *existing) {
    tutti_job *job = allocate(sizeof *job);
    job->comm = existing;
    return job;
}

tutti_job *open_alone(void) {
    tt_comm *own = NULL;
    OK(tt_comm_open_alone(&own));
    return open_around(own);
}

uint64_t hash_of(const tutti_model *model) {
    tutti_model_info info;
    OK(tutti_model_describe(model, &info));
    return info.params_hash;
}

double distance(tutti_model *a, tutti_model *b) {
    const tutti_graph *graph = tutti_model_graph(a);
    double largest = 0, these[1024], those[1024];
    for (tutti_node node = 0; (size_t)node < tutti_graph_size(graph); node++) {
        tutti_node_info info = tutti_graph_describe(graph, node);
        if (!info.is_stored) continue;
        CHECK(info.rows * info.dim <= TT_COUNT(these));
        OK(tutti_model_get(a, node, these, info.rows * info.dim, TUTTI_FLOAT64));
        OK(tutti_model_get(b, find(b, info.name), those, info.rows * info.dim, TUTTI_FLOAT64));
        for (size_t i = 0; i < info.rows * info.dim; i++)
            if (!(fabs(these[i] - those[i]) <= largest)) largest = fabs(these[i] - those[i]);
    }
    return largest;
}

double value_at(const tutti_array *array, size_t index) {
    CHECK(index < array->n_rows * array->dim);
    return array->type == TUTTI_FLOAT64 ? ((const double *)array->data)[index]
                                        : ((const float *)array->data)[index];
}

bool last_error_has(const char *part) {
    return strstr(tutti_last_error(), part) != NULL;
}
