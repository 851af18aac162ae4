/* A stand-in for a GPU, for tests. It has what tutti uses of CUDA and cuBLASLt, and runs the
 * module's own kernels on the CPU. It takes every liberty that the documentation gives a GPU, and
 * ends the process with a message where a GPU might give a wrong result:
 *
 *   - Queued work runs only when something waits for it, and then only as much as must.
 *   - Device memory faults when the host touches it. Shared memory holds NaNs, as does the first
 *     megabyte of fresh memory. A write just outside an allocation is found when that is freed.
 *   - A kernel's arguments may not point into pageable, freed or another GPU's memory.
 *   - A block's threads run one at a time from barrier to barrier, forwards or backwards by turns.
 *     So do a grid's blocks.
 *   - Multiply-adds are fused. cuBLASLt adds floats in an order of its own, and truncates to TF32.
 *   - Launch limits, vectors' alignment, the rules of capture and cuBLASLt's preconditions hold.
 *
 * It says nothing of speed, of blocks that overlap in time, or of cuBLASLt's real algorithms.
 *
 *     TUTTI_STANDIN_GPUS        how many there are (1); CUDA_VISIBLE_DEVICES selects among them
 *     TUTTI_STANDIN_MEGABYTES   the memory of each (4096)
 *     TUTTI_STANDIN_FAULT_AT    the kernel with this number, from 1, fails as a real one may
 *     TUTTI_STANDIN_NO_GRAPHS   with 1, every capture is spoilt, as another thread may do
 *     TUTTI_STANDIN_COUNTS      a file, to which each process adds its counts as a line of JSON
 *
 * It is NCCL too, if TUTTI_NCCL names it. These give the last rank trouble, from that sum on:
 *
 *     TUTTI_STANDIN_WRONG_AT    its result is wrong
 *     TUTTI_STANDIN_HANG_AT     it never takes part
 *     TUTTI_STANDIN_BREAK_AT    nor does it, and it reports an error */
#ifndef TUTTI_TESTS_STANDIN_H
#define TUTTI_TESTS_STANDIN_H

#include <stddef.h>

#define STANDIN_COUNTS_SYMBOL "tutti_standin_counts"

/* Since the process began. */
typedef struct standin_counts {
    size_t launches; /* kernels and products that the host queued one by one */
    size_t graphs_made, graph_launches;
    size_t kernels, products; /* that have run, in graphs or not */
    size_t uploads, bytes_up, downloads, bytes_down;
    size_t waits; /* synchronisations that found work to wait for */
    size_t allocations, bytes_in_use;
    size_t sums; /* of NCCL's */
} standin_counts;

#endif
