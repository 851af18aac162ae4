/* One start of the workers, as their supervisor lives through it. */
#ifndef TUTTI_CLI_WORKERS_ATTEMPT_H
#define TUTTI_CLI_WORKERS_ATTEMPT_H

#include <sys/types.h>

#include "workers/launch.h"
#include "workers/sieve.h"

enum { NO_OUTCOME = -1 };

typedef struct attempt {
    /* Set by the caller, who leaves the rest zeroed. */
    const launch_plan *plan;
    int signals; /* a signalfd with SIGCHLD, SIGTSTP and those of signals.h */
    int restarts_made;

    /* The results. */
    int outcome;      /* from the workers' mark */
    int ending;       /* of the child, as waitpid gives it */
    int stop_signal;  /* the last that came, or 0 */
    int first_to_end; /* of several workers, or -1 */
    int output_error; /* an errno value, if standard output could not be written */
    bool is_overdue;

    pid_t child; /* mpiexec, or a lone worker; 0 once it has ended */
    int errors;  /* its standard error; -1 once that has ended */
    sieve output;
    bool is_marked, is_mid_line, is_stop_delivered;
    double stop_time, deadline;
} attempt;

/* Returns when the workers have ended. */
void run_attempt(attempt *self);

#endif
