/* Times whole training steps of a sigmoid network on random data, as torch_peer.py does for
 * PyTorch, and prints one JSON line: bench_step [--reproducible] THREADS STEPS MINIBATCH SIZE...
 * Under mpiexec the workers share the minibatch. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "train/trainer.h"
#include "tutti/tutti.h"

enum { WARMUP_STEPS = 3, CHECKED_ROWS = 7, MAX_SIZES = 32 };

typedef struct benchmark {
    size_t threads, steps, minibatch;
    size_t sizes[MAX_SIZES], n_sizes;
    bool reproducible;
    tutti_job *job;
    tutti_graph *graph;
    tt_arena arena;
    const float *features;
    const int32_t *labels;
    tt_column_info columns[2];
} benchmark;

static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "bench_step: %s\n", tutti_last_error());
    exit(1);
}

static void build_graph(benchmark *b) {
    tutti_node pair[2], score = 0;
    must(tutti_graph_create(&b->graph));
    must(tutti_graph_input(b->graph, "features", b->sizes[0], &pair[0]));
    must(tutti_graph_input(b->graph, "labels", b->sizes[b->n_sizes - 1], &pair[1]));
    for (size_t i = 1; i < b->n_sizes; i++) {
        tutti_dense_options layer = {b->sizes[i],
                                     i + 1 < b->n_sizes ? "sigmoid" : NULL,
                                     {TUTTI_INIT_UNIFORM, 1 / sqrt((double)b->sizes[i - 1])}};
        must(tutti_layer_dense(b->graph, pair[0], &layer, &pair[0]));
    }
    must(tutti_graph_apply(b->graph, "cross_entropy_with_softmax", NULL, pair, 2, &score));
    must(tutti_graph_mark(b->graph, score, TUTTI_ROLE_LOSS));
    must(tutti_graph_apply(b->graph, "classification_error", NULL, pair, 2, &score));
    must(tutti_graph_mark(b->graph, score, TUTTI_ROLE_METRIC));
}

static void make_data(benchmark *b) {
    size_t rows = tt_max(b->minibatch, CHECKED_ROWS);
    float *features = TT_ARENA_NEW(&b->arena, float, rows * b->sizes[0]);
    int32_t *labels = TT_ARENA_NEW(&b->arena, int32_t, rows);
    if (!features || !labels) exit(1);
    for (size_t i = 0; i < rows * b->sizes[0]; i++)
        features[i] = (float)tt_random_normal(1, i);
    for (size_t i = 0; i < rows; i++)
        labels[i] = (int32_t)(tt_random(2, i) % b->sizes[b->n_sizes - 1]);
    b->features = features;
    b->labels = labels;
    b->columns[0] = (tt_column_info){"features", b->sizes[0]};
    b->columns[1] = (tt_column_info){"labels", b->sizes[b->n_sizes - 1], true};
}

static tutti_trainer *open_trainer(const benchmark *b, tutti_precision precision, size_t rows) {
    tutti_model *model = NULL;
    must(tutti_model_create(b->graph, &(tutti_model_options){precision, (int)b->threads}, &model));
    double rate = 0.01, momentum = 0.9, size = (double)rows; /* PyTorch's 0.001, at unit gain */
    tutti_learner_options learner = {
        .rate = {&rate, 1}, .rate_unit = TUTTI_RATE_PER_MINIBATCH, .momentum = {&momentum, 1}};
    tutti_trainer_options options = {.learners = &learner,
                                     .n_learners = 1,
                                     .minibatch_size = {&size, 1},
                                     .reproducible = b->reproducible};
    tutti_trainer *trainer = NULL;
    must(tutti_trainer_create(b->job, model, &options, &trainer));
    must(tt_trainer_bind(trainer, (tt_columns){b->columns, 2}));
    must(tt_trainer_start_epoch(trainer));
    return trainer;
}

static void close_trainer(tutti_trainer *trainer) {
    tutti_model *model = trainer->model;
    tutti_trainer_destroy(trainer);
    tutti_model_destroy(model);
}

static double step(const benchmark *b, tutti_trainer *trainer, size_t rows) {
    const tutti_job_info *job = tutti_job_describe(b->job);
    size_t worker = (size_t)job->rank, workers = (size_t)job->workers;
    tt_slices slices =
        tt_slices_share(rows, b->reproducible ? tt_slice_count(rows) : 0, worker, workers);
    tt_range mine = b->reproducible ? tt_slices_rows(slices) : tt_share(rows, worker, workers);
    const void *columns[] = {b->features + mine.begin * b->sizes[0], b->labels + mine.begin};
    must(tt_trainer_step(trainer,
                         &(tt_batch){mine.end - mine.begin, rows, columns, .slices = slices}));
    return tt_score_mean(trainer->totals.scores[0]);
}

static double gain_of_one_step(const benchmark *b, tutti_precision precision) {
    tutti_trainer *trainer = open_trainer(b, precision, CHECKED_ROWS);
    double before = step(b, trainer, CHECKED_ROWS);
    double gain = before - step(b, trainer, CHECKED_ROWS);
    close_trainer(trainer);
    return gain;
}

/* A fast step counts only if it lowers the loss by as much as the reference's does. */
static void check_against_reference(const benchmark *b) {
    double tuned = gain_of_one_step(b, TUTTI_PRECISION_FLOAT);
    double reference = gain_of_one_step(b, TUTTI_PRECISION_DOUBLE);
    if (fabs(tuned - reference) < 1e-3 * reference) return;
    must(TT_FAIL(TUTTI_ERR_DIVERGED, "a step gains %g, but %g on the reference", tuned, reference));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_steps(benchmark *b) {
    double *seconds = TT_ARENA_NEW(&b->arena, double, b->steps), loss = 0;
    if (!seconds) exit(1);
    tutti_trainer *trainer = open_trainer(b, TUTTI_PRECISION_FLOAT, b->minibatch);
    for (size_t i = 0; i < WARMUP_STEPS; i++)
        step(b, trainer, b->minibatch);
    for (size_t i = 0; i < b->steps; i++) {
        double start = tt_now();
        loss = step(b, trainer, b->minibatch);
        seconds[i] = tt_now() - start;
    }
    qsort(seconds, b->steps, sizeof *seconds, ascending);
    double median = (seconds[(b->steps - 1) / 2] + seconds[b->steps / 2]) / 2;
    if (tt_job_leads(b->job))
        printf("{\"kernels\": \"%s\", \"samples_per_s\": %.1f, \"best_samples_per_s\": %.1f, "
               "\"loss\": %.4f}\n",
               trainer->model->device->kernels, (double)b->minibatch / median,
               (double)b->minibatch / seconds[0], loss);
    close_trainer(trainer);
}

static size_t count_from(const char *argument) {
    size_t count = strtoul(argument, NULL, 10);
    if (count == 0) must(TT_FAIL(TUTTI_ERR_USAGE, "'%s' is not a positive number", argument));
    return count;
}

int main(int argc, char **argv) {
    bool reproducible = argc > 1 && strcmp(argv[1], "--reproducible") == 0;
    argc -= reproducible;
    argv += reproducible;
    if (argc < 6 || argc > 4 + MAX_SIZES)
        must(TT_FAIL(TUTTI_ERR_USAGE, "give THREADS STEPS MINIBATCH SIZE SIZE..."));
    benchmark b = {count_from(argv[1]), count_from(argv[2]), count_from(argv[3])};
    for (int i = 4; i < argc; i++)
        b.sizes[b.n_sizes++] = count_from(argv[i]);
    b.reproducible = reproducible;
    must(tutti_job_open(&b.job));
    build_graph(&b);
    make_data(&b);
    check_against_reference(&b);
    time_steps(&b);
    tutti_graph_destroy(b.graph);
    tt_arena_free(&b.arena);
    return tutti_job_close(b.job, TUTTI_OK) != TUTTI_OK;
}
