/* The thread that watches a lone worker, which has no communication thread to do so. */
#ifndef TUTTI_COMM_HEALTH_SENTRY_H
#define TUTTI_COMM_HEALTH_SENTRY_H

#include "comm/health/pulse.h"

typedef struct tt_sentry tt_sentry;

/* Borrows the pulse, and alerts its handler. */
TT_MUST_USE tutti_status tt_sentry_open(tt_pulse *pulse, tt_sentry **sentry);
void tt_sentry_close(tt_sentry *sentry);

#endif
