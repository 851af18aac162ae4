/* What the programs around the manual's fragments share. */
#include <stdio.h>
#include <stdlib.h>
#include <tutti/tutti.h>

#define EXPECT(truth) expect(truth, #truth)
#define OK(call) EXPECT((call) == TUTTI_OK)

static inline void expect(bool truth, const char *text) {
    if (truth) return;
    fprintf(stderr, "not so: %s (%s)\n", text, tutti_last_error());
    exit(1);
}

static inline tutti_job *new_job(void) {
    tutti_job *job = NULL;
    OK(tutti_job_open(&job));
    return job;
}

static inline tutti_graph *new_graph(void) {
    tutti_graph *graph = NULL;
    OK(tutti_graph_create(&graph));
    return graph;
}

/* Adds a dense layer to `x`, and trains it against `y` by the op `loss`. */
static inline tutti_trainer *new_trainer(tutti_job *job, tutti_graph *graph, tutti_node x,
                                         size_t dim, const char *loss, tutti_node y) {
    tutti_model *model = NULL;
    tutti_trainer *trainer = NULL;
    tutti_learner_options sgd = {.rate = {&(double){0.001}, 1}};
    tutti_trainer_options options = {"loss", .learners = &sgd, .n_learners = 1};
    OK(tutti_layer_dense(graph, x, &(tutti_dense_options){dim}, &x));
    OK(tutti_graph_apply(graph, loss, "loss", (tutti_node[]){x, y}, 2, &x));
    OK(tutti_model_create(graph, NULL, &model));
    OK(tutti_trainer_create(job, model, &options, &trainer));
    return trainer;
}
