#include "train/health/divergence.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "train/health/diagnosis.h"

bool tt_figures_are_sound(const tt_totals *figures) {
    return isfinite(figures->scores[0].sum) && figures->votes.diverged == 0;
}

static void note_fault(tutti_trainer *t, uint64_t step, uint64_t lateness, tt_text *text) {
    t->fault = (tt_fault){step, lateness};
    snprintf(t->fault.text, sizeof t->fault.text, "%s", tt_text_string(text));
    tt_text_free(text);
}

static void diagnose(tutti_trainer *t, const tt_batch *batch, const tt_tensor *refused) {
    if (t->fault.step) return;
    tt_text text = {0};
    uint64_t lateness = tt_diagnose(t, batch, refused, &text);
    note_fault(t, t->last_update, lateness, &text);
}

void tt_divergence_examine(tutti_trainer *t, const tt_batch *batch, const tt_totals *figures,
                           const tt_tensor *refused) {
    t->last_update = tt_max(1, t->model->history.steps + t->n_begun - t->n_retired);
    if (!isfinite(figures->scores[0].sum) || refused) diagnose(t, batch, refused);
}

tutti_status tt_divergence_await_device(tutti_trainer *t) {
    const tutti_model *model = t->model;
    const void *refused = tt_device_take_refusal(model->device);
    TT_TRY(tt_bridge_check(&t->bridge));
    TT_TRY(tt_device_status(model->device));
    for (size_t i = 0; refused && i < model->layout.n_parameters; i++)
        if (model->tensors.arrays.items[i].data == refused)
            diagnose(t, &(tt_batch){0}, &model->layout.tensors.items[i]);
    return TUTTI_OK;
}

/* It uses the fault up, since the trainer may be put back and go on. */
static tutti_status fail(tutti_trainer *t, const tt_fault *fault, const char *where) {
    tt_error_set(
        "training diverged at step %" PRIu64 ", in epoch %" PRIu64
        "%s: %s. That was neither applied nor saved; lower the learning rate, or clip the "
        "gradients. To replay the step in one process, run again on one worker, which goes "
        "on from the last checkpoint through the same minibatches",
        fault->step, t->model->history.epochs + 1, where, fault->text);
    t->fault.step = 0;
    return TUTTI_ERR_DIVERGED;
}

static bool precedes(const tt_fault *a, const tt_fault *b) {
    if (!a->step || !b->step) return a->step > 0;
    return a->step != b->step ? a->step < b->step : a->lateness < b->lateness;
}

/* Collective. */
static tutti_status fail_together(tutti_trainer *t) {
    int workers = tt_job_workers(t->job), first = 0;
    tt_fault *faults = calloc((size_t)workers, sizeof *faults);
    if (!faults) return TT_NO_MEMORY();
    tutti_status status =
        tt_comm_gather(t->job->comm, TT_FOR_STEP, &t->fault, sizeof t->fault, faults);
    for (int worker = 1; worker < workers; worker++)
        if (precedes(&faults[worker], &faults[first])) first = worker;
    char where[32] = "";
    if (workers > 1) snprintf(where, sizeof where, ", on worker %d", first);
    if (status == TUTTI_OK) status = fail(t, &faults[first], where);
    free(faults);
    return status;
}

tutti_status tt_divergence_check_step(tutti_trainer *t, const tt_totals *figures) {
    if (t->lag > 0 || tt_job_workers(t->job) == 1)
        return t->fault.step ? fail(t, &t->fault, "") : TUTTI_OK;
    return tt_figures_are_sound(figures) ? TUTTI_OK : fail_together(t);
}

/* An exchange of models can overflow too, and so can batch normalisation's statistics. */
void tt_divergence_examine_values(tutti_trainer *t) {
    const tt_layout *layout = &t->model->layout;
    for (size_t i = 0; i < layout->tensors.count && !t->fault.step; i++) {
        const tt_tensor *tensor = &layout->tensors.items[i];
        bool is_measured =
            i >= layout->n_parameters && i < layout->n_parameters + layout->n_measured;
        if (is_measured || tt_tensor_is_finite(t->model, tensor, t->model->values)) continue;
        tt_text text = {0};
        tt_text_format(&text, "the values of '%s' have overflowed", tensor->name);
        note_fault(t, tt_max(1, t->model->history.steps), UINT64_MAX, &text);
    }
}

tutti_status tt_divergence_check_all(tutti_trainer *t) {
    double n_faults = t->fault.step > 0;
    TT_TRY(tt_comm_sum(t->job->comm, TT_FOR_CHECKPOINT, &n_faults, 1));
    return n_faults > 0 ? fail_together(t) : TUTTI_OK;
}
