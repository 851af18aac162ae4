#include "comm/launcher.h"

#include <limits.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/number.h"

static const char use_own_mpiexec[] =
    "use the mpiexec of the MPI that tutti was built with, or `tutti run CONFIG -n WORKERS`";

/* The nearest launcher comes first: inside Slurm, mpiexec starts its own daemons through srun.
 * SLURM_NTASKS is not here, since a lone process in a batch script sees it too. */
static const tt_launcher launchers[] = {
    {.variable = "TUTTI_WORKERS", .advice = "the mpiexec that -n ran belongs to another MPI"},
    {.variable = "OMPI_COMM_WORLD_SIZE", .advice = use_own_mpiexec},
    {.variable = "MV2_COMM_WORLD_SIZE", .advice = use_own_mpiexec},
    {.variable = "PMI_SIZE", .advice = use_own_mpiexec},
    {.variable = "SLURM_STEP_NUM_TASKS", .advice = "try `srun --mpi=pmix` or `srun --mpi=pmi2`"},
};

static const tt_launcher torchrun = {
    .variable = "WORLD_SIZE",
    .advice = "torchrun does not start MPI, so use mpiexec or `tutti run CONFIG -n WORKERS`, or "
              "unset the variable"};

static tt_launcher with_count(tt_launcher launcher) {
    const char *text = getenv(launcher.variable);
    uint64_t count = 0;
    if (text && tt_parse_unsigned(text, &count) && count <= INT_MAX) launcher.workers = (int)count;
    return launcher;
}

tt_launcher tt_launcher_find(void) {
    for (size_t i = 0; i < TT_COUNT(launchers); i++) {
        tt_launcher launcher = with_count(launchers[i]);
        launcher.needs_mpi = launcher.workers > 1;
        if (launcher.workers) return launcher;
    }
    /* A bare PMIx launcher gives no count. */
    return (tt_launcher){.needs_mpi = getenv("PMIX_RANK") != NULL};
}

static tutti_status refuse(const tt_launcher *launcher, const char *mpi_name, int mpi_workers) {
    return TT_FAIL(TUTTI_ERR_USAGE, "the launcher started %d workers (%s=%d), but %s sees %d; %s",
                   launcher->workers, launcher->variable, launcher->workers, mpi_name, mpi_workers,
                   launcher->advice);
}

tutti_status tt_launcher_check(const tt_launcher *launcher, const char *mpi_name, int mpi_workers) {
    if (launcher->workers && launcher->workers != mpi_workers)
        return refuse(launcher, mpi_name, mpi_workers);
    /* Clusters also set it to a count of hosts, so only a count above MPI's shows a split job. */
    tt_launcher outer = with_count(torchrun);
    return outer.workers > mpi_workers ? refuse(&outer, mpi_name, mpi_workers) : TUTTI_OK;
}
