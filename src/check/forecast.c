/* The model and the trainer are measured as they stand. What a step and the reader would add is
 * worked out from the compiled program and from a rehearsal of the epoch. */
#include "check/forecast.h"

#include <malloc.h>
#include <math.h>

#include "base/schedule.h"
#include "bench/probe.h"
#include "check/shipping.h"
#include "comm/lanes.h"
#include "train/adjust.h"

/* Measured on Linux: what a run's threads and code touch beyond a check's, and Open MPI. */
static const double RUNNING_BYTES = 3e6, MPI_BYTES = 12e6;
static const double PACKING_BYTES = 2 << 20; /* of each thread */
static const double GROWTH_MARGIN = 1.06;    /* half of the runner's, for sequences */

/* One reader, and the program that it feeds. */
typedef struct pass {
    tutti_reader *reader;
    const tt_runner *runner;
    tt_read_plan plan;
} pass;

double tt_bytes_in_use(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return tt_bench_resident_bytes();
}

static double rows_along(tt_axis axis, pass p, double n_samples, double n_sequences) {
    if (axis == TT_FIXED) return 1;
    if (axis < TT_TIME) return n_sequences;
    tt_axis_rule rule = p.runner->program.axes[axis];
    double n_rows = (double)tt_reader_rows(p.reader, p.runner->axes.columns[rule.root]);
    return n_samples * n_rows / (double)tt_reader_samples(p.reader) / (double)rule.stride;
}

static double activation_bytes(const tutti_trainer *t, pass p, tt_rehearsal rehearsal) {
    double rows = (double)rehearsal.most_rows / fmax(1, t->options.sub_minibatches), elements = 0;
    if (t->options.max_samples_at_once) rows = fmin(rows, (double)t->options.max_samples_at_once);
    double sequences = rehearsal.most_sequences ? (double)rehearsal.most_sequences : rows;
    if (rehearsal.most_sequences && !p.plan.packing.truncation) rows *= GROWTH_MARGIN;
    for (tt_axis axis = 0; axis < p.runner->program.n_axes; axis++)
        elements += rows_along(axis, p, rows, sequences) * (double)p.runner->program.work[axis];
    return elements * (double)tt_type_size(t->model->device->type);
}

static tutti_status add_pass(const tutti_trainer *t, pass p, uint64_t *memory,
                             tt_rehearsal *rehearsal) {
    TT_TRY(tt_reader_rehearse(p.reader, &p.plan, rehearsal));
    tt_footprint footprint = tt_reader_footprint(p.reader, &p.plan);
    memory[TT_MEMORY_ACTIVATIONS] += (uint64_t)activation_bytes(t, p, *rehearsal);
    memory[TT_MEMORY_WINDOW] += footprint.window;
    memory[TT_MEMORY_BATCHES] += footprint.batches;
    memory[TT_MEMORY_INDEX] += footprint.index;
    return TUTTI_OK;
}

/* For the trainer's present epoch. */
static tutti_status add_epoch(const tt_forecast *f, const tutti_trainer *t,
                              const tutti_fit_options *fit, const tt_runner *validator,
                              uint64_t *memory, tt_rehearsal *rehearsal) {
    uint64_t size = tt_trainer_minibatch_size(t);
    tt_read_plan plan = {TT_TRAINING_ORDER,
                         .n_samples = tt_epoch_size(fit),
                         .minibatch_size = size,
                         .n_shares = tt_trainer_is_warming(t) ? 1 : f->workers,
                         .n_slices = t->options.reproducible ? tt_slice_count(size) : 0,
                         .needs_sequences = tt_epoch_needs_sequences(t),
                         .packing = tt_trainer_packing(t)};
    TT_TRY(add_pass(t, (pass){fit->data, &t->runner, plan}, memory, rehearsal));
    if (!fit->validation) return TUTTI_OK;
    plan = (tt_read_plan){TT_STORAGE_ORDER, .n_samples = tt_reader_samples(fit->validation),
                          .minibatch_size = size, .n_shares = f->workers,
                          .needs_sequences = validator->feeds.need_sequences};
    return add_pass(t, (pass){fit->validation, validator, plan}, memory, &(tt_rehearsal){0});
}

static bool changes_at(tutti_schedule schedule, size_t epoch) {
    return tt_schedule_at(schedule, epoch, 0) != tt_schedule_at(schedule, epoch - 1, 0);
}

/* Buffers only grow, so each use counts with the most that any epoch asks of it. */
static tutti_status add_epochs(const tt_forecast *f, tutti_trainer *t, const tutti_fit_options *fit,
                               const tt_runner *validator, tt_training_report *report) {
    const tutti_trainer_options *o = &t->options;
    for (uint32_t epoch = 0; epoch < tt_max(fit->epochs, 1); epoch++) {
        if (epoch > 0 && !changes_at(o->minibatch_size, epoch) &&
            !changes_at(o->minibatch_sequences, epoch) && !changes_at(o->truncation, epoch))
            continue;
        uint64_t memory[TT_MEMORY_USES] = {0};
        tt_rehearsal rehearsal;
        t->model->history.epochs = epoch;
        TT_TRY(add_epoch(f, t, fit, validator, memory, &rehearsal));
        for (tt_memory_use use = 0; use < TT_MEMORY_USES; use++)
            report->memory[use] = tt_max(report->memory[use], memory[use]);
        if (epoch > 0) continue;
        report->epoch_samples = rehearsal.n_samples;
        report->steps = rehearsal.n_minibatches;
    }
    return TUTTI_OK;
}

/* In models, beyond what the method holds on one worker. A quantiser's second residual covers only
 * the worker's own stripe, and messages arrive from all the others. */
static double growth_of_method(const tt_forecast *f) {
    const tutti_gradient_options *gradients = &f->sync->gradients;
    double workers = (double)f->workers, others = 1 - 1 / workers;
    double bits = tt_schedule_at(gradients->bits, UINT32_MAX, 32);
    if (f->sync->method != TUTTI_SYNC_GRADIENTS) return 0;
    if (gradients->compression == TUTTI_COMPRESSION_THRESHOLD) return (workers - 1) / 16;
    if (bits >= 32) return 0;
    return others * (bits / 32 - (bits < 16));
}

static double snapshot_bytes(const tt_snapshot *snapshot) {
    double bytes = 0;
    for (size_t i = 0; i < snapshot->twins.count; i++)
        bytes += (double)tt_array_bytes(&snapshot->twins.items[i].original);
    return bytes;
}

static uint64_t state_bytes(const tt_state *state) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < state->arrays.count; i++)
        bytes += tt_array_bytes(&state->arrays.items[i]);
    return bytes;
}

/* The process's size says nothing of a GPU's memory, so there only the listed state counts. */
static double state_in_use(const tt_forecast *f, const tutti_trainer *t, double other_bytes) {
    if (!t->model->device->is_gpu) return tt_bytes_in_use() - f->bytes_before - other_bytes;
    return (double)(state_bytes(&t->states.shared) + state_bytes(&t->states.own));
}

static tutti_status add_state(const tt_forecast *f, tutti_trainer *t, const tutti_fit_options *fit,
                              uint64_t *memory) {
    size_t size = tt_type_size(t->model->device->type);
    double parameters = (double)(t->model->layout.parameter_elements * size);
    memory[TT_MEMORY_MODEL] = t->model->layout.elements * size;
    memory[TT_MEMORY_GRADIENTS] = (uint64_t)parameters * (t->accumulated ? 2 : 1);
    double state =
        growth_of_method(f) * parameters +
        state_in_use(f, t, (double)(memory[TT_MEMORY_MODEL] + memory[TT_MEMORY_GRADIENTS]));
    tt_adjuster adjuster;
    tutti_status status = tt_adjuster_open(&adjuster, t, fit);
    state += snapshot_bytes(&adjuster.before_trials) + snapshot_bytes(&adjuster.accepted);
    memory[TT_MEMORY_CHECKPOINT] =
        memory[TT_MEMORY_MODEL] + state_bytes(&t->states.shared) + state_bytes(&t->states.own);
    tt_adjuster_free(&adjuster);
    memory[TT_MEMORY_STATE] = (uint64_t)fmax(0, state);
    return status;
}

/* A worker touches only as much of its lanes as its packets fill. */
static double program_bytes(const tt_forecast *f, const tutti_trainer *t, double model_bytes) {
    double bytes = f->program_bytes + RUNNING_BYTES + t->model->device->threads * PACKING_BYTES;
    if (f->workers == 1) return bytes;
    double packet = fmin((double)tt_packet_capacity(f->workers), model_bytes / (double)f->workers);
    return bytes + MPI_BYTES + 2 * TT_LANES * (double)(f->workers - 1) * packet;
}

static tutti_status screen_readers(tutti_trainer *t, const tutti_fit_options *fit,
                                   tt_runner *validator) {
    TT_TRY(tt_trainer_bind(t, tt_columns_of(fit->data)));
    if (tt_epoch_needs_sequences(t) && tt_reader_is_in_frame_mode(fit->data))
        return TT_FAIL(TUTTI_ERR_USAGE, "this training needs sequences, but the reader shuffles "
                                        "single frames; set frameMode = false");
    TT_TRY(tt_feeds_screen(&t->runner.feeds, fit->data));
    if (!fit->validation) return TUTTI_OK;
    TT_TRY(tt_runner_open(validator, t->model, (tt_goal){t->scores, t->n_scores},
                          tt_columns_of(fit->validation)));
    return tt_feeds_screen(&validator->feeds, fit->validation);
}

/* The rest is on the GPU already. */
static tutti_status try_room_on_gpu(const tt_device *device, uint64_t activation_bytes) {
    void *memory = NULL;
    TT_TRY(tt_device_alloc(device, activation_bytes / tt_type_size(device->type),
                           "a minibatch; try a smaller one", &memory));
    tt_device_release(device, memory);
    return TUTTI_OK;
}

static tutti_status forecast_all(const tt_forecast *f, tutti_trainer *t,
                                 const tutti_fit_options *fit, tt_runner *validator,
                                 tt_training_report *report) {
    TT_TRY(add_state(f, t, fit, report->memory));
    TT_TRY(screen_readers(t, fit, validator));
    TT_TRY(add_epochs(f, t, fit, validator, report));
    if (t->model->device->is_gpu)
        TT_TRY(try_room_on_gpu(t->model->device, report->memory[TT_MEMORY_ACTIVATIONS]));
    report->memory[TT_MEMORY_PROGRAM] =
        (uint64_t)program_bytes(f, t, (double)report->memory[TT_MEMORY_MODEL]);
    if (report->steps > 0 || !tt_reader_is_in_frame_mode(fit->data)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "an epoch holds no full minibatch, and partial ones are dropped");
}

tutti_status tt_forecast_training(const char *command, tutti_trainer *trainer,
                                  const tutti_fit_options *fit, void *forecast) {
    const tt_forecast *f = forecast;
    tt_training_report report = {command, (int)f->workers,
                                 tt_model_parameter_count(trainer->model)};
    tt_runner validator = {0};
    tt_text program = {0};
    tutti_status status = forecast_all(f, trainer, fit, &validator, &report);
    if (status == TUTTI_OK) {
        tt_program_format(&trainer->runner.program, &program);
        report.program = tt_text_string(&program);
        f->findings->request->training(&report, f->findings->request->user);
        status = tt_foresee_export(f->findings, command, trainer->model);
    }
    tt_text_free(&program);
    tt_runner_close(&validator);
    return status;
}
