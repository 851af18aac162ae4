/* What a worker is doing, and whether it gets on with it.
 *
 * A worker is *stuck* while it is inside an activity, and neither its threads nor its children use
 * the processor at all. So work may take any time, and so may the caller's own code, and a wait for
 * other workers, who are watched in their turn. */
#ifndef TUTTI_COMM_HEALTH_PULSE_H
#define TUTTI_COMM_HEALTH_PULSE_H

#include <math.h>
#include <stdatomic.h>

#include "comm/health/process.h"
#include "tutti/job.h"

enum { TT_HOST_SIZE = 256 };

/* The activity of a worker that is blocked in a collective. */
extern const char tt_waiting_for_others[];

typedef struct tt_pulse {
    /* The worker's to set. */
    _Atomic(const char *) activity; /* NULL in the caller's own code */
    _Atomic uint64_t step;          /* the latest that it has begun; 0 before the first */
    _Atomic uint64_t beats;         /* changes of activity */
    _Atomic double timeout;
    _Atomic(tutti_alert_handler *) handler;
    void *user;

    /* The watching thread's. */
    uint64_t last_beats, last_work;
} tt_pulse;

/* What a worker tells the others of itself. */
typedef struct tt_vitals {
    tt_process_id process;
    uint64_t step;
    double stuck_s;
    char host[TT_HOST_SIZE];
    char activity[TT_BLOCKAGE_SIZE + 128]; /* comes last, and is sent only as far as it goes */
} tt_vitals;

/* The timeout starts as TUTTI_TIMEOUT says, or else at 600 seconds. */
TT_MUST_USE tutti_status tt_pulse_init(tt_pulse *pulse);

/* Returns the activity that it replaces. */
static inline const char *tt_pulse_enter(tt_pulse *pulse, const char *activity) {
    pulse->beats++;
    return atomic_exchange(&pulse->activity, activity);
}

/* Between two looks at a worker. */
static inline double tt_pulse_interval(const tt_pulse *pulse) {
    return fmin(1, pulse->timeout / 20);
}

/* How long trouble lasts before it gets a warning. */
static inline double tt_pulse_patience(const tt_pulse *pulse) {
    return fmin(45, pulse->timeout / 3);
}

void tt_pulse_alert(const tt_pulse *pulse, const tutti_alert *alert);

void tt_vitals_init(tt_vitals *vitals);
/* For the watching thread, `seconds` after its last look. */
void tt_vitals_update(tt_vitals *vitals, tt_pulse *pulse, double seconds);

typedef enum tt_trouble { TT_IS_STUCK, TT_IS_SILENT, TT_HAS_DIED } tt_trouble;

/* Sets this thread's message, and returns TUTTI_ERR_WORKERS. Trouble that has lasted less than the
 * timeout is worded as a warning. */
tutti_status tt_vitals_report(const tt_vitals *vitals, int worker, tt_trouble trouble,
                              double seconds, double timeout);

/* This machine's name. */
void tt_host_name(char host[TT_HOST_SIZE]);

#endif
