/* What a training will take, from a trainer that is set up but takes no step. */
#ifndef TUTTI_CHECK_FORECAST_H
#define TUTTI_CHECK_FORECAST_H

#include "check/findings.h"
#include "train/trainer.h"

typedef struct tt_forecast {
    tt_findings *findings;
    size_t workers;
    const tutti_sync_options *sync;
    double program_bytes; /* resident before anything was read */
    double bytes_before;  /* resident before the model and the trainer were made */
} tt_forecast;

/* Gives back what has been freed, and measures what the process then holds. */
double tt_bytes_in_use(void);

/* A tutti_trial for a tt_forecast. It also lists the utterances that do not fit the network. */
tutti_status tt_forecast_training(const char *command, tutti_trainer *trainer,
                                  const tutti_fit_options *fit, void *forecast);

#endif
