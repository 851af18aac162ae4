#include "bench/probe.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"

enum { WARMUP_STEPS = 2, FEWEST_ROUNDS = 3, MOST_ROUNDS = 200 };
static const double MEASURING_S = 1;

static tutti_status gradient_ready(tt_sync *sync, size_t tensor) {
    tt_stopwatch *watch = (tt_stopwatch *)sync;
    if (watch->times->ready) watch->times->ready[tensor] += tt_now() - watch->start;
    return TUTTI_OK;
}

static tutti_status finish_gradients(tt_sync *sync, tt_step_counts counts, tt_amount *covered) {
    tt_stopwatch *watch = (tt_stopwatch *)sync;
    watch->times->backward_end += tt_now() - watch->start;
    *covered = counts.local;
    return TUTTI_OK;
}

static const tt_sync_method stopwatch_method = {.gradient_ready = gradient_ready,
                                                .finish_gradients = finish_gradients};

void tt_bench_plug(tutti_trainer *trainer, tt_stopwatch *stopwatch) {
    tt_group *group = trainer->groups.items;
    *stopwatch = (tt_stopwatch){{&stopwatch_method, group->sync->scope}, group->sync};
    group->sync = &stopwatch->base;
    trainer->options.warm_epochs = 0;
}

void tt_bench_unplug(tutti_trainer *trainer) {
    tt_group *group = trainer->groups.items;
    group->sync = ((tt_stopwatch *)group->sync)->replaced;
}

tutti_status tt_bench_run_round(const tt_bench_subject *subject, tt_step_times *times) {
    tt_stopwatch *watch = (tt_stopwatch *)subject->trainer->groups.items->sync;
    watch->times = times;
    for (size_t i = 0; i < subject->round; i++) {
        const tt_batch *batch = NULL;
        TT_TRY(subject->next(subject->user, &batch));
        watch->start = tt_now();
        TT_TRY(tt_trainer_step(subject->trainer, batch));
        times->seconds += tt_now() - watch->start;
        times->samples += (double)batch->n_rows;
    }
    return TUTTI_OK;
}

/* All workers take worker 0's count. */
static tutti_status warm_up(const tt_bench_subject *subject, size_t *n_rounds) {
    tt_step_times last = {0};
    for (size_t steps = 0; steps < WARMUP_STEPS; steps += subject->round) {
        last = (tt_step_times){0};
        TT_TRY(tt_bench_run_round(subject, &last));
    }
    *n_rounds = (size_t)fmax(FEWEST_ROUNDS, fmin(MEASURING_S / last.seconds, MOST_ROUNDS));
    return tt_comm_broadcast(subject->trainer->job->comm, TT_FOR_SETUP, n_rounds, sizeof *n_rounds);
}

static int by_speed(const void *a, const void *b) {
    const tt_step_times *x = a, *y = b;
    double difference = x->samples * y->seconds - y->samples * x->seconds;
    return (difference > 0) - (difference < 0);
}

static tt_step_times per_step(tt_step_times round, size_t n_steps, size_t n_tensors) {
    round.samples /= (double)n_steps;
    round.seconds /= (double)n_steps;
    round.backward_end /= (double)n_steps;
    for (size_t i = 0; i < n_tensors; i++)
        round.ready[i] /= (double)n_steps;
    return round;
}

tutti_status tt_bench_probe(const tt_bench_subject *subject, tt_arena *arena,
                            tt_step_times *times) {
    size_t n_rounds = 0, n_tensors = subject->trainer->groups.items->learner.scope.n_tensors;
    TT_TRY(warm_up(subject, &n_rounds));
    tt_step_times *rounds = TT_ARENA_NEW(arena, tt_step_times, n_rounds);
    if (!rounds) return TT_NO_MEMORY();
    for (size_t i = 0; i < n_rounds; i++) {
        rounds[i].ready = TT_ARENA_NEW(arena, double, n_tensors);
        if (!rounds[i].ready) return TT_NO_MEMORY();
        TT_TRY(tt_bench_run_round(subject, &rounds[i]));
    }
    qsort(rounds, n_rounds, sizeof *rounds, by_speed);
    *times = per_step(rounds[n_rounds / 2], subject->round, n_tensors);
    times->n_rounds = n_rounds;
    return TUTTI_OK;
}

double tt_bench_resident_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[128];
    double kibibytes = 0;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            kibibytes = tt_strtod(line + strlen("VmRSS:"), NULL);
    if (status) fclose(status);
    return 1024 * kibibytes;
}
