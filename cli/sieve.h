/* Keeps standard output to JSON where it passes through mpiexec. MPICH's has its own say there
 * after a death, and neither MPI's reports a failed write. */
#ifndef TUTTI_CLI_SIEVE_H
#define TUTTI_CLI_SIEVE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

/* A zeroed one does nothing. It has a thread, so that a slow reader holds up no signal. */
typedef struct sieve {
    FILE *input;
    pthread_t thread;
    int error; /* of the first write that failed */
} sieve;

/* Passes lines of JSON from `input`, which it takes over, to standard output, and other lines to
 * standard error. If the reader goes away, the process gets SIGPIPE. Sets errno if it fails. */
bool sieve_open(sieve *self, int input);
/* Waits for the input's end. Returns 0, or the errno value of a failed write. */
int sieve_close(sieve *self);

#endif
