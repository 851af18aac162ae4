/* How mpiexec is called. */
#ifndef TUTTI_CLI_WORKERS_MPIEXEC_H
#define TUTTI_CLI_WORKERS_MPIEXEC_H

#include "workers/launch.h"

/* Replaces this process by an mpiexec that runs the plan's program on each worker; or, for a lone
 * worker, by that program. Returns, with a message shown, only if it cannot. */
void become_workers(const launch_plan *plan);

#endif
