/* Which worker ended first. MPICH's launcher kills the others before they can say. */
#ifndef TUTTI_CLI_WORKERS_DEATHS_H
#define TUTTI_CLI_WORKERS_DEATHS_H

#include <stdbool.h>

typedef struct deaths {
    int order;      /* an epoll set, which lists the ended processes in the order of their ends */
    int *processes; /* for each worker; -1 until it has been found */
    int workers, n_found;
} deaths;

void deaths_open(deaths *self, int workers);
/* Looks among this process's descendants. Tells whether there are more to find. */
bool deaths_find_workers(deaths *self);
/* Returns the first worker that has ended; or -1, also if some were never found. */
int deaths_close(deaths *self);

#endif
