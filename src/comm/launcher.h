/* What the program that started this process says about the job, through the environment. */
#ifndef TUTTI_COMM_LAUNCHER_H
#define TUTTI_COMM_LAUNCHER_H

#include "base/error.h"

typedef struct tt_launcher {
    int workers;    /* 0 if it does not say, or there is none */
    bool needs_mpi; /* it may have started other workers that MPI can reach */
    const char *variable, *advice;
} tt_launcher;

tt_launcher tt_launcher_find(void);

/* Refuses a job that MPI sees otherwise, in which every worker would train alone. */
TT_MUST_USE tutti_status tt_launcher_check(const tt_launcher *launcher, const char *mpi_name,
                                           int mpi_workers);

#endif
