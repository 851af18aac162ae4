/* The calls are as in tutti/inference.h. */
#ifndef TUTTI_TRAIN_ARRAYS_INFERENCE_H
#define TUTTI_TRAIN_ARRAYS_INFERENCE_H

#include "base/error.h"
#include "tutti/inference.h"

TT_MUST_USE tutti_status tt_inference_create(tutti_model *model,
                                             const tutti_inference_options *options,
                                             tutti_inference **inference);
void tt_inference_destroy(tutti_inference *self);
TT_MUST_USE tutti_status tt_inference_run(tutti_inference *self, const tutti_batch *batch,
                                          const tutti_array **results);
void tt_inference_restart(tutti_inference *self);

#endif
