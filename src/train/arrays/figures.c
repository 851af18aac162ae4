/* What a caller's loop learns of its data: summaries, scores and statistics. */
#include <math.h>
#include <stdlib.h>

#include "store/variable.h"
#include "train/arrays/loop.h"
#include "train/arrays/sharing.h"
#include "train/statistics.h"

enum { SAMPLES_AT_ONCE = 4096 };

void tt_loop_describe(tt_loop *loop, const tt_totals *totals, tutti_figures *figures) {
    const tutti_trainer *t = loop->trainer;
    if (!figures) return;
    tt_meter meter = {t->job, t->model, t->scores, t->n_scores, .whole.totals = *totals};
    tutti_event event = tt_meter_summary(&meter, TUTTI_EVENT_EVAL, loop->scores);
    *figures = (tutti_figures){
        event.samples, loop->scores[0].mean, t->has_metric ? loop->scores[1].mean : NAN,
        event.step,    loop->scores,         t->n_scores};
}

void tt_loop_set_meter(tt_loop *loop) {
    const tutti_trainer *t = loop->trainer;
    tt_meter *meter = &loop->meter;
    if (meter->whole.minibatches == 0 && t->n_begun == t->n_retired) {
        tt_meter_restart_clock(meter);
        loop->bytes_before = tt_job_bytes_exchanged(t->job);
    }
    meter->progress_every = loop->options.progress_every;
    meter->progress_first = loop->options.progress_first;
    meter->common = tt_event_about(t->model);
    meter->common.message = "training";
    meter->common.epoch = (uint32_t)loop->n_summaries + 1;
    meter->common.n_epochs = loop->options.epochs;
    meter->common.samples_due = loop->options.epoch_size;
    meter->common.learning_rate = t->groups.items[0].learner.rate;
    meter->common.minibatch_size = tt_trainer_minibatch_size(t);
}

tutti_status tt_loop_summarize(tt_loop *loop, bool ends_epoch, tutti_figures *figures) {
    tutti_trainer *t = loop->trainer;
    tt_meter *meter = &loop->meter;
    if (ends_epoch) {
        TT_TRY(tt_loop_finish_epoch(loop));
    } else {
        TT_TRY(tt_loop_wait(loop));
        TT_TRY(tt_comm_barrier(t->job->comm, TT_FOR_SUMMARY));
        tt_loop_set_meter(loop);
        tt_meter_stop(meter, 0);
        TT_TRY(tt_meter_gather(meter, t->job, t->worker_times));
    }
    meter->common.bytes_sent = tt_job_bytes_exchanged(t->job) - loop->bytes_before;
    meter->common.params_hash = tt_job_leads(t->job) ? tt_model_hash(t->model) : 0;
    tutti_event event = tt_meter_summary(meter, TUTTI_EVENT_EPOCH, loop->scores);
    tt_model_publish(t->model);
    tt_job_emit(t->job, &event);
    tt_loop_describe(loop, &meter->whole.totals, figures);
    tt_meter_start(meter);
    loop->n_summaries++;
    return TUTTI_OK;
}

/* A large batch goes through in pieces, which do not depend on the workers. */
static size_t count_pieces(const tt_intake *intake) {
    size_t n_samples = tt_intake_samples(intake, tt_intake_all(intake));
    return tt_max(1, tt_divide_up(n_samples, SAMPLES_AT_ONCE));
}

static tutti_status take_piece(tt_intake *intake, size_t piece, tt_portion portion) {
    tt_range all = tt_intake_all(intake);
    return tt_intake_take(intake, tt_intake_cut(intake, all, piece, count_pieces(intake)), portion);
}

static tutti_status add_up(const tutti_trainer *t, tt_totals *totals) {
    return tt_comm_sum(t->job->comm, TT_FOR_EVALUATION, (double *)totals,
                       tt_totals_length(t->n_scores));
}

/* A sliced piece is added up at once, so that the workers' sum continues its tree. */
static tutti_status score(tt_loop *loop, tt_totals *totals) {
    const tutti_trainer *t = loop->trainer;
    tt_intake *intake = &loop->scored;
    tt_portion portion = tt_portion_of(t->job, intake, 0);
    portion.is_sliced = t->options.reproducible && !intake->given->is_local;
    for (size_t piece = 0; piece < count_pieces(intake); piece++) {
        TT_TRY(take_piece(intake, piece, portion));
        TT_TRY(tt_runner_run(&loop->scorer.runner, &intake->part));
        tt_totals own = {(double)intake->part.n_rows};
        tt_runner_add_scores(&loop->scorer.runner, &own);
        if (portion.is_sliced) TT_TRY(add_up(t, &own));
        tt_totals_add(totals, &own);
    }
    return portion.is_sliced ? TUTTI_OK : add_up(t, totals);
}

tutti_status tt_loop_check_measured(const tt_loop *loop) {
    if (!loop->intake.needs_statistics || loop->trainer->model->history.has_statistics)
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the network's means, variances or priors are not known yet; "
                                    "have the trainer measure them on some data first");
}

tutti_status tt_loop_evaluate(tt_loop *loop, const tutti_batch *batch, tutti_figures *figures) {
    tutti_trainer *t = loop->trainer;
    TT_TRY(tt_loop_check_measured(loop));
    TT_TRY(tt_intake_check(&loop->scored, batch));
    TT_TRY(
        tt_adaptive_fit(&loop->scorer, t->model, (tt_goal){t->scores, t->n_scores}, &loop->scored));
    TT_TRY(tt_loop_wait(loop));
    TT_TRY(tt_compare_batches(t->job, &loop->scored, TT_FOR_EVALUATION, "an evaluation"));
    tt_totals totals = {0};
    void *own = NULL;
    tutti_status status = tt_agreed_enter(t, &own);
    if (status == TUTTI_OK) status = score(loop, &totals);
    tt_agreed_leave(t, own);
    if (status == TUTTI_OK) tt_loop_describe(loop, &totals, figures);
    return tt_job_share_failure(t->job, status);
}

typedef struct measured {
    tt_intake intake;
    tt_portion portion;
    size_t next_piece, n_pieces;
} measured;

static tutti_status next_piece(void *user, const tt_batch **batch) {
    measured *m = user;
    *batch = m->next_piece < m->n_pieces ? &m->intake.part : NULL;
    return *batch ? take_piece(&m->intake, m->next_piece++, m->portion) : TUTTI_OK;
}

static tutti_status open_measured(const tutti_model *model, tt_intake *intake) {
    const tt_layout *layout = &model->layout;
    tutti_node *inputs = calloc(layout->n_measured + 1, sizeof *inputs);
    if (!inputs) return TT_NO_MEMORY();
    for (size_t i = 0; i < layout->n_measured; i++) {
        tutti_node statistic = layout->tensors.items[layout->n_parameters + i].node;
        inputs[i] = tt_graph_node(model->graph, statistic)->inputs[0];
    }
    tutti_status status =
        tt_intake_open(intake, model->graph, (tt_inputs){inputs, layout->n_measured});
    free(inputs);
    return status;
}

/* In a reproducible run worker 0 does all of it, so that the others add only zeros. */
static tutti_status measure(tt_loop *loop, const tutti_batch *batch, measured *m) {
    tutti_trainer *t = loop->trainer;
    TT_TRY(open_measured(t->model, &m->intake));
    TT_TRY(tt_intake_check(&m->intake, batch));
    TT_TRY(tt_intake_check_finite(&m->intake));
    TT_TRY(tt_loop_wait(loop));
    TT_TRY(tt_compare_batches(t->job, &m->intake, TT_FOR_STATISTICS, "measuring the data"));
    double n_items = (double)m->intake.n_items;
    TT_TRY(tt_comm_sum(t->job->comm, TT_FOR_STATISTICS, &n_items, 1));
    if (n_items == 0) return TT_FAIL(TUTTI_ERR_USAGE, "there are no samples to measure");
    bool is_left_to_one = t->options.reproducible && !batch->is_local;
    m->portion = is_left_to_one ? (tt_portion){0, 1} : tt_portion_of(t->job, &m->intake, 0);
    m->n_pieces = is_left_to_one && !tt_job_leads(t->job) ? 0 : count_pieces(&m->intake);
    return tt_job_share_failure(
        t->job, tt_measure_batches(t->model, t->job, tt_intake_columns(&m->intake), next_piece, m));
}

tutti_status tt_loop_measure(tt_loop *loop, const tutti_batch *batch) {
    if (loop->trainer->model->layout.n_measured == 0) return TUTTI_OK;
    measured m = {0};
    tutti_status status = measure(loop, batch, &m);
    tt_intake_close(&m.intake);
    return status;
}
