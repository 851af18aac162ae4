#include "comm/watch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

void tt_host_name(char host[TT_HOST_SIZE]) {
    memset(host, 0, TT_HOST_SIZE);
    const char *declared = getenv("TUTTI_HOST");
    if (declared && *declared)
        snprintf(host, TT_HOST_SIZE, "%s", declared);
    else if (gethostname(host, TT_HOST_SIZE - 1) != 0)
        snprintf(host, TT_HOST_SIZE, "unknown");
}

tutti_status tt_watch_init(tt_watch *watch, tt_link *link, const tt_lanes *lanes) {
    watch->link = link;
    watch->lanes = lanes;
    watch->absentee = TT_NOBODY;
    watch->last_poll = tt_now();
    watch->last_heartbeat = -INFINITY;
    tt_host_name(watch->outbox[TT_BULLETIN_HEARTBEAT].failure.message);
    watch->peers = calloc((size_t)link->workers, sizeof *watch->peers);
    return watch->peers ? TUTTI_OK : TT_NO_MEMORY();
}

void tt_watch_free(tt_watch *watch) {
    free(watch->peers);
}

static bool has_failed(const tt_bulletin *bulletin) {
    return bulletin->failure.status != TUTTI_OK;
}

static bool is_awaited(const tt_watch *watch, int worker) {
    const tt_peer *peer = &watch->peers[worker];
    return worker != watch->link->rank && !peer->has_left && !peer->is_absent;
}

static bool awaits_anyone(const tt_watch *watch) {
    for (int worker = 0; worker < watch->link->workers; worker++)
        if (is_awaited(watch, worker)) return true;
    return false;
}

static void send_to_all(tt_watch *watch, tt_bulletin_kind kind) {
    const tt_bulletin *bulletin = &watch->outbox[kind];
    size_t size = offsetof(tt_bulletin, failure.message) + strlen(bulletin->failure.message) + 1;
    for (int worker = 0; worker < watch->link->workers; worker++) {
        tt_transfer *send = &watch->peers[worker].sends[kind];
        if (worker != watch->link->rank && !send->pending)
            tt_link_send(watch->link, worker, TT_CHANNEL_WATCH, bulletin, size, send);
    }
}

static void note_alarm(tt_watch *watch, const tt_bulletin *alarm) {
    if (!has_failed(&watch->alarm) || alarm->done < watch->alarm.done) watch->alarm = *alarm;
}

/* The lowest worker's failure counts, so that all come to the same verdict. */
static void note_farewell(tt_watch *watch, int from, const tt_bulletin *farewell) {
    watch->peers[from].has_left = true;
    if (!has_failed(farewell)) return;
    if (!has_failed(&watch->verdict) || farewell->culprit < watch->verdict.culprit)
        watch->verdict = *farewell;
}

static void give_up(tt_watch *watch, int worker) {
    watch->peers[worker].is_absent = true;
    if (watch->absentee == TT_NOBODY) watch->absentee = worker;
}

static void note(tt_watch *watch, int from, const tt_bulletin *bulletin) {
    tt_peer *peer = &watch->peers[from];
    peer->silence = 0;
    if (bulletin->kind == TT_BULLETIN_HEARTBEAT) {
        snprintf(peer->host, TT_HOST_SIZE, "%.*s", TT_HOST_SIZE - 1, bulletin->failure.message);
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
    return watch->peers[watch->link->rank].has_left;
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

static void count_silence(tt_watch *watch, double seconds, double timeout) {
    for (int worker = 0; worker < watch->link->workers; worker++) {
        tt_peer *peer = &watch->peers[worker];
        peer->silence += seconds;
        if (!is_awaited(watch, worker) || peer->silence < timeout) continue;
        give_up(watch, worker);
        raise_status(watch, TT_NOBODY,
                     TT_FAIL(TUTTI_ERR_WORKERS,
                             "worker %d on %s has not answered for %g seconds; check that host "
                             "and the network",
                             worker, *peer->host ? peer->host : "an unknown host", timeout));
    }
}

void tt_watch_poll(tt_watch *watch, double timeout) {
    double now = tt_now(), interval = fmin(1, timeout / 10);
    read_bulletins(watch);
    if (!has_left(watch) && now - watch->last_heartbeat >= interval) {
        send_to_all(watch, TT_BULLETIN_HEARTBEAT);
        watch->last_heartbeat = now;
    }
    /* Time in which this worker was itself suspended is not held against the others. */
    count_silence(watch, fmin(now - watch->last_poll, interval), timeout);
    watch->last_poll = now;
    if (watch->link->problem)
        raise_status(watch, watch->link->rank,
                     TT_FAIL(TUTTI_ERR_WORKERS, "the link to the other workers broke: %s",
                             watch->link->problem));
}

static bool is_sending_to(const tt_peer *peer) {
    for (size_t kind = 0; kind < TT_BULLETIN_KINDS; kind++)
        if (peer->sends[kind].pending) return true;
    return false;
}

bool tt_watch_all_gone(const tt_watch *watch) {
    return !awaits_anyone(watch);
}

bool tt_watch_is_sending(const tt_watch *watch) {
    for (int worker = 0; worker < watch->link->workers; worker++)
        if (!watch->peers[worker].is_absent && is_sending_to(&watch->peers[worker])) return true;
    return false;
}

int tt_watch_speaker(const tt_watch *watch) {
    int worker = 0;
    while (worker < watch->link->workers - 1 && watch->peers[worker].is_absent)
        worker++;
    return watch->link->problem ? watch->link->rank : worker;
}

void tt_bulletin_explain(const tt_bulletin *bulletin, tt_failure *failure) {
    *failure = bulletin->failure;
    if (!has_failed(bulletin) || bulletin->culprit <= 0) return;
    tt_error_set("worker %d: %s", bulletin->culprit, bulletin->failure.message);
    tt_failure_capture(failure, bulletin->failure.status);
}
