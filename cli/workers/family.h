/* The processes that descend from this one, as /proc shows them. */
#ifndef TUTTI_CLI_WORKERS_FAMILY_H
#define TUTTI_CLI_WORKERS_FAMILY_H

#include <stdbool.h>
#include <sys/types.h>

bool descends_from(pid_t pid, pid_t ancestor);

typedef void relative_visitor(pid_t pid, void *user);
void visit_family(relative_visitor *visit, void *user);

typedef bool relative_test(pid_t pid, int signal_number);
/* Sends the signal to each descendant that passes the test, or to all without one. Returns how
 * many there were. */
int signal_family(int number, relative_test *test);

/* -1 unless mpiexec has started it as a worker. A worker's own children are none. */
int mpi_rank_of(pid_t pid);
bool catches_signal(pid_t pid, int number);

#endif
