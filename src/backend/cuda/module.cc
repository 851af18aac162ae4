/* Opening a GPU, its memory, and the back end's table. */
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "backend/cuda/blas.cuh"
#include "backend/cuda/entry.cuh"
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/learning.cuh"
#include "backend/cuda/nccl.cuh"
#include "backend/cuda/queue.cuh"
#include "backend/cuda/tables.cuh"
#include "backend/cuda/transfers.cuh"

extern "C" {
#include "backend/cuda/module.h"
}

static void (*set_library_error)(const char *format, ...);

/* The module does not link the library, so TT_FAIL comes here. */
void tt_error_set(const char *format, ...) {
    char message[TT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    set_library_error("%s", message);
}

namespace tt {
namespace {

constexpr int FIRST_WITH_BF16 = 80;

tutti_status finish(gpu &g) {
    synchronize(g);
    return status(g);
}

/* No room is not a failure of the GPU: the caller may go on with less. */
void *alloc(gpu &g, size_t count) {
    if (has_failed(g) || count > PTRDIFF_MAX / sizeof(float)) return nullptr;
    size_t bytes = tt_max(count, 1) * sizeof(float);
    void *memory = nullptr;
    cudaError_t result = cudaMalloc(&memory, bytes);
    if (result == cudaErrorMemoryAllocation) {
        cudaGetLastError(); /* or cuBLASLt would take it for its own */
        return nullptr;
    }
    if (!check(g, result, "set memory aside")) return nullptr;
    clear(g, memory, bytes);
    return memory;
}

void release(gpu &g, void *memory) {
    check(g, cudaFree(memory), "free memory");
}

void open_parts(gpu &g) {
    cudaDeviceProp properties;
    if (has_failed(g) || !check(g, cudaGetDeviceProperties(&properties, g.index), "describe it"))
        return;
    snprintf(g.name, sizeof g.name, "%.63s", properties.name);
    snprintf(g.title, sizeof g.title, "GPU %d (%.60s)", g.index, properties.name);
    static_assert(sizeof g.id == sizeof properties.uuid);
    memcpy(g.id, &properties.uuid, sizeof g.id);
    g.capability = 10 * properties.major + properties.minor;
    g.has_bf16 = g.capability >= FIRST_WITH_BF16;
    check(g, cudaStreamCreateWithFlags(&g.stream, cudaStreamNonBlocking), "make a stream");
    for (auto open :
         {open_scratch, open_queue, open_transfers, open_tables, open_blas, open_updates})
        if (!has_failed(g)) open(g);
}

void close_parts(gpu &g) {
    if (g.stream) check(g, cudaStreamSynchronize(g.stream), "finish its work");
    for (auto close :
         {close_updates, close_queue, close_blas, close_tables, close_transfers, close_scratch})
        close(g);
    if (g.stream) check(g, cudaStreamDestroy(g.stream), "end a stream");
}

void close_gpu(tt_device *device) {
    entry<close_parts>::call(device);
    delete static_cast<gpu *>(device);
}

constexpr tt_backend make_backend() {
    tt_backend table{};
    table.close = close_gpu;
    table.status = entry<status>::call;
    table.finish = entry<finish>::call;
    table.alloc = entry<alloc>::call;
    table.release = entry<release>::call;
    table.upload = entry<upload>::call;
    table.download = entry<download>::call;
    table.reserve = entry<reserve>::call;
    table.run = entry<run>::call;
    table.update = entry<update>::call;
    table.blend = entry<blend>::call;
    table.sum_of_squares = entry<sum_of_squares>::call;
    table.encode = entry<encode>::call;
    table.decode = entry<decode>::call;
    table.low_rank = entry<low_rank>::call;
    table.orthonormalize = entry<orthonormalize>::call;
    table.take_refusal = entry<take_refusal>::call;
    table.add_squares = entry<add_squares>::call;
    table.upload_stacked = entry<upload_stacked>::call;
    table.alloc_pinned = entry<alloc_pinned>::call;
    table.release_pinned = entry<release_pinned>::call;
    table.copy_pinned = entry<copy_pinned>::call;
    table.peers = &nccl_calls;
    return table;
}

constexpr tt_backend backend = make_backend();

void attach(void (*set_error)(const char *format, ...)) {
    set_library_error = set_error;
}

tutti_status count_gpus(int *n_gpus) {
    cudaError_t result = cudaGetDeviceCount(n_gpus);
    if (result == cudaSuccess && *n_gpus > 0) return TUTTI_OK;
    *n_gpus = 0;
    if (result == cudaErrorInsufficientDriver)
        return TT_FAIL(TUTTI_ERR_SYSTEM, "there is no NVIDIA driver for CUDA %d or later",
                       CUDART_VERSION / 1000);
    if (result == cudaSuccess || result == cudaErrorNoDevice)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "no GPU is visible");
    return TT_FAIL(TUTTI_ERR_SYSTEM, "CUDA does not start: %s", cudaGetErrorString(result));
}

tutti_status open_gpu(int index, tt_device **device) {
    gpu *g = new (std::nothrow) gpu();
    *device = g;
    if (!g) return TT_NO_MEMORY();
    **device = {&backend, "cuda", TT_FLOAT, 1};
    g->is_gpu = true;
    g->index = index;
    g->lock = PTHREAD_MUTEX_INITIALIZER;
    entry<open_parts>::call(*device);
    tutti_status result = status(*g);
    if (result == TUTTI_OK) return result;
    close_gpu(g);
    *device = nullptr;
    return result;
}

} // namespace
} // namespace tt

TUTTI_API const tt_cuda_module tutti_cuda = {TT_CUDA_VERSION, tt::attach, tt::count_gpus,
                                             tt::open_gpu};
