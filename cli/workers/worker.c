#include "workers/worker.h"

#include "exit.h"
#include "workers/launch.h"
#include "workers/signals.h"
#include "workers/supervisor.h"
#include "workers/voice.h"

static bool must_launch(const arguments *parsed) {
    return (parsed->workers > 1 || parsed->restarts > 0) && tutti_job_launched_workers() <= 1 &&
           !find_supervisor().pid;
}

/* The workers get the whole line. Its -n agrees with the launcher's count. */
static int launch_workers(const arguments *parsed, const job_plan *plan) {
    return launch(&(launch_plan){.arguments = parsed->given,
                                 .workers = parsed->workers,
                                 .restarts = parsed->restarts,
                                 .max_time_s = parsed->max_time_s,
                                 .limit_s = plan->limit_s,
                                 .saves_on_signals = plan->saves_on_signals,
                                 .prints_json = parsed->json});
}

/* One worker speaks for the job, and does so before any exits and the launcher kills the rest. */
static int finish(tutti_job *job, tutti_status status) {
    const tutti_job_info *info = tutti_job_describe(job);
    bool speaks =
        info ? info->rank == info->speaker || voice_has_console() : voice_waits_for_its_turn();
    if (speaks) status = voice_finish(status);
    tutti_job_close(job, status);
    /* mpiexec takes seconds over a failure, and need hear only of one that leaves it work to do. */
    bool is_clean = info && status != TUTTI_ERR_WORKERS;
    return find_supervisor().pid && is_clean ? EXIT_DONE : exit_status(status);
}

static int be_worker(const arguments *parsed, const job_plan *plan) {
    follow_supervisor();
    if (plan->saves_on_signals) catch_stop_signals();
    stop_after(parsed->max_time_s);
    tutti_job *job = NULL;
    tutti_status status = tutti_job_open(&job);
    pass_stop_signals_to(job);
    tutti_job_set_activity(job, "working through the config");
    if (status == TUTTI_OK) status = voice_heed_alerts(job);
    if (status == TUTTI_OK) status = tutti_job_barrier(job); /* fails if the builds differ */
    if (status == TUTTI_OK) status = plan->work(parsed, job, plan->user);
    status = tutti_job_settle(job, status);
    pass_stop_signals_to(NULL);
    if (plan->settled) plan->settled(parsed, job, status);
    return finish(job, status);
}

int work_in_job(const arguments *parsed, const job_plan *plan) {
    if (must_launch(parsed)) return launch_workers(parsed, plan);
    int launched = tutti_job_launched_workers();
    if (parsed->workers && launched > 1 && parsed->workers != launched)
        return refuse_arguments(
            "-n %d disagrees with the launcher, which started %d workers; leave -n out",
            parsed->workers, launched);
    if (parsed->restarts && !find_supervisor().pid)
        return refuse_arguments("--restarts cannot work under a launcher of your own; use `tutti "
                                "run CONFIG -n WORKERS --restarts N`, or repeat the launcher");
    return be_worker(parsed, plan);
}
