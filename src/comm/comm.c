#include "comm/comm.h"

#include <stdlib.h>
#include <string.h>

#include "comm/courier.h"
#include "comm/health/sentry.h"
#include "comm/launcher.h"
#include "comm/roster.h"

struct tt_comm {
    tutti_job_info info;
    tt_arena arena;
    tt_placement placement;
    int place_on_host;
    uint64_t other_bytes[TT_PURPOSES]; /* that did not go through the courier */
    tt_courier *courier;               /* NULL without MPI */
    tt_sentry *sentry;                 /* in its place, once there is a handler to alert */
    tt_pulse pulse;
    tt_failure failure; /* this worker's own; once settled, the job's */
    bool was_told;      /* of the job's failure, so that its own is only an echo */
    bool is_settled;
};

static tutti_status take_roster(tt_comm *comm) {
    tt_seat mine, *seats = calloc((size_t)comm->info.workers, sizeof *seats);
    if (!seats) return TT_NO_MEMORY();
    tt_seat_find(&mine);
    tutti_status status = tt_comm_gather(comm, TT_FOR_SETUP, &mine, sizeof mine, seats);
    if (status == TUTTI_OK) status = tt_roster_describe(seats, &comm->arena, &comm->info);
    if (status == TUTTI_OK)
        status = tt_roster_place(seats, &comm->info, &comm->arena, &comm->placement);
    comm->place_on_host = tt_roster_place_on_host(seats, comm->info.rank);
    if (status == TUTTI_OK && comm->courier)
        status = tt_courier_place(comm->courier, &comm->placement);
    /* Such a job opens, so that it has a speaker, but its first collective fails. */
    if (status == TUTTI_OK) tt_comm_fail(comm, tt_roster_check_builds(seats, comm->info.workers));
    free(seats);
    return status;
}

static tutti_status join(tt_comm *comm, tt_launcher launcher, const int64_t *communicator) {
    const char *mpi_name = "MPI";
    comm->info.workers = 1;
    TT_TRY(tt_pulse_init(&comm->pulse));
    if (launcher.needs_mpi || communicator) {
        const tt_transport *transport = tt_transport_load();
        if (!transport) return TUTTI_ERR_UNSUPPORTED;
        mpi_name = transport->name;
        TT_TRY(tt_courier_open(transport, communicator, &comm->pulse, &comm->courier,
                               &comm->info.rank, &comm->info.workers));
    }
    if (!communicator) TT_TRY(tt_launcher_check(&launcher, mpi_name, comm->info.workers));
    return take_roster(comm);
}

static tutti_status open_under(tt_launcher launcher, const int64_t *communicator, tt_comm **comm) {
    *comm = calloc(1, sizeof **comm);
    if (!*comm) return TT_NO_MEMORY();
    tutti_status status = join(*comm, launcher, communicator);
    if (status == TUTTI_OK) return TUTTI_OK;
    status = tt_comm_close(*comm, status);
    *comm = NULL;
    return status;
}

tutti_status tt_comm_open(tt_comm **comm) {
    return open_under(tt_launcher_find(), NULL, comm);
}

tutti_status tt_comm_open_alone(tt_comm **comm) {
    return open_under((tt_launcher){0}, NULL, comm);
}

tutti_status tt_comm_open_on(int64_t communicator, tt_comm **comm) {
    return open_under((tt_launcher){0}, &communicator, comm);
}

tutti_status tt_comm_fail(tt_comm *comm, tutti_status status) {
    if (!tt_is_failure(status) || comm->was_told || comm->is_settled) return status;
    if (comm->failure.status == TUTTI_OK) {
        tt_failure_capture(&comm->failure, status);
        if (comm->courier) tt_courier_fail(comm->courier, &comm->failure);
    } else if (strstr(tt_error_message(), comm->failure.message)) {
        tt_failure_capture(&comm->failure, status); /* the same, with more about its origin */
    }
    return status;
}

tutti_status tt_comm_settle(tt_comm *comm, tutti_status status) {
    if (!comm->is_settled) {
        tt_comm_fail(comm, tt_is_failure(status) ? status : tt_comm_barrier(comm, TT_FOR_CLOSING));
        if (comm->courier) tt_courier_settle(comm->courier, &comm->failure, &comm->info.speaker);
        comm->is_settled = true;
    }
    return comm->failure.status == TUTTI_OK ? status : tt_failure_raise(&comm->failure);
}

tutti_status tt_comm_close(tt_comm *comm, tutti_status status) {
    if (!comm) return status;
    status = tt_comm_settle(comm, status);
    if (comm->courier) tt_courier_close(comm->courier);
    tt_sentry_close(comm->sentry);
    tt_arena_free(&comm->arena);
    free(comm);
    return status;
}

const tutti_job_info *tt_comm_info(const tt_comm *comm) {
    return &comm->info;
}

const tt_teams *tt_comm_teams(const tt_comm *comm) {
    return &comm->placement.hosts;
}

int tt_comm_place_on_host(const tt_comm *comm) {
    return comm->place_on_host;
}

double tt_comm_timeout(const tt_comm *comm) {
    return comm->pulse.timeout;
}

tutti_status tt_comm_check_others(const tt_comm *comm) {
    return comm->courier ? tt_courier_check(comm->courier) : TUTTI_OK;
}

void tt_comm_set_timeout(tt_comm *comm, double seconds) {
    comm->pulse.timeout = seconds;
}

const char *tt_comm_set_activity(tt_comm *comm, const char *activity) {
    return tt_pulse_enter(&comm->pulse, activity);
}

tutti_status tt_comm_on_alert(tt_comm *comm, tutti_alert_handler *handler, void *user) {
    if (comm->pulse.handler) return TT_FAIL(TUTTI_ERR_USAGE, "the job has a handler of alerts");
    comm->pulse.user = user;
    comm->pulse.handler = handler;
    return comm->courier ? TUTTI_OK : tt_sentry_open(&comm->pulse, &comm->sentry);
}

void tt_comm_set_step(tt_comm *comm, uint64_t step) {
    comm->pulse.step = step;
}

static tutti_status check_running(const tt_comm *comm) {
    TT_TRY(tt_failure_raise(&comm->failure));
    return comm->is_settled ? TT_FAIL(TUTTI_ERR_USAGE, "the job has already ended") : TUTTI_OK;
}

static tutti_status relay(tt_comm *comm, tutti_status status) {
    if (status != TUTTI_OK) comm->was_told = true;
    return status;
}

static tutti_status start(tt_comm *comm, tt_collective collective, tt_ticket *ticket) {
    *ticket = 0;
    TT_TRY(check_running(comm));
    if (comm->info.workers == 1) return TUTTI_OK;
    return relay(comm, tt_courier_start(comm->courier, &collective, ticket));
}

tutti_status tt_comm_wait(tt_comm *comm, tt_ticket ticket) {
    TT_TRY(check_running(comm));
    return comm->courier ? relay(comm, tt_courier_wait(comm->courier, ticket)) : TUTTI_OK;
}

bool tt_comm_is_done(const tt_comm *comm, tt_ticket ticket) {
    return !comm->courier || tt_courier_is_done(comm->courier, ticket);
}

static tutti_status perform(tt_comm *comm, tt_collective collective) {
    tt_ticket ticket;
    TT_TRY(start(comm, collective, &ticket));
    return tt_comm_wait(comm, ticket);
}

tutti_status tt_comm_start_sum_with(tt_comm *comm, tt_purpose purpose, tt_route route, void *values,
                                    size_t count, tt_comm_type type, tt_ticket *ticket) {
    tt_pattern pattern = type == TT_COMM_FLOAT ? TT_PATTERN_SUM_FLOATS : TT_PATTERN_SUM_DOUBLES;
    return start(comm, (tt_collective){{pattern, purpose, route, count}, NULL, values}, ticket);
}

tutti_status tt_comm_start_sum(tt_comm *comm, tt_purpose purpose, void *values, size_t count,
                               tt_comm_type type, tt_ticket *ticket) {
    return tt_comm_start_sum_with(comm, purpose, TT_BY_RANKS, values, count, type, ticket);
}

tutti_status tt_comm_start_all_to_all(tt_comm *comm, tt_purpose purpose, const tt_bytes *to,
                                      tt_bytes *from, size_t longest, tt_ticket *ticket) {
    return start(comm,
                 (tt_collective){{TT_PATTERN_ALL_TO_ALL, purpose, .count = longest}, to, from},
                 ticket);
}

tutti_status tt_comm_start_share_known(tt_comm *comm, tt_purpose purpose, tt_bytes *messages,
                                       size_t longest, tt_ticket *ticket) {
    return start(
        comm, (tt_collective){{TT_PATTERN_SHARE_KNOWN, purpose, .count = longest}, NULL, messages},
        ticket);
}

tutti_status tt_comm_start_share(tt_comm *comm, tt_purpose purpose, tt_bytes *messages, size_t room,
                                 tt_ticket *ticket) {
    return start(comm, (tt_collective){{TT_PATTERN_SHARE, purpose, .count = room}, NULL, messages},
                 ticket);
}

tutti_status tt_comm_sum(tt_comm *comm, tt_purpose purpose, double *values, size_t count) {
    return perform(
        comm, (tt_collective){{TT_PATTERN_SUM_DOUBLES, purpose, .count = count}, NULL, values});
}

tutti_status tt_comm_broadcast(tt_comm *comm, tt_purpose purpose, void *bytes, size_t size) {
    return perform(comm,
                   (tt_collective){{TT_PATTERN_BROADCAST, purpose, .count = size}, NULL, bytes});
}

tutti_status tt_comm_gather(tt_comm *comm, tt_purpose purpose, const void *mine, size_t size,
                            void *everyones) {
    if (comm->info.workers == 1 && size) memmove(everyones, mine, size);
    return perform(comm,
                   (tt_collective){{TT_PATTERN_GATHER, purpose, .count = size}, mine, everyones});
}

tutti_status tt_comm_barrier(tt_comm *comm, tt_purpose purpose) {
    return perform(comm, (tt_collective){{TT_PATTERN_BARRIER, purpose, .count = 0}});
}

tutti_status tt_comm_open_centre(tt_comm *comm, size_t count, tt_comm_type type,
                                 tt_centre *centre) {
    TT_TRY(tt_centre_init(centre, count, type, &comm->info));
    if (comm->courier) tt_desk_add(tt_courier_desk(comm->courier), centre);
    return TUTTI_OK;
}

void tt_comm_close_centre(tt_comm *comm, tt_centre *centre) {
    if (comm->courier) tt_desk_remove(tt_courier_desk(comm->courier), centre);
    tt_centre_free(centre);
}

tutti_status tt_comm_start_trade(tt_comm *comm, tt_centre *centre, tt_trade trade) {
    TT_TRY(check_running(comm));
    if (comm->courier) return relay(comm, tt_courier_start_trade(comm->courier, centre, trade));
    tt_centre_serve_self(centre, trade, centre->mine);
    return TUTTI_OK;
}

tutti_status tt_comm_await_trade(tt_comm *comm, tt_centre *centre) {
    TT_TRY(check_running(comm));
    return comm->courier ? relay(comm, tt_courier_await_trade(comm->courier, centre)) : TUTTI_OK;
}

uint64_t tt_comm_bytes_sent(const tt_comm *comm, tt_purpose purpose) {
    return comm->other_bytes[purpose] +
           (comm->courier ? tt_courier_bytes_sent(comm->courier, purpose) : 0);
}

void tt_comm_count_bytes(tt_comm *comm, tt_purpose purpose, uint64_t bytes) {
    comm->other_bytes[purpose] += bytes;
}

uint64_t tt_comm_bytes_to(const tt_comm *comm, size_t worker) {
    return comm->courier ? tt_courier_bytes_to(comm->courier, worker) : 0;
}
