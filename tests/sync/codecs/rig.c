#include "rig.h"

#include <stdio.h>
#include <string.h>

static void make_model(rig *r, const tt_shape *shapes, tutti_model_options options) {
    tutti_graph *graph = NULL;
    tutti_node nodes[MOST_TENSORS] = {0}, foreign = 0;
    OK(tutti_graph_create(&graph));
    for (const tt_shape *shape = shapes; shape->dim; shape++) {
        OK(tutti_graph_parameter(graph, NULL, shape->rows, shape->dim, (tutti_init){0},
                                 &nodes[r->n_tensors++]));
        OK(tutti_graph_parameter(graph, NULL, 1, 1, (tutti_init){0}, &foreign));
        r->n_values += shape->rows * shape->dim;
    }
    OK(tt_model_create(graph, &options, &r->model));
    tutti_graph_destroy(graph);
    for (size_t i = 0; i < r->n_tensors; i++) /* the layout has the last node first */
        r->tensors[i] = *tt_layout_find(&r->model->layout, nodes[r->n_tensors - 1 - i]);
}

static tt_array foreign_gradient(const rig *r, size_t tensor) {
    const tt_tensor *foreign = tt_layout_find(&r->model->layout, r->tensors[tensor].node + 1);
    return tt_model_array(r->model, foreign, r->gradients);
}

tutti_status rig_open(rig *r, const tt_shape *shapes, tutti_model_options model,
                      tutti_gradient_options options) {
    *r = (rig){0};
    make_model(r, shapes, model);
    OK(tt_device_alloc(r->model->device, r->model->layout.elements, "a test", &r->gradients));
    for (size_t i = 0; i < r->n_tensors; i++) {
        tt_array foreign = foreign_gradient(r, i);
        tt_array_set(&foreign, &(double){rank + 1}, TT_DOUBLE);
    }
    tt_sync_scope scope = {comm,         r->model,  r->gradients,        r->tensors,
                           r->n_tensors, "learner", .bridge = &r->bridge};
    r->bridge = (tt_bridge){comm, r->model->device};
    return tt_sync_open(&(tutti_sync_options){.gradients = options}, scope, &r->states, &r->sync);
}

void rig_close(rig *r) {
    tt_sync_close(r->sync);
    tt_state_free(&r->states.shared);
    tt_state_free(&r->states.own);
    tt_device_release(r->model->device, r->gradients);
    tt_model_destroy(r->model);
}

void read_array(const tt_array *array, double *values) {
    tt_view all = {array->data, 1, array->rows * array->cols};
    array->device->backend->download(array->device, all, values, TT_DOUBLE);
}

static void read_gradients(const rig *r, double *values) {
    for (size_t i = 0; i < r->n_tensors; values += r->tensors[i++].count) {
        tt_array gradient = tt_model_array(r->model, &r->tensors[i], r->gradients);
        tt_array foreign = foreign_gradient(r, i);
        double mark = 0;
        read_array(&gradient, values);
        read_array(&foreign, &mark);
        CHECK(mark == rank + 1);
    }
}

double rig_step(rig *r, double *values, double n_samples) {
    const double *next = values;
    for (size_t i = 0; i < r->n_tensors; next += r->tensors[i++].count) {
        tt_array gradient = tt_model_array(r->model, &r->tensors[i], r->gradients);
        tt_array_set(&gradient, next, TT_DOUBLE);
        OK(TT_SYNC_CALL(gradient_ready, r->sync, i));
    }
    tt_amount covered = {n_samples, n_samples};
    OK(TT_SYNC_CALL(finish_gradients, r->sync, (tt_step_counts){{1, 1}, covered}, &covered));
    for (size_t i = 0; i < r->n_tensors; i++)
        OK(TT_SYNC_CALL(await_gradient, r->sync, i));
    read_gradients(r, values);
    return covered.samples;
}

double rig_drain(rig *r, double *values) {
    tt_amount covered = {0};
    OK(TT_SYNC_CALL(drain_gradients, r->sync, &covered));
    read_gradients(r, values);
    return covered.samples;
}

const tt_array *rig_state(const rig *r, const char *prefix, const char *name) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s/%s", prefix, name);
    const tt_state *states[] = {&r->states.own, &r->states.shared};
    for (size_t i = 0; i < TT_COUNT(states); i++)
        for (size_t j = 0; j < states[i]->arrays.count; j++)
            if (strcmp(states[i]->arrays.items[j].name, whole) == 0)
                return &states[i]->arrays.items[j];
    return NULL;
}
