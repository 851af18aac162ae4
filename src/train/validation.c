#include "train/validation.h"

#include <math.h>

#include "train/epoch.h"
#include "train/evaluate.h"

tutti_status tt_validator_open(tt_validator *v, tt_run_files *files) {
    tutti_trainer *t = files->trainer;
    const tutti_fit_options *options = files->options;
    *v = (tt_validator){files, .best = {{INFINITY, INFINITY}}};
    if (options->keep_best && (!options->validation || !options->model_path.path))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "keeping the best model needs validation data and a model path");
    TT_TRY(tt_state_add(&t->states.shared, "trainer", TT_HOST_ARRAY("best", &v->best, TT_DOUBLE)));
    if (!options->validation) return TUTTI_OK;
    TT_TRY(tt_runner_open(&v->runner, t->model, (tt_goal){t->scores, t->n_scores},
                          tt_columns_of(options->validation)));
    return tt_feeds_screen(&v->runner.feeds, options->validation);
}

void tt_validator_close(tt_validator *v) {
    tt_runner_close(&v->runner);
}

static tutti_status keep_best(tt_validator *v, tt_figures found) {
    const tutti_trainer *t = v->files->trainer;
    for (size_t i = 0; i < tt_min(t->n_scores, TT_COUNT(found.means)); i++) {
        if (!(found.means[i] < v->best.means[i])) continue;
        v->best.means[i] = found.means[i];
        const char *name = tt_graph_node(t->model->graph, t->scores[i])->name;
        TT_TRY(tt_run_files_save_best(v->files, name));
    }
    return TUTTI_OK;
}

static tt_read_plan plan_pass(const tutti_trainer *t, const tutti_reader *reader, uint64_t size) {
    uint64_t at_once =
        t->options.max_samples_at_once * (uint64_t)tt_comm_info(t->job->comm)->workers;
    size = tt_divide_up(size, tt_max(1, t->options.sub_minibatches));
    return (tt_read_plan){TT_STORAGE_ORDER, .n_samples = tt_reader_samples(reader),
                          .minibatch_size = at_once ? tt_min(at_once, size) : size,
                          .n_slices = t->options.reproducible ? tt_slice_count(size) : 0};
}

tutti_status tt_validate(tt_validator *v, uint64_t minibatch_size, tt_figures *result) {
    const tutti_trainer *t = v->files->trainer;
    const tutti_fit_options *options = v->files->options;
    TT_ACTIVITY(t->job, "validating");
    tt_meter meter = tt_epoch_meter(t, options, "validating");
    meter.common.epoch = (uint32_t)t->model->history.epochs;
    TT_TRY(tt_score(&v->runner, options->validation,
                    plan_pass(t, options->validation, minibatch_size), &meter));
    tutti_score scores[TT_MAX_SCORES] = {{0}};
    tutti_event event = tt_meter_summary(&meter, TUTTI_EVENT_VALIDATION, scores);
    tt_job_emit(t->job, &event);
    *result = (tt_figures){{scores[0].mean, scores[1].mean}};
    return options->keep_best ? keep_best(v, *result) : TUTTI_OK;
}
