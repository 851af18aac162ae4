#include "train/epoch.h"

#include <inttypes.h>

tt_epoch_settings tt_epoch_scheduled(tutti_trainer *t) {
    tt_trainer_configure(t);
    return (tt_epoch_settings){t->groups.items[0].learner.rate, tt_trainer_minibatch_size(t)};
}

uint64_t tt_epoch_size(const tutti_fit_options *options) {
    return options->epoch_size ? options->epoch_size : tt_reader_samples(options->data);
}

/* An epoch of one pass starts where a pass does, even if the last one was of another size. */
tt_course tt_epoch_course(const tutti_trainer *t, const tutti_fit_options *options,
                          uint64_t minibatch_size, uint64_t n_samples) {
    uint64_t grain = options->epoch_size ? 1 : tt_epoch_size(options);
    tt_packing packing = tt_trainer_packing(t);
    return (tt_course){tt_round_up(t->model->history.position, grain), n_samples, minibatch_size,
                       packing.n_sequences, packing.truncation};
}

tt_meter tt_epoch_meter(const tutti_trainer *t, const tutti_fit_options *options,
                        const char *activity) {
    tt_meter meter = {t->job, t->model, t->scores, t->n_scores, .common = tt_event_about(t->model)};
    meter.common.message = activity;
    meter.common.epoch = (uint32_t)t->model->history.epochs + 1;
    meter.common.n_epochs = options->epochs;
    return meter;
}

bool tt_epoch_needs_sequences(const tutti_trainer *t) {
    return t->runner.feeds.need_sequences || t->teacher.runner.feeds.need_sequences ||
           t->mode.truncated || tt_trainer_packing(t).n_sequences > 0;
}

static tutti_status start_reading(const tutti_trainer *t, tutti_reader *reader, const tt_course *c,
                                  uint64_t *n_samples) {
    tt_read_plan plan = {TT_TRAINING_ORDER,
                         c->first_sample,
                         c->n_samples,
                         c->minibatch_size,
                         .n_shares = 1,
                         .n_slices =
                             t->options.reproducible ? tt_slice_count(c->minibatch_size) : 0,
                         .needs_sequences = tt_epoch_needs_sequences(t),
                         .packing = {c->n_sequences, c->truncation},
                         .n_skipped = c->n_done};
    return tt_trainer_is_warming(t) ? tt_reader_start(reader, &plan, n_samples)
                                    : tt_job_read_share(t->job, reader, plan, n_samples);
}

/* A short slice may lie inside one utterance. Whether it does is chance, so it grows instead. */
tutti_status tt_epoch_start_reading(const tutti_trainer *t, tutti_reader *reader, tt_course *c,
                                    uint64_t *n_samples) {
    uint64_t pass = tt_reader_samples(reader);
    TT_TRY(start_reading(t, reader, c, n_samples));
    while (*n_samples == 0 && !tt_reader_is_in_frame_mode(reader) && c->n_samples < pass) {
        c->n_samples = tt_min(2 * c->n_samples, pass);
        TT_TRY(start_reading(t, reader, c, n_samples));
    }
    if (*n_samples > 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "an epoch of %" PRIu64 " samples holds no full minibatch of %" PRIu64
                   "%s, and partial ones are dropped",
                   c->n_samples, c->n_sequences ? c->n_sequences : c->minibatch_size,
                   c->n_sequences ? " utterances" : "");
}

static tutti_status run_steps(tutti_trainer *t, const tt_epoch *e) {
    for (;;) {
        const tt_batch *batch = NULL;
        TT_TRY(tt_meter_next(e->meter, e->options->data, &batch));
        if (!batch) return tt_trainer_finish_epoch(t);
        TT_TRY(tt_trainer_step(t, batch));
        e->course->n_done++;
        TT_TRY(e->between_steps(e->user));
    }
}

tutti_status tt_epoch_run(tutti_trainer *t, const tt_epoch *e) {
    TT_TRY(tt_trainer_start_epoch(t));
    t->groups.items[0].learner.rate = e->rate;
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++)
        group->learner.rate *= e->rate_factor;
    t->epoch.size = tt_epoch_size(e->options);
    tt_meter_resume(e->meter, e->so_far);
    TT_TRY(tt_epoch_start_reading(t, e->options->data, e->course, &e->meter->common.samples_due));
    t->meter = e->meter;
    tutti_status status = run_steps(t, e);
    t->meter = NULL;
    if (status == TUTTI_OK)
        t->model->history.position = e->course->first_sample + e->course->n_samples;
    return status;
}
