#include "workers/launch.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exit.h"
#include "workers/attempt.h"
#include "workers/signals.h"
#include "workers/supervisor.h"

/* mpiexec gives a death by a signal as a status: Open MPI's adds 128, and MPICH's does not. */
static bool is_deliberate(int status) {
    return status < 128 && status != SIGILL && status != SIGABRT && status != SIGBUS &&
           status != SIGFPE && status != SIGKILL && status != SIGSEGV && status != SIGTERM;
}

/* So a shell loop around the command ends too. */
static void die_by(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
}

static void name_the_dead(int worker) {
    char host[256] = "this host";
    gethostname(host, sizeof host - 1);
    fprintf(stderr, "tutti: worker %d on %s has died, and mpiexec has ended the others\n", worker,
            host);
}

/* Returns the outcome, as a mark would give it. */
static int explain_silence(const attempt *ended) {
    const launch_plan *plan = ended->plan;
    bool has_exited = WIFEXITED(ended->ending);
    int number = has_exited ? WEXITSTATUS(ended->ending) : WTERMSIG(ended->ending);
    if (plan->program && has_exited && (plan->workers == 1 || is_deliberate(number))) return number;
    if (ended->stop_signal && !plan->saves_on_signals) die_by(ended->stop_signal);
    if (ended->is_overdue)
        fprintf(stderr, "tutti: the workers gave no result within %g seconds, and were ended\n",
                plan->limit_s);
    else if (ended->first_to_end >= 0)
        name_the_dead(ended->first_to_end);
    else
        fprintf(stderr, "tutti: the workers ended without a result: %s %s %d\n",
                plan->workers > 1 ? "mpiexec" : "worker 0",
                has_exited ? "exited with status" : "was killed by signal", number);
    return EXIT_FAILED | CANNOT_END;
}

static int conclude(const attempt *ended, int status) {
    if (status != EXIT_DONE || !ended->output_error) return status;
    fprintf(stderr, "tutti: cannot write to standard output: %s\n", strerror(ended->output_error));
    return EXIT_FAILED;
}

static int open_signals(const launch_plan *plan) {
    sigset_t set;
    sigemptyset(&set);
    add_stop_signals(&set);
    if (plan->saves_on_signals) add_parting_signals(&set);
    sigaddset(&set, SIGTSTP);
    sigaddset(&set, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); /* if ignored, it would leave nothing to wait for */
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

int launch(const launch_plan *plan) {
    int signals = open_signals(plan);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* workers stay descendants when mpiexec is gone */
    stop_after(plan->max_time_s);
    for (int restarts = 0;; restarts++) {
        attempt job = {plan, signals, restarts};
        run_attempt(&job);
        int outcome = job.outcome != NO_OUTCOME ? job.outcome : explain_silence(&job);
        if (outcome != (EXIT_FAILED | CANNOT_END) || job.stop_signal || restarts == plan->restarts)
            return conclude(&job, outcome & ~CANNOT_END);
        fprintf(stderr, "Starting the workers again: restart %d of %d.\n", restarts + 1,
                plan->restarts);
    }
}
