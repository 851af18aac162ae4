/* What one worker knows of the health of all, itself included, from their heartbeats. */
#ifndef TUTTI_COMM_HEALTH_LOOKOUT_H
#define TUTTI_COMM_HEALTH_LOOKOUT_H

#include <poll.h>

#include "comm/health/pulse.h"

enum { TT_NOBODY = -1 };

typedef struct tt_health {
    tt_vitals vitals; /* the last that came; without a host if none has */
    double silence;   /* in seconds */
    bool has_left, is_absent, has_died;
} tt_health;

typedef struct tt_lookout {
    tt_pulse *pulse;
    int rank, workers;
    tt_health *of;            /* each worker */
    struct pollfd *processes; /* of each worker that is in sight */
    bool has_warned;
} tt_lookout;

/* Free it even after a failure. */
TT_MUST_USE tutti_status tt_lookout_init(tt_lookout *lookout, tt_pulse *pulse, int rank,
                                         int workers);
void tt_lookout_free(tt_lookout *lookout);

void tt_lookout_hear(tt_lookout *lookout, int worker, const tt_vitals *vitals);
/* Lets so many seconds pass, and sees whether a worker on this machine has died. */
void tt_lookout_advance(tt_lookout *lookout, double seconds);

/* A worker that must be given up, with this thread's message set; or TT_NOBODY. */
int tt_lookout_find_loss(const tt_lookout *lookout);
/* Alerts the handler when trouble has begun. */
void tt_lookout_warn(tt_lookout *lookout);
/* Whether this is the lowest worker whose handler can still show an alert. */
bool tt_lookout_speaks(const tt_lookout *lookout);

/* Fails with advice on MPI's choice of network. `what` is what did not happen in time. */
tutti_status tt_cannot_connect(const char *what, double seconds);

#endif
