/* Stands in for NVIDIA's management library, with only calls that read. GPUs 0 and 1 share NVLink;
 * GPU 2 sits on the other socket, without persistence; GPU 3 is lost. */
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, GPU_IS_LOST = 15, VERSION_MISMATCH = 18, NOT_SUPPORTED = 5 };

static int gpus[] = {0, 1, 2};

int nvmlInit_v2(void) {
    return getenv("MOCK_NVML_IS_STALE") ? VERSION_MISMATCH : SUCCESS;
}

int nvmlShutdown(void) {
    return SUCCESS;
}

const char *nvmlErrorString(int error) {
    return error == GPU_IS_LOST ? "GPU is lost" : "Driver/library version mismatch";
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = 4;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, int **gpu) {
    if (index == 3) return GPU_IS_LOST;
    *gpu = &gpus[index];
    return SUCCESS;
}

int nvmlDeviceGetName(const int *gpu, char *name, unsigned size) {
    snprintf(name, size, "Mock %d", *gpu);
    return SUCCESS;
}

int nvmlDeviceGetPersistenceMode(const int *gpu, int *is_on) {
    *is_on = *gpu != 2;
    return SUCCESS;
}

int nvmlDeviceGetTopologyCommonAncestor(const int *a, const int *b, int *level) {
    *level = *a + *b == 1 ? 10 : 50;
    return SUCCESS;
}

int nvmlDeviceGetP2PStatus(const int *a, const int *b, int capability, int *status) {
    (void)capability;
    *status = *a + *b == 1 ? SUCCESS : NOT_SUPPORTED;
    return SUCCESS;
}
