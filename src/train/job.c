#include "train/job.h"

#include <stdlib.h>
#include <string.h>

void tt_job_emit(const tutti_job *job, const tutti_event *event) {
    if (!tt_job_leads(job)) return;
    TT_ACTIVITY(job, NULL); /* a listener may take its time */
    for (size_t i = 0; i < job->listeners.count; i++)
        job->listeners.items[i].listener(event, job->listeners.items[i].user);
}

tutti_event tt_event_about(const tutti_model *model) {
    return (tutti_event){.kind = TUTTI_EVENT_START,
                         .kernels = model->kernels,
                         .threads = model->device->threads,
                         .parameters = tt_model_parameter_count(model)};
}

void tt_job_start(tutti_job *job, const tutti_model *model) {
    if (job->started) return;
    job->started = true;
    tutti_event start = tt_event_about(model);
    tt_job_emit(job, &start);
    if (model->bf16_factors && !model->device->has_bf16 && !model->device->is_gpu)
        tt_job_emit(job, &(tutti_event){.kind = TUTTI_EVENT_NOTE,
                                        .message = "These kernels emulate bf16, so it is no faster "
                                                   "than float. Speed needs AVX512-BF16."});
    if (model->tf32_factors && !model->device->is_gpu)
        tt_note(tt_job_notifier(job), "Only a GPU has TF32, so this run computes in float.");
}

tutti_status tt_job_read_share(const tutti_job *job, tutti_reader *reader, tt_read_plan plan,
                               uint64_t *n_samples) {
    plan.share = (size_t)tt_comm_info(job->comm)->rank;
    plan.n_shares = (size_t)tt_comm_info(job->comm)->workers;
    return tt_reader_start(reader, &plan, n_samples);
}

tutti_status tt_job_find_dissenter(const tutti_job *job, const void *mine, size_t size,
                                   int *worker) {
    int workers = tt_comm_info(job->comm)->workers;
    char *all = calloc((size_t)workers, size);
    if (!all) return TT_NO_MEMORY();
    tutti_status status = tt_comm_gather(job->comm, TT_FOR_SETUP, mine, size, all);
    *worker = 0;
    for (int i = workers - 1; i > 0; i--)
        if (memcmp(all, all + (size_t)i * size, size) != 0) *worker = i;
    free(all);
    return status;
}

static tutti_status raise_first(const tutti_job *job, const tt_failure *mine) {
    size_t workers = (size_t)tt_comm_info(job->comm)->workers;
    tt_failure *all = calloc(workers, sizeof *all);
    if (!all) return TT_NO_MEMORY();
    tutti_status status = tt_comm_gather(job->comm, TT_FOR_CHECKPOINT, mine, sizeof *mine, all);
    for (size_t i = 0; i < workers && status == TUTTI_OK; i++)
        status = tt_failure_raise(&all[i]);
    free(all);
    return status;
}

tutti_status tt_job_agree(const tutti_job *job, tutti_status status) {
    tt_failure mine = {0};
    tt_failure_capture(&mine, status);
    double n_failed = status != TUTTI_OK;
    TT_TRY(tt_comm_sum(job->comm, TT_FOR_CHECKPOINT, &n_failed, 1));
    return n_failed > 0 ? raise_first(job, &mine) : TUTTI_OK;
}

static tutti_status vote(tutti_job *job, bool is_busy, bool *any_is_busy) {
    double votes[] = {job->stop_is_requested, is_busy};
    TT_TRY(tt_comm_sum(job->comm, TT_FOR_BARRIER, votes, TT_COUNT(votes)));
    job->is_stopping |= votes[0] > 0;
    *any_is_busy = votes[1] > 0;
    return TUTTI_OK;
}

tutti_status tt_job_vote(tutti_job *job) {
    return vote(job, true, &(bool){false});
}

tutti_status tt_job_rejoin(tutti_job *job) {
    for (bool any_is_busy = true; any_is_busy;)
        TT_TRY(vote(job, false, &any_is_busy));
    return TUTTI_OK;
}

tutti_status tt_job_give_way(tutti_job *job, const char *when) {
    if (!job->is_stopping) return TUTTI_OK;
    job->is_stopping = false;
    job->stop_is_requested = false;
    return TT_FAIL(TUTTI_STOPPED, "Stopped on request %s.", when);
}

static void forward(const tutti_event *event, void *job) {
    tt_job_emit(job, event);
}

tt_notifier tt_job_notifier(tutti_job *job) {
    return (tt_notifier){forward, job};
}
