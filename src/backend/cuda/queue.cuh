/* Putting work on the GPU's stream.
 *
 * Work is a closure of plain values. A run of instructions is first recorded as a list of those,
 * and a list that keeps coming back, byte for byte, is replayed as a CUDA graph. Whatever differs
 * (a shape, an address, a seed) makes it another list, so a graph can never be stale. */
#ifndef TUTTI_BACKEND_CUDA_QUEUE_CUH
#define TUTTI_BACKEND_CUDA_QUEUE_CUH

#include "backend/cuda/gpu.cuh"

namespace tt {

void open_queue(gpu &g);
void close_queue(gpu &g);

/* Between these two, work is only noted. Uploads are not held back, so they come before it all. */
void start_recording(gpu &g);
void submit_recording(gpu &g);
/* For when something that closures point to on the host goes away. */
void forget_recordings(gpu &g);

using work_function = void(gpu &g, const void *closure);
void enqueue_bytes(gpu &g, work_function *function, const void *closure, size_t size);

/* `work(g)` makes asynchronous calls on g.stream, and nothing else. */
template <class Work> void enqueue(gpu &g, Work work) {
    static_assert(__is_trivially_copyable(Work) && alignof(Work) <= alignof(uint64_t));
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&work); /* stray bytes there would only make equal lists differ */
#endif
    enqueue_bytes(
        g, [](gpu &on, const void *closure) { (*static_cast<const Work *>(closure))(on); }, &work,
        sizeof work);
}

constexpr unsigned WARP = 32, BLOCK = 256;

struct grid {
    size_t blocks;
    unsigned threads = BLOCK;
};

/* At least so many threads in all. */
inline grid threads_for(size_t count) {
    return {tt_divide_up(count, BLOCK)};
}

template <class T> struct as_given { using type = T; };

/* Does nothing if there are no blocks. */
template <class... Parameters>
void launch(gpu &g, void (*kernel)(Parameters...), grid size,
            typename as_given<Parameters>::type... arguments) {
    if (size.blocks > INT32_MAX)
        fail(g, TUTTI_ERR_UNSUPPORTED, "a value is too large; use a smaller minibatch");
    if (size.blocks == 0) return;
    enqueue(g, [=](gpu &on) {
        cudaLaunchConfig_t config = {};
        config.gridDim = dim3((unsigned)size.blocks);
        config.blockDim = dim3(size.threads);
        config.stream = on.stream;
        check(on, cudaLaunchKernelEx(&config, kernel, arguments...), "start a kernel");
    });
}

void clear(gpu &g, void *memory, size_t bytes);

} // namespace tt

#endif
