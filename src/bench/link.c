/* Measures the link with the sums that training itself uses. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "bench/probe.h"
#include "train/job.h"

enum { PINGS = 21, FEWEST_VALUES = 16 * 1024, MOST_VALUES = 16 * 1024 * 1024 };
static const tt_ticket NEVER = UINT64_MAX;
static const double LONG_ENOUGH_S = 0.15;
/* Between two readings of the clock, a longer pause means that something else had the core. */
static const double LONGEST_READING_S = 2e-6;
static const double TCP_PAYLOAD = 1448.0 / 1514, TCP_CORE_S_PER_BYTE = 0.7e-9;

tt_bench_link tt_bench_ethernet(double bits_per_s, double latency_s) {
    return (tt_bench_link){latency_s, TCP_PAYLOAD * bits_per_s / 8, TCP_CORE_S_PER_BYTE};
}

/* Stands in for a step's computing, and returns the time that was taken from it. */
static double compute_until_done(const tt_comm *comm, tt_ticket ticket, double deadline) {
    double lost = 0, last = tt_now();
    for (size_t i = 1; last < deadline && (i % 1024 != 0 || !tt_comm_is_done(comm, ticket)); i++) {
        double now = tt_now();
        if (now - last > LONGEST_READING_S) lost += now - last;
        last = now;
    }
    return lost;
}

typedef struct trial {
    double seconds, lost;
} trial;

/* The figures are the means over all workers, which so come to the same decisions. */
static tutti_status time_sum(tt_comm *comm, float *values, size_t count, double computing_s,
                             trial *result) {
    tt_ticket ticket = 0;
    TT_TRY(tt_comm_barrier(comm, TT_FOR_SETUP));
    double start = tt_now(), workers = tt_comm_info(comm)->workers;
    TT_TRY(tt_comm_start_sum_with(comm, TT_FOR_SETUP, TT_BY_HOSTS, values, count, TT_COMM_FLOAT,
                                  &ticket));
    double lost = compute_until_done(comm, ticket, start + computing_s);
    TT_TRY(tt_comm_wait(comm, ticket));
    double figures[] = {(tt_now() - start) / workers, lost / workers};
    TT_TRY(tt_comm_sum(comm, TT_FOR_SETUP, figures, TT_COUNT(figures)));
    *result = (trial){figures[0], figures[1]};
    return TUTTI_OK;
}

static tutti_status best_of(tt_comm *comm, float *values, size_t count, size_t tries,
                            double *seconds) {
    *seconds = INFINITY;
    for (size_t i = 0; i < tries; i++) {
        trial one;
        TT_TRY(time_sum(comm, values, count, 0, &one));
        *seconds = fmin(*seconds, one.seconds);
    }
    return TUTTI_OK;
}

static tutti_status measure(tt_comm *comm, float *values, tt_bench_link *link) {
    TT_TRY(best_of(comm, values, 1, PINGS, &link->latency_s));
    size_t count = FEWEST_VALUES / 2;
    double seconds = 0;
    while (seconds < LONG_ENOUGH_S && count < MOST_VALUES) {
        count *= 2;
        TT_TRY(best_of(comm, values, count, 2, &seconds));
    }
    trial busy;
    TT_TRY(time_sum(comm, values, count, 4 * seconds, &busy));
    double lost_anyway =
        compute_until_done(comm, NEVER, tt_now() + fmin(busy.seconds, 4 * seconds));
    double teams = (double)tt_comm_teams(comm)->count;
    double bytes = 2 * (double)(count * sizeof *values) * (teams - 1) / teams;
    link->bytes_per_s = bytes / seconds;
    link->core_s_per_byte = fmax(0, busy.lost - lost_anyway) / bytes;
    return TUTTI_OK;
}

tutti_status tt_bench_measure_link(tutti_job *job, tt_bench_link *link) {
    double resident = tt_bench_resident_bytes();
    float *values = calloc(MOST_VALUES, sizeof *values);
    tutti_status status =
        tt_job_share_failure(job, values ? measure(job->comm, values, link) : TT_NO_MEMORY());
    free(values);
    link->touched_bytes = tt_bench_resident_bytes() - resident;
    return status;
}
