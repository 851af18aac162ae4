/* Standard output, on its way from mpiexec. MPICH's has its own say there after a death, Open MPI's
 * crashes on a broken pipe, and a failed write would go unreported. */
#ifndef TUTTI_CLI_WORKERS_SIEVE_H
#define TUTTI_CLI_WORKERS_SIEVE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

/* A zeroed one does nothing. It has a thread, so that a slow reader holds up no signal. */
typedef struct sieve {
    FILE *input;
    bool is_json;
    pthread_t thread;
    int error; /* of the first write that failed */
} sieve;

/* Takes over `input`, and passes it to standard output. If that is for JSON, other lines go to
 * standard error. If the reader goes away, the process gets SIGPIPE. Sets errno if it fails. */
bool sieve_open(sieve *self, int input, bool is_json);
/* Waits for the input's end. Returns 0, or the errno value of a failed write. */
int sieve_close(sieve *self);

#endif
