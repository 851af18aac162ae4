/* How mpiexec is called. */
#ifndef TUTTI_CLI_MPIEXEC_H
#define TUTTI_CLI_MPIEXEC_H

#include "arguments.h"

/* Replaces this process by an mpiexec that runs this program again, on each worker. Returns, with
 * a message shown, only if it cannot. */
void become_mpiexec(const arguments *parsed);

#endif
