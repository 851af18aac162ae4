/* `-n`: this process starts mpiexec, and stays as the workers' *supervisor*.
 *
 * It passes on their standard error up to a mark, with which the job's speaker sends the exit
 * status. What follows is mpiexec's banners, and is dropped. If no mark comes, a worker has crashed
 * or never started, and what mpiexec says about that is shown. */
#ifndef TUTTI_CLI_LAUNCH_H
#define TUTTI_CLI_LAUNCH_H

#include "arguments.h"

/* Returns the job's exit status. */
int launch_workers(const arguments *parsed);

/* These are for the workers. */
bool has_supervisor(void);
/* The width of the supervisor's terminal, or -1 if it can show no bar. */
int supervisor_columns(void);
void tell_supervisor(int exit_status);

#endif
