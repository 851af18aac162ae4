/* For tests on several real workers: `mpiexec -n WORKERS PROGRAM SCENARIO`. */
#ifndef TUTTI_TESTS_RANKS_H
#define TUTTI_TESTS_RANKS_H

#include "base/array.h"
#include "comm/comm.h"

extern tt_comm *comm;
extern int rank, workers;
extern const char *hosts; /* a letter for each worker, from add_placed_scenario; else NULL */

void check(bool holds, const char *condition, int line);
#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == TUTTI_OK)

/* Closes the job with this worker's status, and checks the job's and how its message starts. */
void ends_with(tutti_status mine, tutti_status expected, const char *message);
/* Zeroed. */
void *allocate(size_t size);
/* Collective. What all workers have sent so far to other made-up hosts. */
uint64_t bytes_abroad(void);

typedef struct scenario {
    const char *name;
    void (*run)(void); /* closes the job */
} scenario;

/* Opens the job, and runs the scenario that the argument names. Returns the exit status. */
int run_scenario(int argc, char **argv, const scenario *scenarios, size_t count);

#endif
