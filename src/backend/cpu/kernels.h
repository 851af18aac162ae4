/* One set of tuned kernels. The sources in kernels/ are compiled once for each instruction set. */
#ifndef TUTTI_BACKEND_CPU_KERNELS_H
#define TUTTI_BACKEND_CPU_KERNELS_H

#include "backend/codec.h"
#include "backend/cpu/barrier.h"
#include "backend/instruction.h"
#include "backend/update.h"
#include "base/array.h"

/* A thread's place among those that run a kernel together. The kernel does that thread's part, and
 * no element of the result depends on how many there are. */
typedef struct tt_team {
    size_t index, size;
    float *scratch; /* this thread's own */
    size_t scratch_floats;
    float *shared; /* scratch of the whole team */
    tt_barrier *barrier;
} tt_team;

typedef void tt_kernel(const tt_instr *instr, const tt_frame *frame, tt_team team);
typedef size_t tt_kernel_cost(const tt_instr *instr, const tt_frame *frame);
typedef size_t tt_team_cost(const tt_instr *instr, const tt_frame *frame, size_t most_threads);
typedef void tt_encoder(const tt_encode *encode, tt_team team);
typedef void tt_decoder(const tt_decode *decode, tt_team team);

typedef struct tt_kernel_info {
    tt_kernel *run;
    tt_kernel_cost *scratch_floats; /* that each thread needs; NULL for none */
    tt_kernel_cost *work;        /* in elements of a map; NULL for those of `out` or `a`, if more */
    tt_team_cost *shared_floats; /* NULL for none */
} tt_kernel_info;

/* An element of a map costs about as much as this many multiply-adds of a product. */
enum { TT_MULTIPLY_ADDS_PER_ELEMENT = 16 };

typedef struct tt_kernels {
    const char *name;
    size_t least_scratch_floats; /* which serve any product of fixed values */
    bool (*has_bf16)(void);      /* on this CPU; otherwise the set emulates it */
    tt_kernel_info instructions[TT_DEVICE_OPCODES];
    bool (*update)(const tt_update *update, tt_team team);
    double (*sum_of_multipliers)(const tt_update *update, tt_range part); /* writes nothing */
    void (*blend)(const tt_blend *blend, tt_team team);
    double (*sum_of_squares)(const float *values, size_t count);
    tt_encoder *encode[TT_FORMAT_COUNT];
    tt_decoder *decode[TT_FORMAT_COUNT];
    void (*low_rank)(const tt_low_rank *task, tt_team team);
} tt_kernels;

/* The sets that this CPU can run, best first; NULL past the last. */
const tt_kernels *tt_kernels_available(size_t index);
/* The set of that name, or the best for NULL. */
TT_MUST_USE tutti_status tt_kernels_select(const char *name, const tt_kernels **kernels);

#endif
