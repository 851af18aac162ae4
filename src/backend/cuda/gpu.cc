#include "backend/cuda/gpu.cuh"

#include <cstdarg>
#include <cstdio>
#include <vector>

namespace tt {

constexpr size_t SCRATCH_ALIGNMENT = 256, LEAST_SCRATCH = 256 << 10;

struct scratch_space {
    char *memory;
    size_t size, used;
    std::vector<void *> retired;
};

void fail(gpu &g, tutti_status status, const char *format, ...) {
    if (has_failed(g)) return;
    g.failure.status = status;
    char *message = g.failure.message;
    int length =
        snprintf(message, TT_MESSAGE_SIZE, "GPU %d%s%s: ", g.index, *g.name ? ", " : "", g.name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, TT_MESSAGE_SIZE - length, format, arguments);
    va_end(arguments);
}

static const char *advice_on(cudaError_t result) {
    switch (result) {
    case cudaErrorMemoryAllocation: return "; use a smaller minibatch, or a GPU that is not in use";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
        return "; if its compute capability is 7.0 or more, build again on this machine, or name "
               "that in TUTTI_CUDA_ARCHITECTURES";
    default: return "";
    }
}

bool check(gpu &g, cudaError_t result, const char *purpose) {
    if (result == cudaSuccess) return true;
    fail(g, result == cudaErrorMemoryAllocation ? TUTTI_ERR_MEMORY : TUTTI_ERR_SYSTEM,
         "cannot %s: %s (%s)%s", purpose, cudaGetErrorString(result), cudaGetErrorName(result),
         advice_on(result));
    return false;
}

tutti_status status(gpu &g) {
    return has_failed(g) ? TT_FAIL(g.failure.status, "%s", g.failure.message) : TUTTI_OK;
}

bool synchronize(gpu &g) {
    return !has_failed(g) && check(g, cudaStreamSynchronize(g.stream), "finish its work");
}

void *allocate(gpu &g, size_t bytes, const char *purpose) {
    if (has_failed(g)) return nullptr;
    char what[128];
    snprintf(what, sizeof what, "set aside %.0f MB for %s", (double)bytes / 1e6, purpose);
    void *memory = nullptr;
    return check(g, cudaMalloc(&memory, bytes), what) ? memory : nullptr;
}

void retire(gpu &g, void *memory) {
    if (memory) g.space->retired.push_back(memory);
}

void free_retired(gpu &g) {
    for (void *memory : g.space->retired)
        check(g, cudaFree(memory), "free memory");
    g.space->retired.clear();
}

/* What was handed out stays where it is. The new block has room for that too, so the same requests
 * will fit the next time. */
void *scratch_bytes(gpu &g, size_t bytes) {
    scratch_space &s = *g.space;
    size_t first = s.used;
    s.used += tt_round_up(tt_max(bytes, 1), SCRATCH_ALIGNMENT);
    if (s.used > s.size) {
        retire(g, s.memory);
        s.size = tt_max(LEAST_SCRATCH, s.used + s.used / 2);
        s.memory = static_cast<char *>(allocate(g, s.size, "intermediate values"));
    }
    return s.memory ? s.memory + first : nullptr;
}

void reuse_scratch(gpu &g) {
    if (g.space) g.space->used = 0;
}

void open_scratch(gpu &g) {
    g.space = new scratch_space();
}

void close_scratch(gpu &g) {
    if (!g.space) return;
    free_retired(g);
    check(g, cudaFree(g.space->memory), "free memory");
    delete g.space;
}

} // namespace tt
