/* Times whole training steps on random data, as torch_peer.py does for PyTorch, and prints one JSON
 * line: bench_step [--reproducible] MODEL THREADS ROUNDS
 * Under mpiexec the workers share each minibatch. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "batches.h"
#include "train/trainer.h"
#include "tutti/tutti.h"

enum { WARMUP_STEPS = 3 };

typedef struct benchmark {
    const bench_model *model;
    size_t threads, rounds;
    bench_share share;
    tutti_job *job;
    tutti_graph *graph;
    tt_arena arena;
    tt_column_info columns[BENCH_COLUMNS];
} benchmark;

static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "bench_step: %s\n", tutti_last_error());
    exit(1);
}

static tt_batch make_batch(benchmark *b, bench_minibatch shape, uint32_t first_frame) {
    tt_batch batch;
    must(bench_batch(b->model, shape, first_frame, b->share, &b->arena, &batch));
    return batch;
}

static tutti_trainer *open_trainer(const benchmark *b, tutti_precision precision, double rate,
                                   const tt_batch *batch) {
    tutti_model *model = NULL;
    must(tutti_model_create(b->graph, &(tutti_model_options){precision, (int)b->threads}, &model));
    double momentum = 0.9;
    double size = (double)batch->n_global_rows, truncation = (double)b->model->round[0].longest;
    tutti_learner_options learner = {
        .rate = {&rate, 1}, .rate_unit = TUTTI_RATE_PER_MINIBATCH, .momentum = {&momentum, 1}};
    tutti_trainer_options options = {.learners = &learner,
                                     .n_learners = 1,
                                     .minibatch_size = {&size, 1},
                                     .truncation = {&truncation, b->model->data == BENCH_TRUNCATED},
                                     .reproducible = b->share.is_sliced};
    tutti_trainer *trainer = NULL;
    must(tutti_trainer_create(b->job, model, &options, &trainer));
    must(tt_trainer_bind(trainer, (tt_columns){b->columns, BENCH_COLUMNS}));
    must(tt_trainer_start_epoch(trainer));
    return trainer;
}

static void close_trainer(tutti_trainer *trainer) {
    tutti_model *model = trainer->model;
    tutti_trainer_destroy(trainer);
    tutti_model_destroy(model);
}

static double step(tutti_trainer *trainer, const tt_batch *batch) {
    must(tt_trainer_step(trainer, batch));
    return tt_score_mean(trainer->totals.scores[0]);
}

static double gain_of_one_step(const benchmark *b, tutti_precision precision,
                               const tt_batch *batch) {
    const double rate = 0.3; /* so that the gain stands far above the rounding of the loss */
    tutti_trainer *trainer = open_trainer(b, precision, rate, batch);
    double before = step(trainer, batch);
    double gain = before - step(trainer, batch);
    close_trainer(trainer);
    return gain;
}

/* A fast step counts only if it changes the loss by as much as the reference's does. */
static void check_against_reference(benchmark *b) {
    const bench_minibatch frames = {7}, sequences = {2, 12, 3};
    tt_batch batch = make_batch(b, b->model->data == BENCH_FRAMES ? frames : sequences, 0);
    double tuned = gain_of_one_step(b, TUTTI_PRECISION_FLOAT, &batch);
    double reference = gain_of_one_step(b, TUTTI_PRECISION_DOUBLE, &batch);
    if (fabs(tuned - reference) < 1e-3 * fabs(reference)) return;
    must(TT_FAIL(TUTTI_ERR_DIVERGED, "a step gains %g, but %g on the reference", tuned, reference));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_rounds(benchmark *b) {
    const bench_model *model = b->model;
    tt_batch round[BENCH_MOST_MINIBATCHES] = {0};
    size_t count = 0, frames = 0;
    for (; count < BENCH_MOST_MINIBATCHES && model->round[count].count > 0; count++) {
        size_t first_frame = model->data == BENCH_TRUNCATED ? model->round[count].longest : 0;
        round[count] = make_batch(b, model->round[count], (uint32_t)first_frame);
        frames += round[count].n_global_rows;
    }
    double *seconds = TT_ARENA_NEW(&b->arena, double, b->rounds), loss = 0;
    if (!seconds) exit(1);
    const double rate = 0.01; /* PyTorch's 0.001, at unit gain */
    tutti_trainer *trainer = open_trainer(b, TUTTI_PRECISION_FLOAT, rate, round);
    for (size_t steps = 0; steps < WARMUP_STEPS; steps += tt_max(1, count))
        for (size_t i = 0; i < count; i++)
            step(trainer, &round[i]);
    for (size_t r = 0; r < b->rounds; r++) {
        double start = tt_now();
        for (size_t i = 0; i < count; i++)
            loss = step(trainer, &round[i]);
        seconds[r] = tt_now() - start;
    }
    qsort(seconds, b->rounds, sizeof *seconds, ascending);
    double median = (seconds[(b->rounds - 1) / 2] + seconds[b->rounds / 2]) / 2;
    if (tt_job_leads(b->job))
        printf("{\"kernels\": \"%s\", \"samples\": %zu, \"samples_per_s\": %.1f, "
               "\"best_samples_per_s\": %.1f, \"loss\": %.4f}\n",
               trainer->model->device->kernels, frames, (double)frames / median,
               (double)frames / seconds[0], loss);
    close_trainer(trainer);
}

static size_t count_from(const char *argument) {
    size_t count = strtoul(argument, NULL, 10);
    if (count == 0) must(TT_FAIL(TUTTI_ERR_USAGE, "'%s' is not a positive number", argument));
    return count;
}

static const bench_model *model_named(const char *name) {
    for (size_t i = 0; bench_model_at(i); i++)
        if (strcmp(bench_model_at(i)->name, name) == 0) return bench_model_at(i);
    fprintf(stderr, "bench_step: there is no model '%s'; bench/models.c lists them\n", name);
    exit(1);
}

int main(int argc, char **argv) {
    bool reproducible = argc > 1 && strcmp(argv[1], "--reproducible") == 0;
    argv += reproducible;
    if (argc - reproducible != 4) must(TT_FAIL(TUTTI_ERR_USAGE, "give MODEL THREADS ROUNDS"));
    benchmark b = {model_named(argv[1]), count_from(argv[2]), count_from(argv[3])};
    b.columns[BENCH_FEATURES] = (tt_column_info){"features", b.model->features};
    b.columns[BENCH_LABELS] = (tt_column_info){
        "labels", b.model->classes, true, .has_own_length = b.model->data == BENCH_TRANSCRIBED};
    must(tutti_job_open(&b.job));
    const tutti_job_info *job = tutti_job_describe(b.job);
    b.share = (bench_share){(size_t)job->rank, (size_t)job->workers, reproducible};
    must(tutti_graph_create(&b.graph));
    must(bench_model_build(b.model, b.graph));
    check_against_reference(&b);
    time_rounds(&b);
    tutti_graph_destroy(b.graph);
    tt_arena_free(&b.arena);
    return tutti_job_close(b.job, TUTTI_OK) != TUTTI_OK;
}
