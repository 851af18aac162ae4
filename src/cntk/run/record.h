/* What a training keeps beside its model, and for TensorBoard. */
#ifndef TUTTI_CNTK_RUN_RECORD_H
#define TUTTI_CNTK_RUN_RECORD_H

#include "cntk/run/task.h"

TT_MUST_USE tutti_status tt_task_check_record(const tt_task *task);
/* As tutti_trainer_fit. A record that cannot be written is worth a warning, not the run. */
TT_MUST_USE tutti_status tt_task_fit_on_record(tt_task *task, tutti_trainer *trainer,
                                               const tutti_fit_options *options);

#endif
