#include "mpiexec.h"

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

/* The workers get the whole line. Its -n agrees with the launcher's count, and so starts no more.
 */
static void execute(const char *mpiexec, const char *self, const arguments *parsed) {
    char workers[16];
    snprintf(workers, sizeof workers, "%d", parsed->workers);
    const char *start[] = {mpiexec, "-n", workers, self};
    size_t n_start = sizeof start / sizeof *start, n_given = 0;
    while (parsed->given[n_given])
        n_given++;
    const char **words = calloc(n_start + n_given + 1, sizeof *words);
    if (!words) return;
    memcpy(words, start, sizeof start);
    memcpy(words + n_start, parsed->given, n_given * sizeof *words);
    setenv("TUTTI_WORKERS", workers, 1);
    execvp(mpiexec, (char *const *)words);
    free(words);
}

void become_mpiexec(const arguments *parsed) {
    const char *mpiexec = find_mpiexec();
    if (!*mpiexec) {
        fputs("tutti: -n needs MPI, and this build has none; install MPI and build again\n",
              stderr);
        return;
    }
    apply(always);
    if (!has_other_hosts()) apply(on_one_host);
    char self[PATH_MAX];
    if (realpath("/proc/self/exe", self)) execute(mpiexec, self, parsed);
    fprintf(stderr, "tutti: cannot run %s: %s; set TUTTI_MPIEXEC to its path\n", mpiexec,
            strerror(errno));
}
