/* `-n` and `--restarts`: this process starts the workers, and stays as their *supervisor*. It hands
 * them the signals to stop, starts them again if one dies, and leaves none behind. */
#ifndef TUTTI_CLI_WORKERS_LAUNCH_H
#define TUTTI_CLI_WORKERS_LAUNCH_H

#include <stdbool.h>

typedef struct launch_plan {
    const char *program;    /* is sought on the PATH; NULL for this command (supervisor.h) */
    char *const *arguments; /* after the program's name, up to a NULL */
    int workers;            /* more than one are started through mpiexec */
    int restarts;           /* at most */
    double max_time_s;      /* after which the workers get SIGUSR1; 0 for never */
    double limit_s;         /* after which they are killed; 0 for never */
    bool saves_on_signals;  /* so a signal waits until the workers have their handlers */
    bool prints_json;       /* and nothing else, on standard output */
} launch_plan;

/* Returns the job's exit status. */
int launch(const launch_plan *plan);

#endif
