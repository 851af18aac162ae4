#include "train/epoch.h"

#include <inttypes.h>

tt_epoch_settings tt_epoch_scheduled(tutti_trainer *t) {
    tt_trainer_configure(t);
    return (tt_epoch_settings){t->groups.items[0].learner.rate, tt_trainer_minibatch_size(t)};
}

uint64_t tt_epoch_size(const tutti_fit_options *options) {
    return options->epoch_size ? options->epoch_size : tt_reader_samples(options->data);
}

tt_meter tt_epoch_meter(const tutti_trainer *t, const tutti_fit_options *options,
                        const char *activity) {
    return (tt_meter){t->job, t->model, t->scores, t->n_scores,
                      .common = {.message = activity,
                                 .epoch = (uint32_t)t->model->history.epochs + 1,
                                 .n_epochs = options->epochs}};
}

bool tt_epoch_needs_sequences(const tutti_trainer *t) {
    return t->runner.feeds.need_sequences || t->teacher.runner.feeds.need_sequences ||
           t->mode.truncated || tt_trainer_packing(t).n_sequences > 0;
}

static tutti_status start_reading(const tutti_trainer *t, tutti_reader *reader, tt_read_plan plan,
                                  uint64_t *n_samples) {
    plan.n_slices = t->options.reproducible ? tt_slice_count(plan.minibatch_size) : 0;
    plan.n_shares = 1;
    plan.packing = tt_trainer_packing(t);
    plan.needs_sequences = tt_epoch_needs_sequences(t);
    return tt_trainer_is_warming(t) ? tt_reader_start(reader, &plan, n_samples)
                                    : tt_job_read_share(t->job, reader, plan, n_samples);
}

/* A short slice may lie inside one utterance. Whether it does is chance, so it grows instead. */
tutti_status tt_epoch_start_reading(const tutti_trainer *t, tutti_reader *reader,
                                    tt_read_plan *plan, uint64_t *n_samples) {
    uint64_t pass = tt_reader_samples(reader);
    TT_TRY(start_reading(t, reader, *plan, n_samples));
    while (*n_samples == 0 && !tt_reader_is_in_frame_mode(reader) && plan->n_samples < pass) {
        plan->n_samples = tt_min(2 * plan->n_samples, pass);
        TT_TRY(start_reading(t, reader, *plan, n_samples));
    }
    if (*n_samples > 0) return TUTTI_OK;
    uint64_t n_sequences = tt_trainer_packing(t).n_sequences;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "an epoch of %" PRIu64 " samples holds no full minibatch of %" PRIu64
                   "%s, and partial ones are dropped",
                   plan->n_samples, n_sequences ? n_sequences : plan->minibatch_size,
                   n_sequences ? " utterances" : "");
}

static tutti_status run_steps(tutti_trainer *t, tutti_reader *reader, tt_meter *meter) {
    for (;;) {
        const tt_batch *batch = NULL;
        TT_TRY(tt_meter_next(meter, reader, &batch));
        if (!batch) return tt_trainer_finish_epoch(t);
        TT_TRY(tt_trainer_step(t, batch));
        if (t->job->is_stopping) TT_TRY(tt_trainer_pause(t));
        TT_TRY(tt_job_give_way(t->job, "while training"));
    }
}

tutti_status tt_epoch_run(tutti_trainer *t, const tutti_fit_options *options,
                          tt_epoch_settings settings, uint64_t n_samples, tt_meter *meter) {
    /* An epoch of one pass starts where a pass does, even if the corpus has changed since a resume.
     */
    tt_history *history = &t->model->history;
    uint64_t first =
        tt_round_up(history->position, options->epoch_size ? 1 : tt_epoch_size(options));
    TT_TRY(tt_trainer_start_epoch(t));
    t->groups.items[0].learner.rate = settings.rate;
    t->epoch.size = tt_epoch_size(options);
    tt_meter_start(meter);
    tt_read_plan plan = {TT_TRAINING_ORDER, first, n_samples, settings.minibatch_size};
    TT_TRY(tt_epoch_start_reading(t, options->data, &plan, &meter->common.samples_due));
    t->meter = meter;
    tutti_status status = run_steps(t, options->data, meter);
    t->meter = NULL;
    if (status == TUTTI_OK) history->position = first + plan.n_samples;
    return status;
}
