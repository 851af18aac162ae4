/* NVIDIA's GPUs, through the driver's management library, which is loaded only here. */
#include <dlfcn.h>
#include <string.h>

#include "doctor/findings.h"

enum { MOST_GPUS = 64, NAME_SIZE = 96 };
/* From nvml.h. */
enum { SUCCESS = 0, P2P_READ = 0, P2P_NVLINK = 2, P2P_OK = 0 };

typedef struct nvml {
    int (*init)(void), (*shutdown)(void);
    const char *(*explain)(int error);
    int (*count)(unsigned *count);
    int (*handle)(unsigned index, void **gpu);
    int (*name)(void *gpu, char *name, unsigned size);
    int (*persistence)(void *gpu, int *is_on);
    int (*ancestor)(void *a, void *b, int *level);
    int (*p2p)(void *a, void *b, int capability, int *status);

    void *gpus[MOST_GPUS]; /* NULL for one that does not answer */
    unsigned n_gpus;
} nvml;

static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool find_all(void *library, nvml *n) {
    return find(library, "nvmlInit_v2", &n->init) && find(library, "nvmlShutdown", &n->shutdown) &&
           find(library, "nvmlErrorString", &n->explain) &&
           find(library, "nvmlDeviceGetCount_v2", &n->count) &&
           find(library, "nvmlDeviceGetHandleByIndex_v2", &n->handle) &&
           find(library, "nvmlDeviceGetName", &n->name) &&
           find(library, "nvmlDeviceGetPersistenceMode", &n->persistence) &&
           find(library, "nvmlDeviceGetTopologyCommonAncestor", &n->ancestor) &&
           find(library, "nvmlDeviceGetP2PStatus", &n->p2p);
}

static void describe_gpu(tt_findings *findings, nvml *n, unsigned index) {
    char name[NAME_SIZE] = "";
    int is_persistent = 0, error = n->handle(index, &n->gpus[index]);
    if (error == SUCCESS) error = n->name(n->gpus[index], name, sizeof name);
    if (error != SUCCESS) {
        n->gpus[index] = NULL;
        tt_finding_advise(tt_findings_add(findings, "gpu", "GPU %u does not answer: %s", index,
                                          n->explain(error)),
                          "see `nvidia-smi -i %u` and the kernel's log", index);
        return;
    }
    bool is_known = n->persistence(n->gpus[index], &is_persistent) == SUCCESS;
    tt_finding *finding =
        tt_findings_add(findings, "gpu", "GPU %u: %s; persistence mode %s", index, name,
                        !is_known       ? "unknown"
                        : is_persistent ? "on"
                                        : "off");
    tt_finding_add_field(finding, "\"gpu\":%u,\"persistence\":%s", index,
                         !is_known       ? "null"
                         : is_persistent ? "true"
                                         : "false");
    if (is_known && !is_persistent)
        tt_finding_advise(finding,
                          "each start then sets the GPU up anew, which takes seconds; have "
                          "root run nvidia-persistenced, or `nvidia-smi -i %u -pm 1`",
                          index);
}

static bool can(const nvml *n, unsigned a, unsigned b, int capability) {
    int status = -1;
    return n->p2p(n->gpus[a], n->gpus[b], capability, &status) == SUCCESS && status == P2P_OK;
}

static const char *path_between(const nvml *n, unsigned a, unsigned b) {
    static const char *const levels[] = {"board",         "PCIe switch",
                                         "PCIe switches", "host bridge",
                                         "host bridges",  "sockets"}; /* NVML counts in tens */
    int level = -1;
    if (can(n, a, b, P2P_NVLINK)) return "NVLink";
    if (n->ancestor(n->gpus[a], n->gpus[b], &level) != SUCCESS || level < 0 ||
        (size_t)level / 10 >= TT_COUNT(levels))
        return "unknown path";
    return levels[level / 10];
}

static void describe_peers(tt_findings *findings, const nvml *n, unsigned index) {
    tt_text peers = {0};
    unsigned n_apart = 0;
    for (unsigned other = 0; other < n->n_gpus; other++) {
        if (other == index || !n->gpus[other]) continue;
        bool is_direct = can(n, index, other, P2P_READ);
        n_apart += !is_direct;
        tt_text_format(&peers, "%s%u (%s%s)", peers.length ? ", " : "", other,
                       path_between(n, index, other), is_direct ? "" : "; no peer-to-peer");
    }
    if (peers.length) {
        tt_finding *finding =
            tt_findings_add(findings, "topology", "GPU %u reaches %s", index, peers.bytes);
        tt_finding_add_field(finding, "\"gpu\":%u,\"without_p2p\":%u", index, n_apart);
        if (n_apart)
            tt_finding_advise(finding,
                              "copies without peer-to-peer go through the host's memory; "
                              "keep a job to GPUs that have it, with CUDA_VISIBLE_DEVICES");
    }
    tt_text_free(&peers);
}

static void describe_all(tt_findings *findings, nvml *n) {
    int error = n->init();
    bool has_started = error == SUCCESS;
    if (has_started) error = n->count(&n->n_gpus);
    n->n_gpus = error == SUCCESS ? (unsigned)tt_min(n->n_gpus, MOST_GPUS) : 0;
    if (error != SUCCESS)
        tt_finding_advise(tt_findings_add(findings, "gpu", "NVIDIA's driver does not answer: %s",
                                          n->explain(error)),
                          "see `nvidia-smi`; after an update of the driver, restart the host");
    else if (n->n_gpus == 0)
        tt_findings_add(findings, "gpu", "no GPU: NVIDIA's driver lists none");
    for (unsigned i = 0; i < n->n_gpus; i++)
        describe_gpu(findings, n, i);
    for (unsigned i = 0; i < n->n_gpus; i++)
        if (n->gpus[i]) describe_peers(findings, n, i);
    if (has_started) n->shutdown();
}

size_t tt_examine_gpus(tt_findings *findings, const char *library) {
    nvml n = {0};
    void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!loaded) {
        tt_findings_add(findings, "gpu", "no GPU: NVIDIA's driver is not installed");
        return 0;
    }
    if (find_all(loaded, &n))
        describe_all(findings, &n);
    else
        tt_finding_advise(tt_findings_add(findings, "gpu", "%s lacks a function", library),
                          "update NVIDIA's driver");
    dlclose(loaded);
    return n.n_gpus;
}
