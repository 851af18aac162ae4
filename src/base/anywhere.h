/* TT_ANYWHERE marks a function that a GPU's kernels call too. */
#ifndef TUTTI_BASE_ANYWHERE_H
#define TUTTI_BASE_ANYWHERE_H

#ifdef __CUDACC__
#define TT_ANYWHERE __host__ __device__
#else
#define TT_ANYWHERE
#endif

#endif
