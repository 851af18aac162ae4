/* The instruction that learners run: one pass over a tensor, its gradient and its state. */
#ifndef TUTTI_BACKEND_UPDATE_H
#define TUTTI_BACKEND_UPDATE_H

#include "base/error.h"

/*   g = clamp(gradient_scale g, clip) + l2 w
 *   v = momentum v + rate g
 *   w -= v                                (Nesterov: w -= momentum v + rate g)
 *   w += noise N(0, 1);  w moves towards 0 by `shrink` */
typedef struct tt_update {
    size_t count;
    void *values;
    const void *gradient;
    void *velocity; /* NULL where there is never any momentum */

    double gradient_scale, clip, l2;
    double rate, momentum;
    bool nesterov;
    double noise;
    uint64_t noise_key;
    double shrink;
} tt_update;

#endif
