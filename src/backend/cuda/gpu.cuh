/* An open GPU, and what all the module's host code uses of it. */
#ifndef TUTTI_BACKEND_CUDA_GPU_CUH
#define TUTTI_BACKEND_CUDA_GPU_CUH

#include <cuda_runtime.h>
#include <math.h>
#include <pthread.h>

extern "C" {
#include "backend/device.h"
#include "base/random.h"
}

namespace tt {

/* Each part is its own file's business. */
struct scratch_space;
struct queue_state;
struct transfer_state;
struct table_cache;
struct blas_state;

struct gpu : tt_device {
    int index, capability; /* 90 for sm_90 */
    char name[64];
    cudaStream_t stream;  /* all computing is in its order */
    pthread_mutex_t lock; /* entry.cuh holds it throughout each call of the back end */
    tt_failure failure;   /* the first */
    const void **refused; /* in pinned memory: the values of an update that was not finite */

    scratch_space *space;
    queue_state *queue;
    transfer_state *transfers;
    table_cache *tables;
    blas_state *blas;
};

inline bool has_failed(const gpu &g) {
    return g.failure.status != TUTTI_OK;
}

/* Keeps the failure if it is the first. From then on nothing is queued. */
void fail(gpu &g, tutti_status status, const char *format, ...) TT_PRINTF(3, 4);
/* `check(g, cudaEventRecord(...), "mark an upload")` tells whether the call succeeded. */
bool check(gpu &g, cudaError_t result, const char *purpose);
/* Gives the kept failure, and makes it this thread's message. */
tutti_status status(gpu &g);
/* Waits for the stream, and tells whether all is well. */
bool synchronize(gpu &g);

/* Device memory for the module's own use, not cleared. NULL after a failure. */
void *allocate(gpu &g, size_t bytes, const char *purpose);
/* Frees such memory before some later minibatch, because freeing waits for the whole GPU. */
void retire(gpu &g, void *memory);
void free_retired(gpu &g);

/* Device memory that lasts until the present instruction or call of the back end is over. It is
 * not cleared, starts at a multiple of 256 bytes, and is NULL after a failure. */
void *scratch_bytes(gpu &g, size_t bytes);
void reuse_scratch(gpu &g);

template <class T> T *scratch(gpu &g, size_t count) {
    return static_cast<T *>(scratch_bytes(g, count * sizeof(T)));
}

/* A close accepts a part that failed to open, or never did. */
void open_scratch(gpu &g);
void close_scratch(gpu &g);

} // namespace tt

#endif
