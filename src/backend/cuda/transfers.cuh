/* Copies between the host and the GPU, in the order of its stream. */
#ifndef TUTTI_BACKEND_CUDA_TRANSFERS_CUH
#define TUTTI_BACKEND_CUDA_TRANSFERS_CUH

#include "backend/cuda/gpu.cuh"

namespace tt {

void open_transfers(gpu &g);
void close_transfers(gpu &g);

/* These take their own copy of `from`, and do not wait for the GPU unless it is far behind. */
void upload(gpu &g, tt_view to, const void *from, tt_type type);
void upload_bytes(gpu &g, void *to, const void *from, size_t bytes);

/* context.cu */
void upload_stacked(gpu &g, tt_view to, const float *rows, size_t frame);

void *alloc_pinned(gpu &g, size_t count);
void release_pinned(gpu &g, void *pinned);
void copy_pinned(gpu &g, void *memory, void *pinned, size_t count, bool to_host);

/* These wait for all that is queued. */
void download(gpu &g, tt_view from, void *to, tt_type type);
void download_bytes(gpu &g, void *to, const void *from, size_t bytes);

} // namespace tt

#endif
