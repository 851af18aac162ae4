#include "rig.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "support/network.h"
#include "support/ranks.h"

enum { INPUTS = 5, CLASSES = 3 };

static tutti_model *make_model(void) {
    tutti_graph *graph = NULL;
    tutti_node z = 0, labels = 0, score = 0;
    tutti_dense_options layer = {INPUTS, .init = {TUTTI_INIT_UNIFORM, 0.5}};
    OK(tutti_graph_create(&graph));
    OK(tutti_graph_input(graph, "x", INPUTS, &z));
    OK(tutti_graph_input(graph, "labels", CLASSES, &labels));
    OK(tutti_layer_dense(graph, z, &layer, &z));
    OK(TT_APPLY(graph, "dropout", NULL, &z, z));
    layer.outputs = CLASSES;
    OK(tutti_layer_dense(graph, z, &layer, &z));
    OK(TT_APPLY(graph, "cross_entropy_with_softmax", NULL, &score, z, labels));
    OK(tutti_graph_mark(graph, score, TUTTI_ROLE_LOSS));
    OK(TT_APPLY(graph, "classification_error", NULL, &score, z, labels));
    OK(tutti_graph_mark(graph, score, TUTTI_ROLE_METRIC));
    tutti_model *model = NULL;
    OK(tutti_model_create(graph, NULL, &model));
    tutti_graph_destroy(graph);
    return model;
}

static void keep_note(const tutti_event *event, void *notes) {
    if (event->message) tt_text_format(notes, "%s\n", event->message);
}

tutti_status rig_open(rig *r, tutti_trainer_options options) {
    static const tt_column_info columns[] = {{"x", INPUTS}, {"labels", CLASSES, true}};
    static const double size = RIG_ROWS;
    *r = (rig){.job.comm = comm, .model = make_model()};
    OK(tutti_job_listen(&r->job, keep_note, &r->notes));
    options.minibatch_size = (tutti_schedule){&size, 1};
    TT_TRY(tutti_trainer_create(&r->job, r->model, &options, &r->trainer));
    return tt_trainer_bind(r->trainer, (tt_columns){columns, TT_COUNT(columns)});
}

void rig_close(rig *r) {
    tutti_trainer_destroy(r->trainer);
    tutti_model_destroy(r->model);
    tt_text_free(&r->notes);
    free(r->job.listeners.items);
}

/* The class is the largest of the first three inputs. */
void rig_step(rig *r, tt_range samples, summary *sum) {
    float x[RIG_MOST_ROWS][INPUTS];
    int32_t labels[RIG_MOST_ROWS] = {0};
    uint64_t keys[RIG_MOST_ROWS];
    size_t n_rows = samples.end - samples.begin;
    for (size_t row = 0; row < n_rows; row++) {
        keys[row] = tt_random(7, samples.begin + row);
        for (int i = 0; i < INPUTS; i++) {
            x[row][i] = (float)tt_random_normal(keys[row], (uint64_t)i);
            if (i < CLASSES && x[row][i] > x[row][labels[row]]) labels[row] = i;
        }
    }
    OK(tt_trainer_step(r->trainer, &(tt_batch){n_rows, 0, (const void *[]){x, labels}, keys}));
    const tt_totals *totals = &r->trainer->totals;
    if (sum)
        *sum = (summary){sum->samples + totals->samples, sum->loss + totals->scores[0].sum,
                         sum->errors + totals->scores[1].sum};
}

void rig_step_shared(rig *r, size_t index, summary *sum) {
    tt_range mine = tt_trainer_is_warming(r->trainer)
                        ? (tt_range){0, RIG_ROWS}
                        : tt_share(RIG_ROWS, (size_t)rank, (size_t)workers);
    rig_step(r, (tt_range){index * RIG_ROWS + mine.begin, index * RIG_ROWS + mine.end}, sum);
}

double rig_distance(const rig *a, const rig *b) {
    const float *left = a->model->values, *right = b->model->values;
    double largest = 0;
    for (size_t i = 0; i < a->model->layout.parameter_elements; i++)
        largest = fmax(largest, fabsf(left[i] - right[i]));
    return largest;
}

bool is_same_on_all_workers(rig *r, const void *bytes, size_t size) {
    int other = 0;
    OK(tt_job_find_dissenter(&r->job, bytes, size, &other));
    return other == 0;
}
