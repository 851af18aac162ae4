/* What passes between the supervisor (launch.h) and workers that are this command.
 *
 * The supervisor passes on their standard error up to a *mark*, with which the job's speaker sends
 * the outcome. What follows is mpiexec's banners, and is dropped. If no mark comes, a worker has
 * crashed or never started, and what mpiexec says about that is shown. */
#ifndef TUTTI_CLI_WORKERS_SUPERVISOR_H
#define TUTTI_CLI_WORKERS_SUPERVISOR_H

#include <stdbool.h>

/* No message can hold the mark. The byte after it is the exit status, with the flag if the workers
 * cannot end by themselves, as when one of them is lost. */
enum { MARK = '\0', CANNOT_END = 0x80 };

typedef struct supervisor {
    int pid;     /* 0 if there is none */
    int columns; /* of its terminal, or -1 if it can show no bar */
    int restarts_made;
} supervisor;

/* Tells the processes that this one will start. */
void introduce_supervisor(supervisor self);

/* These are for the workers. */
supervisor find_supervisor(void);
void tell_supervisor(int outcome);
/* From now on, this process ends as soon as a supervisor on its host does. */
void follow_supervisor(void);

#endif
