/* Which device each worker takes. */
#ifndef TUTTI_TRAIN_CHOICE_H
#define TUTTI_TRAIN_CHOICE_H

#include "train/job.h"
#include "tutti/device.h"

/* As tutti_device_choose, with a job. */
TT_MUST_USE tutti_status tt_choose_device(tutti_job *job, const tutti_device_options *options,
                                          tutti_device *device);

#endif
