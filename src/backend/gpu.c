#include "backend/gpu.h"

#include <dlfcn.h>
#include <pthread.h>

#include "backend/cuda/module.h"
#include "base/module.h"

static const tt_module module = {"tutti-cuda.so", "TUTTI_CUDA_MODULE", "the CUDA toolkit",
                                 "tutti_cuda", TT_CUDA_VERSION};

/* Loading the module maps cuBLAS, which a run on the CPU should not pay for. */
static tutti_status check_for_driver(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES"), *chosen = getenv(module.variable);
    if (visible && (!*visible || *visible == '-'))
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "CUDA_VISIBLE_DEVICES hides every GPU");
    if ((chosen && *chosen) || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "there is no GPU with an NVIDIA driver (libcuda.so.1)");
}

static tutti_status load(const tt_cuda_module **cuda) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const tt_cuda_module *loaded;
    TT_TRY(check_for_driver());
    pthread_mutex_lock(&lock);
    if (!loaded && (loaded = tt_module_load(&module))) loaded->attach(tt_error_set);
    *cuda = loaded;
    pthread_mutex_unlock(&lock);
    return *cuda ? TUTTI_OK : TUTTI_ERR_SYSTEM;
}

tutti_status tt_gpu_count(int *n_gpus) {
    const tt_cuda_module *cuda = NULL;
    *n_gpus = 0;
    TT_TRY(load(&cuda));
    return cuda->count(n_gpus);
}

tutti_status tt_gpu_open(int number, tt_device **device) {
    const tt_cuda_module *cuda = NULL;
    int n_gpus = 0;
    *device = NULL;
    TT_TRY(load(&cuda));
    TT_TRY(cuda->count(&n_gpus));
    if (number >= 0 && number < n_gpus) return cuda->open(number, device);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return TT_FAIL(TUTTI_ERR_USAGE, "there is no GPU %d: %s %d, and they count from 0", number,
                   visible ? "CUDA_VISIBLE_DEVICES leaves" : "this host has", n_gpus);
}

tutti_status tt_gpu_check_type(tt_type type) {
    if (type == TT_FLOAT) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "only the CPU computes in double precision");
}
