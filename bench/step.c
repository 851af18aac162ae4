/* Times whole training steps on random data, as torch_peer.py does for PyTorch, and prints one JSON
 * line: bench_step [--reproducible] [--bf16 | --tf32] [--gpu] MODEL THREADS ROUNDS [SEQUENCES
 * LENGTH] The last two replace the model's own minibatches. Under mpiexec the workers share each
 * minibatch.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/builtin.h"
#include "tutti/tutti.h"

enum { WARMUP_STEPS = 3 };

typedef struct benchmark {
    size_t threads, rounds;
    tutti_precision precision;
    tutti_device device;
    tt_builtin builtin;
} benchmark;

static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "bench_step: %s\n", tutti_last_error());
    exit(1);
}

static tutti_trainer *open_trainer(const benchmark *b, tutti_precision precision, double rate,
                                   const tt_batch *batch) {
    tutti_trainer *trainer = NULL;
    tutti_model_options options = {precision, (int)b->threads};
    if (precision != TUTTI_PRECISION_DOUBLE) options.device = b->device;
    must(tt_builtin_start(&b->builtin, options, rate, batch, &trainer));
    return trainer;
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
    tt_builtin_stop(trainer);
    return gain;
}

/* A fast step counts only if it changes the loss by as much as the reference's does. */
static void check_against_reference(benchmark *b) {
    const tt_bench_minibatch frames = {7}, sequences = {2, 12, 3};
    const tt_bench_model *model = b->builtin.model;
    tt_batch batch;
    must(tt_bench_batch(model, model->data == TT_BENCH_FRAMES ? frames : sequences, 0,
                        b->builtin.share, &b->builtin.arena, &batch));
    double tuned = gain_of_one_step(b, b->precision, &batch);
    double reference = gain_of_one_step(b, TUTTI_PRECISION_DOUBLE, &batch);
    double tolerance = b->precision == TUTTI_PRECISION_FLOAT ? 1e-3 : 0.05;
    if (fabs(tuned - reference) < tolerance * fabs(reference)) return;
    must(TT_FAIL(TUTTI_ERR_DIVERGED, "a step gains %g, but %g on the reference", tuned, reference));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_rounds(benchmark *b) {
    const tt_batch *round = b->builtin.round;
    size_t count = b->builtin.n_batches, frames = 0;
    for (size_t i = 0; i < count; i++)
        frames += round[i].n_global_rows;
    double *seconds = TT_ARENA_NEW(&b->builtin.arena, double, b->rounds), loss = 0;
    if (!seconds) exit(1);
    tutti_trainer *trainer = open_trainer(b, b->precision, TT_BUILTIN_RATE, round);
    for (size_t steps = 0; steps < WARMUP_STEPS; steps += tt_max(1, count))
        for (size_t i = 0; i < count; i++)
            step(trainer, &round[i]);
    must(tt_device_finish(trainer->model->device));
    for (size_t r = 0; r < b->rounds; r++) {
        double start = tt_now();
        for (size_t i = 0; i < count; i++)
            loss = step(trainer, &round[i]);
        if (r + 1 == b->rounds) must(tt_device_finish(trainer->model->device));
        seconds[r] = tt_now() - start;
    }
    double total = 0;
    for (size_t r = 0; r < b->rounds; r++)
        total += seconds[r];
    qsort(seconds, b->rounds, sizeof *seconds, ascending);
    double median = (seconds[(b->rounds - 1) / 2] + seconds[b->rounds / 2]) / 2;
    if (tt_job_leads(b->builtin.job))
        printf("{\"kernels\": \"%s\", \"samples\": %zu, \"samples_per_s\": %.1f, "
               "\"mean_samples_per_s\": %.1f, \"best_samples_per_s\": %.1f, \"loss\": %.4f}\n",
               trainer->model->kernels, frames, (double)frames / median,
               (double)(frames * b->rounds) / total, (double)frames / seconds[0], loss);
    tt_builtin_stop(trainer);
}

static size_t count_from(const char *argument) {
    size_t count = strtoul(argument, NULL, 10);
    if (count == 0) must(TT_FAIL(TUTTI_ERR_USAGE, "'%s' is not a positive number", argument));
    return count;
}

static void use_minibatch(tt_builtin *builtin, size_t count, size_t length) {
    builtin->n_batches = 1;
    must(tt_bench_batch(builtin->model, (tt_bench_minibatch){count, length, length}, 0,
                        builtin->share, &builtin->arena, builtin->round));
}

static bool take_flag(char ***argv, const char *flag) {
    bool is_next = (*argv)[1] && strcmp((*argv)[1], flag) == 0;
    *argv += is_next;
    return is_next;
}

int main(int argc, char **argv) {
    bool reproducible = take_flag(&argv, "--reproducible"), bf16 = take_flag(&argv, "--bf16");
    bool tf32 = take_flag(&argv, "--tf32"), gpu = take_flag(&argv, "--gpu");
    argc -= reproducible + bf16 + tf32 + gpu;
    if (argc != 4 && argc != 6)
        must(TT_FAIL(TUTTI_ERR_USAGE, "give MODEL THREADS ROUNDS [SEQUENCES LENGTH]"));
    benchmark b = {count_from(argv[2]), count_from(argv[3]),
                   bf16   ? TUTTI_PRECISION_BF16
                   : tf32 ? TUTTI_PRECISION_TF32
                          : TUTTI_PRECISION_FLOAT};
    tutti_job *job = NULL;
    must(tutti_job_open(&job));
    must(tutti_device_choose(job, &(tutti_device_options){gpu ? "gpu" : "cpu"}, &b.device));
    const tutti_job_info *info = tutti_job_describe(job);
    tt_bench_share share = {(size_t)info->rank, (size_t)info->workers, reproducible};
    must(tt_builtin_open(&b.builtin, argv[1], job, share));
    if (argc == 6) use_minibatch(&b.builtin, count_from(argv[4]), count_from(argv[5]));
    check_against_reference(&b);
    time_rounds(&b);
    tt_builtin_close(&b.builtin);
    return tutti_job_close(job, TUTTI_OK) != TUTTI_OK;
}
