#include "backend/gpu.h"

#include "backend/cuda/module.h"
#include "base/module.h"

static const tt_cuda_module *load(void) {
    static const tt_module module = {.file = "tutti-cuda.so",
                                     .variable = "TUTTI_CUDA_MODULE",
                                     .needs = "the CUDA toolkit",
                                     .symbol = "tutti_cuda",
                                     .version = TT_CUDA_VERSION};
    const tt_cuda_module *cuda = tt_module_load(&module);
    if (cuda) cuda->attach(tt_error_set);
    return cuda;
}

tutti_status tt_gpu_count(int *n_gpus) {
    *n_gpus = 0;
    const tt_cuda_module *cuda = load();
    return cuda ? cuda->count(n_gpus) : TUTTI_ERR_UNSUPPORTED;
}

tutti_status tt_gpu_open(int index, tt_device **device) {
    *device = NULL;
    const tt_cuda_module *cuda = load();
    return cuda ? cuda->open(index, device) : TUTTI_ERR_UNSUPPORTED;
}
