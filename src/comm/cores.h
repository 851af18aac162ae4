/* The processor time that this process may use. */
#ifndef TUTTI_COMM_CORES_H
#define TUTTI_COMM_CORES_H

#include <sched.h>

void tt_cores_allowed(cpu_set_t *cores);

/* The tightest CPU quota of this process's control groups, in cores, or INFINITY. The kernel's
 * files are sought under `root`, which is "" but for tests. */
double tt_cores_quota(const char *root);

#endif
