/* A worker waits for a sum inside its GPU's driver, where nothing can reach it. So a thread watches
 * the sums, and aborts them when the library reports an error, the job fails or time runs out. */
#include "sync/fabric.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/background.h"
#include "base/clock.h"
#include "comm/health/process.h"

static const double SPIN_S = 2e-3, NAP_S = 1e-3, WATCH_EVERY_S = 0.05;
/* Broken peer-to-peer shows as a hang, as does a worker that could not join. There is another way
 * to take, so these end early. */
static const double LONGEST_JOIN_S = 180, LONGEST_TEST_S = 60, LONGEST_FAREWELL_S = 5;

struct tt_fabric {
    tt_comm *comm;
    tt_device *device;
    const tt_peer_calls *calls;
    pthread_t watcher;
    bool is_watched;

    pthread_mutex_t lock; /* of all below */
    pthread_cond_t wake;
    tt_peers *peers;
    uint64_t n_started, n_awaited;
    tt_peers_progress progress;
    double last_movement;
    tt_failure failure;
    bool is_closing;
};

/* Up to `watch`, all are for a thread that holds the lock. */

static tutti_status give_up(tt_fabric *f, tutti_status status) {
    if (status == TUTTI_OK || f->failure.status != TUTTI_OK) return status;
    tt_failure_capture(&f->failure, status);
    if (f->peers) f->calls->abort(f->peers);
    return status;
}

static tutti_status heed(tt_fabric *f, const char *problem) {
    if (!problem) return TUTTI_OK;
    return give_up(f, TT_FAIL(TUTTI_ERR_WORKERS, "NCCL failed on worker %d: %s",
                              tt_comm_info(f->comm)->rank, problem));
}

static tutti_status look(tt_fabric *f, double limit_s) {
    TT_TRY(tt_failure_raise(&f->failure));
    TT_TRY(give_up(f, tt_comm_check_others(f->comm)));
    uint64_t n_before = f->progress.n_done;
    TT_TRY(heed(f, f->calls->poll(f->peers, &f->progress)));
    bool is_due = f->progress.is_busy || f->progress.n_done < f->n_awaited;
    if (!is_due || f->progress.n_done > n_before) f->last_movement = tt_now();
    if (tt_now() - f->last_movement < limit_s) return TUTTI_OK;
    return give_up(f, TT_FAIL(TUTTI_ERR_WORKERS,
                              "NCCL has not moved on worker %d for %g seconds; check the GPUs with "
                              "`tutti doctor`, and run with NCCL_DEBUG=INFO",
                              tt_comm_info(f->comm)->rank, limit_s));
}

/* Until the last call is over, and at least `n_sums` are done. */
static tutti_status poll_until(tt_fabric *f, uint64_t n_sums, double limit_s) {
    double start = tt_now();
    if (f->progress.n_done >= f->n_awaited) f->last_movement = start;
    f->n_awaited = tt_max(f->n_awaited, n_sums);
    for (;;) {
        TT_TRY(look(f, limit_s));
        if (!f->progress.is_busy && f->progress.n_done >= n_sums) return TUTTI_OK;
        if (tt_now() - start < SPIN_S)
            sched_yield();
        else
            tt_wait_until(&f->wake, &f->lock, tt_now() + NAP_S);
    }
}

static tutti_status start_sum(tt_fabric *f, void *values, size_t count, double limit_s) {
    TT_TRY(tt_failure_raise(&f->failure));
    TT_TRY(heed(f, f->calls->start_sum(f->peers, values, count)));
    TT_TRY(poll_until(f, 0, limit_s));
    f->n_started++;
    return heed(f, f->calls->seal_sum(f->peers));
}

static void *watch(void *fabric) {
    tt_fabric *f = fabric;
    tt_process_overlook_thread();
    pthread_mutex_lock(&f->lock);
    while (!f->is_closing) {
        if (f->progress.n_done < f->n_started && look(f, tt_comm_timeout(f->comm)) != TUTTI_OK)
            break;
        tt_wait_until(&f->wake, &f->lock, tt_now() + WATCH_EVERY_S);
    }
    pthread_mutex_unlock(&f->lock);
    return NULL;
}

tutti_status tt_fabric_start_sum(tt_fabric *f, void *values, size_t count, uint64_t *number) {
    pthread_mutex_lock(&f->lock);
    tutti_status status = start_sum(f, values, count, tt_comm_timeout(f->comm));
    *number = f->n_started;
    pthread_mutex_unlock(&f->lock);
    return status;
}

tutti_status tt_fabric_await(tt_fabric *f, uint64_t number) {
    pthread_mutex_lock(&f->lock);
    tutti_status status = tt_failure_raise(&f->failure);
    if (status == TUTTI_OK && number > f->n_awaited) {
        if (f->progress.n_done >= f->n_awaited) f->last_movement = tt_now();
        f->n_awaited = number;
        status = heed(f, f->calls->await(f->peers, number));
    }
    pthread_mutex_unlock(&f->lock);
    return status;
}

tutti_status tt_fabric_check(tt_fabric *f) {
    pthread_mutex_lock(&f->lock);
    tutti_status status = tt_failure_raise(&f->failure);
    pthread_mutex_unlock(&f->lock);
    return status;
}

/* The others may close much later, so this waits for them only briefly. */
static void take_leave(tt_fabric *f) {
    if (poll_until(f, f->n_started, tt_comm_timeout(f->comm)) == TUTTI_OK &&
        heed(f, f->calls->leave(f->peers)) == TUTTI_OK)
        poll_until(f, 0, LONGEST_FAREWELL_S);
}

void tt_fabric_close(tt_fabric *f) {
    if (!f) return;
    tt_failure earlier;
    tt_failure_capture(&earlier, TUTTI_ERR_WORKERS);
    pthread_mutex_lock(&f->lock);
    f->is_closing = true;
    pthread_cond_broadcast(&f->wake);
    if (f->is_watched)
        take_leave(f);
    else
        give_up(f, TUTTI_ERR_WORKERS);
    pthread_mutex_unlock(&f->lock);
    if (f->is_watched) pthread_join(f->watcher, NULL);
    if (f->peers) f->calls->close(f->peers);
    pthread_cond_destroy(&f->wake);
    pthread_mutex_destroy(&f->lock);
    free(f);
    tt_failure_raise(&earlier);
}

/* Setting up, in stages. After each, the workers learn whether all have come through it. */

/* One size for each of the library's ways to add. */
static const size_t test_sizes[] = {8, 16 * 1024, 1024 * 1024};

static float test_value(size_t index, int rank) {
    return (float)(index % 251 + (size_t)rank);
}

static tutti_status test_sum(tt_fabric *f, tt_view on_device, float *values, double limit_s,
                             bool *is_right) {
    const tutti_job_info *job = tt_comm_info(f->comm);
    for (size_t i = 0; i < on_device.cols; i++)
        values[i] = test_value(i, job->rank);
    f->device->backend->upload(f->device, on_device, values, TT_FLOAT);
    TT_TRY(tt_device_finish(f->device));
    TT_TRY(start_sum(f, on_device.data, on_device.cols, limit_s));
    TT_TRY(poll_until(f, f->n_started, limit_s));
    TT_TRY(heed(f, f->calls->await(f->peers, f->n_started)));
    f->device->backend->download(f->device, on_device, values, TT_FLOAT);
    for (size_t i = 0; i < on_device.cols; i++) {
        double mean = (test_value(i, 0) + test_value(i, job->workers - 1)) / 2;
        *is_right &= values[i] == (float)(mean * job->workers);
    }
    return TUTTI_OK;
}

static tutti_status join_and_test(tt_fabric *f, const tt_venue *venue) {
    const tutti_job_info *job = tt_comm_info(f->comm);
    double limit_s = fmin(tt_comm_timeout(f->comm), LONGEST_TEST_S);
    size_t most = test_sizes[TT_COUNT(test_sizes) - 1];
    tt_thread_name own = tt_process_overlook_thread(); /* NCCL's threads poll, stuck or not */
    const char *problem = f->calls->join(f->peers, venue, job->rank, job->workers);
    tt_process_heed_thread(own);
    TT_TRY(heed(f, problem));
    TT_TRY(poll_until(f, 0, fmin(tt_comm_timeout(f->comm), LONGEST_JOIN_S)));
    void *memory = NULL;
    bool is_right = true; /* told only at the end, or the others would wait for the next sum */
    float *values = malloc(most * sizeof *values);
    tutti_status status =
        values ? tt_device_alloc(f->device, most, "testing NCCL", &memory) : TT_NO_MEMORY();
    for (size_t i = 0; i < TT_COUNT(test_sizes) && status == TUTTI_OK; i++)
        status = test_sum(f, tt_device_span(f->device, memory, 0, test_sizes[i]), values, limit_s,
                          &is_right);
    tt_device_release(f->device, memory);
    free(values);
    if (status != TUTTI_OK || is_right) return status;
    return heed(f, "its test sum is wrong, as when ACS or an IOMMU breaks peer-to-peer");
}

typedef struct report {
    char gpu[TT_DEVICE_ID_SIZE];
    tt_venue venue;    /* worker 0's */
    char problem[512]; /* empty if there is none */
} report;

/* `*problem` is the first worker's that has one, or NULL. */
static tutti_status confer(tt_fabric *f, report *mine, tutti_status outcome, report *all,
                           const char **problem) {
    if (outcome != TUTTI_OK)
        snprintf(mine->problem, sizeof mine->problem, "%s", tt_error_message());
    TT_TRY(tt_comm_gather(f->comm, TT_FOR_SETUP, mine, sizeof *mine, all));
    *problem = NULL;
    for (int worker = tt_comm_info(f->comm)->workers; worker-- > 0;)
        if (*all[worker].problem) *problem = all[worker].problem;
    return TUTTI_OK;
}

static bool any_share_a_gpu(const report *all, int workers) {
    for (int a = 0; a < workers; a++)
        for (int b = 0; b < a; b++)
            if (memcmp(all[a].gpu, all[b].gpu, sizeof all->gpu) == 0) return true;
    return false;
}

static tutti_status load(tt_fabric *f, tt_venue *venue) {
    TT_TRY(heed(f, f->calls->open(f->device, &f->peers)));
    return tt_comm_info(f->comm)->rank ? TUTTI_OK : heed(f, f->calls->make_venue(f->peers, venue));
}

/* Leaves `is_watched` set if the fabric works. */
static tutti_status set_up(tt_fabric *f, report *all, tt_notifier notifier) {
    report mine = {0};
    const char *problem = NULL;
    memcpy(mine.gpu, f->device->id, sizeof mine.gpu);
    TT_TRY(confer(f, &mine, TUTTI_OK, all, &problem));
    if (any_share_a_gpu(all, tt_comm_info(f->comm)->workers)) {
        tt_note(notifier, "Sums go through MPI and pinned memory, since workers share a GPU.");
        return TUTTI_OK;
    }
    TT_TRY(confer(f, &mine, load(f, &mine.venue), all, &problem));
    if (!problem) TT_TRY(confer(f, &mine, join_and_test(f, &all[0].venue), all, &problem));
    if (problem) {
        tt_warn(notifier, "sums go through MPI and pinned memory, which is slower, since %s",
                problem);
        return TUTTI_OK;
    }
    tt_note(notifier, "Sums go through NCCL, which has passed its test.");
    TT_TRY(tt_background_start(&f->watcher, watch, f));
    f->is_watched = true;
    return TUTTI_OK;
}

tutti_status tt_fabric_open(tt_comm *comm, tt_device *device, tt_notifier notifier,
                            tt_fabric **fabric) {
    *fabric = NULL;
    tt_fabric *f = malloc(sizeof *f);
    if (!f) return TT_NO_MEMORY();
    *f = (tt_fabric){comm, device, device->backend->peers};
    pthread_mutex_init(&f->lock, NULL);
    tt_condition_init(&f->wake);
    report *all = calloc((size_t)tt_comm_info(comm)->workers, sizeof *all);
    pthread_mutex_lock(&f->lock);
    tutti_status status = all ? set_up(f, all, notifier) : TT_NO_MEMORY();
    pthread_mutex_unlock(&f->lock);
    free(all);
    if (f->is_watched)
        *fabric = f;
    else
        tt_fabric_close(f);
    return status;
}
