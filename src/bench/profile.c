/* The time of each kind of instruction, by a back end that stands in front of the real one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/probe.h"

typedef struct profiler {
    tt_backend table;
    const tt_backend *real;
    tt_bench_report *report;
} profiler;

static const char the_rest[] = "the rest";

/* Kinds that find no room are left to the rest. */
static void charge(tt_bench_report *report, const char *label, double seconds) {
    size_t i = 0;
    while (i < report->n_ops && strcmp(report->ops[i].label, label) != 0)
        i++;
    if (i == TT_BENCH_MOST_OPS - 1) return;
    if (i == report->n_ops)
        snprintf(report->ops[report->n_ops++].label, TT_BENCH_LABEL_SIZE, "%s", label);
    report->ops[i].seconds += seconds;
    report->ops[i].calls++;
}

/* A product goes by the shape of its weights, and by its part in the step. */
static void describe(const tt_instr *instr, char label[TT_BENCH_LABEL_SIZE]) {
    tt_operand weights = instr->transpose_a ? instr->out : instr->b;
    const char *name = tt_opcode_table[instr->opcode].name;
    const char *part = instr->transpose_a ? "a'b" : instr->transpose_b ? "ab'" : "ab";
    if (instr->opcode == TT_PRODUCT)
        snprintf(label, TT_BENCH_LABEL_SIZE, "%s %s, %zu x %zu", name, part, weights.rows,
                 weights.cols);
    else
        snprintf(label, TT_BENCH_LABEL_SIZE, "%s", name);
}

/* A failure stays with the device, for the step to find. */
static double seconds_since(double start, const tt_device *device) {
    return tt_device_finish(device) == TUTTI_OK ? tt_now() - start : 0;
}

static void run(tt_device *device, const tt_instr *instrs, size_t count, const tt_frame *frame) {
    const profiler *self = (const profiler *)device->backend;
    for (const tt_instr *instr = instrs; instr < instrs + count; instr++) {
        double start = tt_now();
        self->real->run(device, instr, 1, frame);
        double seconds = seconds_since(start, device);
        char label[TT_BENCH_LABEL_SIZE];
        describe(instr, label);
        charge(self->report, label, seconds);
    }
}

static bool update(tt_device *device, const tt_update *task) {
    const profiler *self = (const profiler *)device->backend;
    double start = tt_now();
    bool is_finite = self->real->update(device, task);
    charge(self->report, "update", seconds_since(start, device));
    return is_finite;
}

static int slowest_first(const void *a, const void *b) {
    double x = ((const tt_bench_op *)a)->seconds, y = ((const tt_bench_op *)b)->seconds;
    return (x < y) - (x > y);
}

static void sum_up(tt_bench_report *report, double seconds, double n_steps) {
    tt_bench_op rest = {.seconds = seconds / n_steps, .calls = 1};
    memcpy(rest.label, the_rest, sizeof the_rest);
    for (tt_bench_op *op = report->ops; op < report->ops + report->n_ops; op++) {
        op->seconds /= n_steps;
        op->calls /= n_steps;
        rest.seconds -= op->seconds;
    }
    qsort(report->ops, report->n_ops, sizeof *report->ops, slowest_first);
    report->ops[report->n_ops++] = rest;
}

tutti_status tt_bench_profile(const tt_bench_subject *subject, const tt_step_times *times,
                              tt_bench_report *report) {
    tt_device *device = subject->trainer->model->device;
    profiler self = {*device->backend, device->backend, report};
    self.table.run = run;
    self.table.update = update;
    device->backend = &self.table;
    tt_step_times total = {0};
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < times->n_rounds && status == TUTTI_OK; i++)
        status = tt_bench_run_round(subject, &total);
    device->backend = self.real;
    sum_up(report, total.seconds, (double)(times->n_rounds * subject->round));
    return status;
}
