/* What workers tell each other outside collectives, in *bulletins*: that they live, that they have
 * failed, and how they end. */
#ifndef TUTTI_COMM_HEALTH_WATCH_H
#define TUTTI_COMM_HEALTH_WATCH_H

#include "comm/health/lookout.h"
#include "comm/lanes.h"

typedef enum tt_bulletin_kind {
    TT_BULLETIN_HEARTBEAT, /* with the sender's vitals */
    TT_BULLETIN_ALARM,     /* the job must stop */
    TT_BULLETIN_FAREWELL,  /* the sender's last */
    TT_BULLETIN_KINDS
} tt_bulletin_kind;

typedef struct tt_bulletin {
    tt_bulletin_kind kind;
    int culprit;    /* who failed, or TT_NOBODY for a fault of the job as a whole */
    int absentee;   /* a worker that was given up, or TT_NOBODY */
    tt_ticket done; /* the collectives that the sender has finished */
    union {         /* sent only as far as its text goes */
        tt_failure failure;
        tt_vitals vitals;
    };
} tt_bulletin;

typedef struct tt_peer {
    tt_transfer sends[TT_BULLETIN_KINDS];
    tt_bulletin heartbeat; /* its own copy, since a send to a stopped worker may stay pending */
} tt_peer;

typedef struct tt_watch {
    tt_link *link;
    const tt_lanes *lanes;
    tt_lookout lookout;
    tt_peer *peers;
    double last_poll, last_heartbeat;
    tt_bulletin outbox[TT_BULLETIN_KINDS], inbox;
    tt_transfer receive;
    bool is_listening, has_alerted;

    tt_bulletin alarm;   /* the one that stops the job soonest, if its status is a failure */
    tt_bulletin verdict; /* of the farewells so far: the failure to report */
    int absentee;        /* the first worker that was given up, or TT_NOBODY */
} tt_watch;

/* `watch` starts zeroed, and is to be freed even after a failure. */
TT_MUST_USE tutti_status tt_watch_init(tt_watch *watch, tt_link *link, const tt_lanes *lanes,
                                       tt_pulse *pulse);
void tt_watch_free(tt_watch *watch);

/* Reads bulletins, sends heartbeats, and raises the alarm over a broken link or a lost worker. */
void tt_watch_poll(tt_watch *watch);
/* Tells everyone, unless this worker has done so before. */
void tt_watch_raise(tt_watch *watch, int culprit, const tt_failure *failure);
/* Says farewell, with this worker's own failure if it has one. */
void tt_watch_leave(tt_watch *watch, const tt_failure *failure);

/* Every other worker has said farewell or is absent. */
bool tt_watch_all_gone(const tt_watch *watch);
/* A bulletin is still on its way to a worker that is not absent. */
bool tt_watch_is_sending(const tt_watch *watch);
/* The lowest worker that is not absent; this one, if it is cut off. */
int tt_watch_speaker(const tt_watch *watch);
/* The job's failure, as far as it is known. */
void tt_watch_outcome(const tt_watch *watch, tt_failure *failure);
/* A bulletin's failure as the user sees it, with the culprit's number unless that is 0. */
void tt_bulletin_explain(const tt_bulletin *bulletin, tt_failure *failure);

#endif
