/* The instruction set in plain C and double precision: its definition, and the judge of the rest.
 */
#ifndef TUTTI_BACKEND_REFERENCE_H
#define TUTTI_BACKEND_REFERENCE_H

#include "backend/device.h"

TT_MUST_USE tutti_status tt_reference_open(tt_device **device);

/* Its parts, one file each. */
bool tt_reference_update(tt_device *device, const tt_update *update);
double tt_reference_sum_of_squares(tt_device *device, const void *values, size_t count);
size_t tt_reference_encode(tt_device *device, const tt_encode *encode);
void tt_reference_decode(tt_device *device, const tt_decode *decode);
void tt_reference_low_rank(tt_device *device, const tt_low_rank *task);

#endif
