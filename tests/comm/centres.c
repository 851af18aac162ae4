/* Trades with a centre, on real workers. */
#include <stdlib.h>

#include "comm/centre.h"
#include "support/ranks.h"

enum { LARGE = 700001 }; /* several packets for each stripe */

static tt_centre centre;

static float *open_centre(tt_centre *opened, size_t count) {
    OK(tt_comm_open_centre(comm, count, TT_COMM_FLOAT, opened));
    OK(tt_comm_barrier(comm, TT_FOR_SETUP));
    return allocate(count * sizeof(float));
}

static tutti_status start_adding(tt_centre *to, float *values) {
    for (size_t i = 0; i < to->count; i++)
        values[i] = (float)(i % 97);
    return tt_comm_start_trade(comm, to, (tt_trade){TT_TRADE_ADD, .values = values});
}

static tutti_status add(float *values) {
    TT_TRY(start_adding(&centre, values));
    return tt_comm_await_trade(comm, &centre);
}

static void close_after(tt_centre *closed, float *values, int additions) {
    OK(tt_comm_barrier(comm, TT_FOR_BARRIER));
    OK(tt_comm_start_trade(comm, closed, (tt_trade){TT_TRADE_FETCH, .values = values}));
    OK(tt_comm_await_trade(comm, closed));
    for (size_t i = 0; i < closed->count; i++)
        CHECK(values[i] == (float)(i % 97) * (float)additions);
    OK(tt_comm_barrier(comm, TT_FOR_BARRIER));
    tt_comm_close_centre(comm, closed);
    free(values);
}

/* All at once, with two centres and beside a collective. The small one has empty stripes. */
static void no_trade_is_lost(void) {
    enum { ROUNDS = 6 };
    tt_centre small;
    float *values = open_centre(&centre, LARGE), *few = open_centre(&small, 2);
    for (int round = 0; round < ROUNDS; round++) {
        double one = 1;
        tt_ticket ticket;
        OK(tt_comm_start_sum(comm, TT_FOR_STEP, &one, 1, TT_COMM_DOUBLE, &ticket));
        OK(start_adding(&small, few));
        OK(add(values));
        OK(tt_comm_await_trade(comm, &small));
        OK(tt_comm_wait(comm, ticket));
        CHECK(one == workers && few[1] > (float)round);
    }
    close_after(&small, few, ROUNDS * workers);
    close_after(&centre, values, ROUNDS * workers);
    /* Each addition is a request and an answer, and the fetch an answer alone. */
    double least = (2.0 * ROUNDS + 1) * LARGE * sizeof(float) * (workers - 1) / workers;
    double sent = (double)tt_comm_bytes_sent(comm, TT_FOR_MODELS);
    CHECK(sent >= least && sent <= 1.001 * least);
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* In the middle of everyone's trades, whose memory is freed at once. */
static void one_fails_while_trading(void) {
    float *values = open_centre(&centre, 4 * (size_t)LARGE);
    tutti_status status = add(values);
    if (rank == 1) {
        OK(start_adding(&centre, values));
        status = tt_comm_fail(comm, TT_FAIL(TUTTI_ERR_DATA, "b.mfc is cut off"));
    }
    while (status == TUTTI_OK)
        status = add(values);
    free(values);
    tt_comm_close_centre(comm, &centre);
    ends_with(status, TUTTI_ERR_DATA, "worker 1: b.mfc is cut off");
}

static void a_trade_is_abandoned(void) {
    float *values = open_centre(&centre, LARGE);
    if (rank == 0) {
        OK(start_adding(&centre, values));
        tt_comm_close_centre(comm, &centre);
    }
    free(values);
    OK(tt_comm_barrier(comm, TT_FOR_BARRIER));
    OK(tt_comm_settle(comm, TUTTI_OK));
    tt_comm_close_centre(comm, &centre);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void other_centre(void) {
    float *values = open_centre(&centre, rank == 1 ? 5 : LARGE);
    tutti_status status = rank == 0 ? add(values) : tt_comm_barrier(comm, TT_FOR_BARRIER);
    free(values);
    tt_comm_close_centre(comm, &centre);
    ends_with(status, TUTTI_ERR_WORKERS,
              "the workers disagree: worker 0 wants a central model of 700001 values, which "
              "worker 1 does not serve");
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {
        {"no_trade_is_lost", no_trade_is_lost},
        {"one_fails_while_trading", one_fails_while_trading},
        {"a_trade_is_abandoned", a_trade_is_abandoned},
        {"other_centre", other_centre},
    };
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}
