#include "comm/health/watch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* Open MPI leaves the others about a second after a death, in which to say who it was. */
static const double LOOK_EVERY_S = 0.04;

tutti_status tt_watch_init(tt_watch *watch, tt_link *link, const tt_lanes *lanes, tt_pulse *pulse) {
    watch->link = link;
    watch->lanes = lanes;
    watch->absentee = TT_NOBODY;
    watch->last_poll = tt_now();
    watch->last_heartbeat = -INFINITY;
    watch->peers = calloc((size_t)link->workers, sizeof *watch->peers);
    if (!watch->peers) return TT_NO_MEMORY();
    return tt_lookout_init(&watch->lookout, pulse, link->rank, link->workers);
}

void tt_watch_free(tt_watch *watch) {
    tt_lookout_free(&watch->lookout);
    free(watch->peers);
}

static bool has_failed(const tt_bulletin *bulletin) {
    return bulletin->failure.status != TUTTI_OK;
}

static bool is_awaited(const tt_watch *watch, int worker) {
    const tt_health *peer = &watch->lookout.of[worker];
    return worker != watch->link->rank && !peer->has_left && !peer->is_absent;
}

static bool awaits_anyone(const tt_watch *watch) {
    for (int worker = 0; worker < watch->link->workers; worker++)
        if (is_awaited(watch, worker)) return true;
    return false;
}

static void send_to_all(tt_watch *watch, tt_bulletin_kind kind) {
    const tt_bulletin *bulletin = &watch->outbox[kind];
    const char *text =
        kind == TT_BULLETIN_HEARTBEAT ? bulletin->vitals.activity : bulletin->failure.message;
    size_t size = (size_t)(text - (const char *)bulletin) + strlen(text) + 1;
    for (int worker = 0; worker < watch->link->workers; worker++) {
        tt_peer *peer = &watch->peers[worker];
        if (worker == watch->link->rank || peer->sends[kind].pending) continue;
        const void *bytes =
            kind == TT_BULLETIN_HEARTBEAT ? memcpy(&peer->heartbeat, bulletin, size) : bulletin;
        tt_link_send(watch->link, worker, TT_CHANNEL_WATCH, bytes, size, &peer->sends[kind]);
    }
}

static void note_alarm(tt_watch *watch, const tt_bulletin *alarm) {
    if (!has_failed(&watch->alarm) || alarm->done < watch->alarm.done) watch->alarm = *alarm;
}

/* The lowest worker's failure counts, so that all come to the same verdict. */
static void note_farewell(tt_watch *watch, int from, const tt_bulletin *farewell) {
    watch->lookout.of[from].has_left = true;
    if (!has_failed(farewell)) return;
    if (!has_failed(&watch->verdict) || farewell->culprit < watch->verdict.culprit)
        watch->verdict = *farewell;
}

static void give_up(tt_watch *watch, int worker) {
    watch->lookout.of[worker].is_absent = true;
    if (watch->absentee == TT_NOBODY) watch->absentee = worker;
}

static void note(tt_watch *watch, int from, const tt_bulletin *bulletin) {
    if (bulletin->kind == TT_BULLETIN_HEARTBEAT) {
        tt_lookout_hear(&watch->lookout, from, &bulletin->vitals);
        return;
    }
    if (bulletin->absentee != TT_NOBODY) give_up(watch, bulletin->absentee);
    if (bulletin->kind == TT_BULLETIN_ALARM) note_alarm(watch, bulletin);
    if (bulletin->kind == TT_BULLETIN_FAREWELL) note_farewell(watch, from, bulletin);
}

static void announce(tt_watch *watch, tt_bulletin_kind kind, int culprit,
                     const tt_failure *failure) {
    tt_bulletin *bulletin = &watch->outbox[kind];
    bool is_whole = watch->absentee == TT_NOBODY && !watch->link->problem;
    *bulletin = (tt_bulletin){.kind = kind,
                              .culprit = culprit,
                              .absentee = watch->absentee,
                              .done = is_whole ? watch->lanes->done : 0,
                              .failure = *failure};
    send_to_all(watch, kind);
    note(watch, watch->link->rank, bulletin);
}

static bool has_left(const tt_watch *watch) {
    return watch->lookout.of[watch->link->rank].has_left;
}

void tt_watch_raise(tt_watch *watch, int culprit, const tt_failure *failure) {
    if (!has_left(watch) && !has_failed(&watch->outbox[TT_BULLETIN_ALARM]))
        announce(watch, TT_BULLETIN_ALARM, culprit, failure);
    else
        note_alarm(watch, &(tt_bulletin){.culprit = culprit, .failure = *failure});
}

void tt_watch_leave(tt_watch *watch, const tt_failure *failure) {
    announce(watch, TT_BULLETIN_FAREWELL, watch->link->rank, failure);
}

static void raise_status(tt_watch *watch, int culprit, tutti_status status) {
    tt_failure failure;
    tt_failure_capture(&failure, status);
    tt_watch_raise(watch, culprit, &failure);
}

/* A receive is posted only while a farewell is due, so none is left over at the end. */
static void read_bulletins(tt_watch *watch) {
    while (!watch->receive.pending) {
        if (watch->is_listening) note(watch, watch->receive.peer, &watch->inbox);
        watch->is_listening = awaits_anyone(watch);
        if (!watch->is_listening) return;
        tt_link_receive(watch->link, TT_ANY_WORKER, TT_CHANNEL_WATCH, &watch->inbox,
                        sizeof watch->inbox, &watch->receive);
        tt_link_test(watch->link);
    }
}

static void beat(tt_watch *watch, double seconds) {
    tt_vitals *own = &watch->lookout.of[watch->link->rank].vitals;
    tt_vitals_update(own, watch->lookout.pulse, seconds);
    watch->outbox[TT_BULLETIN_HEARTBEAT].vitals = *own;
    send_to_all(watch, TT_BULLETIN_HEARTBEAT);
}

static void look_out(tt_watch *watch, double seconds) {
    tt_lookout_advance(&watch->lookout, seconds);
    for (int lost; (lost = tt_lookout_find_loss(&watch->lookout)) != TT_NOBODY;) {
        give_up(watch, lost);
        raise_status(watch, TT_NOBODY, TUTTI_ERR_WORKERS);
    }
    if (watch->absentee == TT_NOBODY) tt_lookout_warn(&watch->lookout);
}

/* This comes before the worker is woken, so that a handler which ends the process has its say. */
static void alert_of_loss(tt_watch *watch) {
    tt_failure outcome;
    tt_watch_outcome(watch, &outcome);
    watch->has_alerted = true;
    tt_link_test(watch->link); /* the alarm must be out by then */
    tt_pulse_alert(watch->lookout.pulse,
                   &(tutti_alert){outcome.status, outcome.message,
                                  watch->link->problem || tt_lookout_speaks(&watch->lookout)});
}

/* Time in which this worker was itself suspended is not held against the others. */
void tt_watch_poll(tt_watch *watch) {
    double now = tt_now(), interval = tt_pulse_interval(watch->lookout.pulse);
    read_bulletins(watch);
    bool has_begun =
        watch->lookout.pulse->step && !watch->outbox[TT_BULLETIN_HEARTBEAT].vitals.step;
    if (!has_left(watch) && (has_begun || now - watch->last_heartbeat >= interval)) {
        beat(watch, fmin(now - watch->last_heartbeat, 2 * interval));
        watch->last_heartbeat = now;
    }
    if (now - watch->last_poll >= LOOK_EVERY_S || watch->link->problem) {
        look_out(watch, fmin(now - watch->last_poll, 2 * interval));
        watch->last_poll = now;
    }
    if (watch->link->problem)
        raise_status(watch, watch->link->rank,
                     TT_FAIL(TUTTI_ERR_WORKERS, "the link to the other workers broke: %s",
                             watch->link->problem));
    if (!watch->has_alerted && (watch->absentee != TT_NOBODY || watch->link->problem))
        alert_of_loss(watch);
}

static bool is_sending_to(const tt_watch *watch, int worker) {
    for (size_t kind = 0; kind < TT_BULLETIN_KINDS; kind++)
        if (watch->peers[worker].sends[kind].pending) return true;
    return false;
}

bool tt_watch_all_gone(const tt_watch *watch) {
    return !awaits_anyone(watch);
}

bool tt_watch_is_sending(const tt_watch *watch) {
    for (int worker = 0; worker < watch->link->workers; worker++)
        if (!watch->lookout.of[worker].is_absent && is_sending_to(watch, worker)) return true;
    return false;
}

int tt_watch_speaker(const tt_watch *watch) {
    int worker = 0;
    while (worker < watch->link->workers - 1 && watch->lookout.of[worker].is_absent)
        worker++;
    return watch->link->problem ? watch->link->rank : worker;
}

void tt_bulletin_explain(const tt_bulletin *bulletin, tt_failure *failure) {
    *failure = bulletin->failure;
    if (!has_failed(bulletin) || bulletin->culprit <= 0) return;
    tt_error_set("worker %d: %s", bulletin->culprit, bulletin->failure.message);
    tt_failure_capture(failure, bulletin->failure.status);
}

void tt_watch_outcome(const tt_watch *watch, tt_failure *failure) {
    tt_bulletin_explain(has_failed(&watch->verdict) ? &watch->verdict : &watch->alarm, failure);
}
