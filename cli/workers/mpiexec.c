#include "workers/mpiexec.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Settings travel as variables rather than flags: each MPI ignores the others', and one that the
 * user has set wins. */
typedef struct setting {
    const char *name, *value;
} setting;

static const setting always[] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    /* More workers than cores. */
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
    /* By default, all of a worker's threads would share one core. */
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"PRTE_MCA_hwloc_default_binding_policy", "none"},
    {NULL},
};

/* Shared memory and loopback only. Not probing for network cards also saves most of the start. */
static const setting on_one_host[] = {
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "self,vader"},
    {"OMPI_MCA_plm", "isolated"},
    {"OMPI_MCA_oob_tcp_if_include", "lo"},
    {"OMPI_MCA_btl_tcp_if_include", "lo"},
    {"PRTE_MCA_oob_tcp_if_include", "lo"},
    {"HYDRA_LAUNCHER", "fork"},
    {"HYDRA_IFACE", "lo"},
    {"UCX_TLS", "self,sm"},
    {NULL},
};

static void apply(const setting *settings) {
    for (; settings->name; settings++)
        setenv(settings->name, settings->value, 0);
}

/* Given a batch system's allocation or a host file, mpiexec spreads the workers over it. */
static bool has_other_hosts(void) {
    static const char *const lists[] = {"PBS_NODEFILE", "LSB_MCPU_HOSTS", "PE_HOSTFILE",
                                        "HYDRA_HOST_FILE", "OMPI_MCA_orte_default_hostfile"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        if (getenv(lists[i])) return true;
    return getenv("SLURM_JOB_ID") != NULL;
}

static const char *find_mpiexec(void) {
    const char *chosen = getenv("TUTTI_MPIEXEC");
    return chosen && *chosen ? chosen : TUTTI_MPIEXEC;
}

/* Returns only if it cannot. `start` ends with the workers' program. */
static void execute(const char *const *start, size_t n_start, char *const *rest) {
    size_t n_rest = 0;
    while (rest[n_rest])
        n_rest++;
    const char **words = calloc(n_start + n_rest + 1, sizeof *words);
    if (!words) return;
    memcpy(words, start, n_start * sizeof *words);
    memcpy(words + n_start, rest, n_rest * sizeof *words);
    execvp(words[0], (char *const *)words);
    free(words);
}

static void become_mpiexec(const char *program, const launch_plan *plan) {
    const char *mpiexec = find_mpiexec();
    if (!*mpiexec) {
        fputs("tutti: -n needs MPI, and this build has none; install MPI and build again\n",
              stderr);
        return;
    }
    apply(always);
    if (!has_other_hosts()) apply(on_one_host);
    char workers[16];
    snprintf(workers, sizeof workers, "%d", plan->workers);
    setenv("TUTTI_WORKERS", workers, 1);
    const char *start[] = {mpiexec, "-n", workers, program};
    execute(start, sizeof start / sizeof *start, plan->arguments);
    fprintf(stderr, "tutti: cannot run %s: %s; set TUTTI_MPIEXEC to its path\n", mpiexec,
            strerror(errno));
}

void become_workers(const launch_plan *plan) {
    char self[PATH_MAX];
    const char *program = plan->program ? plan->program : realpath("/proc/self/exe", self);
    if (program && plan->workers > 1) {
        become_mpiexec(program, plan);
        return;
    }
    if (program) execute(&program, 1, plan->arguments);
    fprintf(stderr, "tutti: cannot run %s: %s\n", program ? program : "itself", strerror(errno));
}
