/* What follows backward: the back end's calls for learners (update.cu) and for codecs (codecs.cu,
 * low_rank.cu). */
#ifndef TUTTI_BACKEND_CUDA_LEARNING_CUH
#define TUTTI_BACKEND_CUDA_LEARNING_CUH

#include "backend/cuda/gpu.cuh"

namespace tt {

void open_updates(gpu &g);
void close_updates(gpu &g);

bool update(gpu &g, const tt_update *task);
const void *take_refusal(gpu &g);
void blend(gpu &g, const tt_blend *task);
void add_squares(gpu &g, const void *values, size_t count, double *total, bool is_first);
double sum_of_squares(gpu &g, const void *values, size_t count);

size_t encode(gpu &g, const tt_encode *task);
void decode(gpu &g, const tt_decode *task);
void low_rank(gpu &g, const tt_low_rank *task);
void orthonormalize(gpu &g, tt_view columns);

} // namespace tt

#endif
