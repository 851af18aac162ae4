/* The stand-in must notice each of the mistakes that it is there for. */
#include <cstdio>
#include <cstdlib>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda_runtime.h"

namespace {

constexpr unsigned COUNT = 64;
constexpr size_t BYTES = COUNT * sizeof(float);

cudaStream_t stream;
float *on_device, *pinned;

void start(void (*kernel)(float *), float *values, unsigned threads = COUNT) {
    cudaLaunchConfig_t config = {1, threads, stream};
    cudaLaunchKernelEx(&config, kernel, values);
}

/* Writes the threads' numbers in reverse. */
template <bool waits> __global__ void reverse(float *values) {
    static float shared[COUNT];
    shared[threadIdx.x] = static_cast<float>(threadIdx.x + 1);
    if (waits) __syncthreads();
    values[threadIdx.x] = shared[COUNT - 1 - threadIdx.x];
}

__global__ void read_fresh_shared_memory(float *values) {
    __shared__ float shared[COUNT];
    values[threadIdx.x] = shared[threadIdx.x];
    shared[threadIdx.x] = 0;
}

__global__ void leave_before_a_barrier(float *) {
    if (threadIdx.x > 0) __syncthreads();
}

__global__ void shuffle_in_a_branch(float *values) {
    if (threadIdx.x % 2) values[threadIdx.x] = __shfl_xor_sync(0xFFFFFFFF, 1.0F, 1);
}

__global__ void store_vector(float *values) {
    *reinterpret_cast<float4 *>(values) = make_float4(1, 2, 3, 4);
}

void fetch() {
    cudaMemcpyAsync(pinned, on_device, BYTES, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
}

void require_reversed() {
    for (unsigned i = 0; i < COUNT; i++)
        if (pinned[i] != static_cast<float>(COUNT - i)) abort();
}

void run(void (*kernel)(float *), float *values = on_device) {
    start(kernel, values);
    fetch();
}

void make_no_mistake() {
    run(store_vector);
    run(reverse<true>);
    require_reversed();
    cudaFree(on_device);
}

void forget_to_wait() {
    start(reverse<true>, on_device);
    cudaMemcpyAsync(pinned, on_device, BYTES, cudaMemcpyDeviceToHost, stream);
    require_reversed();
}

void wait_for_another_stream() {
    start(reverse<true>, on_device);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    fetch();
    require_reversed();
}

void allocate_in_a_capture() {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    cudaMalloc(reinterpret_cast<void **>(&on_device), BYTES);
}

void require_zero() {
    if (pinned[0] != 0) abort();
}

float pageable[COUNT];

const struct {
    const char *name;
    void (*make)();
} mistakes[] = {
    {"no wait", forget_to_wait},
    {"no wait between streams", wait_for_another_stream},
    {"an allocation in a capture", allocate_in_a_capture},
    {"no barrier", [] { run(reverse<false>), require_reversed(); }},
    {"a barrier that not all reach", [] { run(leave_before_a_barrier); }},
    {"a shuffle that not all reach", [] { run(shuffle_in_a_branch); }},
    {"a misaligned vector", [] { run(store_vector, on_device + 1); }},
    {"too many threads", [] { start(store_vector, on_device, 1056); }},
    {"fresh memory taken for zeros", [] { fetch(), require_zero(); }},
    {"shared memory taken for zeros", [] { run(read_fresh_shared_memory), require_zero(); }},
    {"the host in device memory", [] { run(store_vector), *on_device = 1; }},
    {"a write past the end", [] { run(reverse<true>, on_device + 1), cudaFree(on_device); }},
    {"a pageable copy", [] { pinned = pageable, fetch(); }},
#if __has_builtin(__builtin_clear_padding)
    {"a kernel in the host's memory", [] { run(reverse<true>, pageable); }},
#endif
};

bool survives(void (*steps)()) {
    pid_t child = fork();
    if (child == 0) {
        rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        unsetenv("CUDA_VISIBLE_DEVICES");
        cudaSetDevice(0);
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaMalloc(reinterpret_cast<void **>(&on_device), BYTES);
        cudaMallocHost(reinterpret_cast<void **>(&pinned), BYTES);
        steps();
        _exit(0);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

} // namespace

int main() {
    bool passed = survives(make_no_mistake);
    if (!passed) puts("FAILED: it refuses what is right");
    for (const auto &mistake : mistakes) {
        if (!survives(mistake.make)) continue;
        printf("FAILED: it overlooks %s\n", mistake.name);
        passed = false;
    }
    return passed ? 0 : 1;
}
