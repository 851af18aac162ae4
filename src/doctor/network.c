/* Whether the workers can add up together, and how fast. */
#include <stdlib.h>

#include "bench/bench.h"
#include "doctor/findings.h"
#include "train/job.h"

/* The small sum takes one packet. The large one takes many, and MPI's protocol for long messages.
 */
enum { SMALL = 4, LARGE = 1024 * 1024 };
static const double SLOW_BYTES_PER_S = 5e9 / 8;

/* Whole numbers, whose sum is exact in any order. */
static float term(int worker, size_t index) {
    return (float)((index + 1) * (size_t)(worker + 1) % 251);
}

static tutti_status check_sum(tt_comm *comm, float *values, size_t count) {
    const tutti_job_info *job = tt_comm_info(comm);
    float expected[251] = {0}; /* the terms repeat */
    for (size_t i = 0; i < TT_COUNT(expected); i++)
        for (int worker = 0; worker < job->workers; worker++)
            expected[i] += term(worker, i);
    for (size_t i = 0; i < count; i++)
        values[i] = term(job->rank, i);
    tt_ticket ticket = 0;
    TT_TRY(tt_comm_start_sum_with(comm, TT_FOR_SETUP, TT_BY_HOSTS, values, count, TT_COMM_FLOAT,
                                  &ticket));
    TT_TRY(tt_comm_wait(comm, ticket));
    for (size_t i = 0; i < count; i++)
        if (values[i] != expected[i % TT_COUNT(expected)])
            return TT_FAIL(TUTTI_ERR_WORKERS,
                           "value %zu of a sum of %zu came out as %g, not %g; test the hosts' "
                           "memory and network, and try another of MPI's transports",
                           i, count, values[i], expected[i % TT_COUNT(expected)]);
    return tt_comm_barrier(comm, TT_FOR_SETUP);
}

tutti_status tt_examine_sums(tt_findings *findings, tutti_job *job) {
    int workers = tt_comm_info(job->comm)->workers;
    if (workers == 1) return TUTTI_OK;
    float *values = calloc(LARGE, sizeof *values);
    tutti_status status = values ? check_sum(job->comm, values, SMALL) : TT_NO_MEMORY();
    if (status == TUTTI_OK) status = check_sum(job->comm, values, LARGE);
    free(values);
    TT_TRY(status);
    tt_findings_add(findings, "reduction",
                    "sums of %d and of %d values are right on all %d workers", SMALL, LARGE,
                    workers);
    return TUTTI_OK;
}

tutti_status tt_examine_link(tt_findings *findings, tutti_job *job) {
    const tutti_job_info *info = tt_comm_info(job->comm);
    if (info->workers == 1) {
        tt_findings_add(findings, "link",
                        "one worker has no link, and no reduction to check; for "
                        "those, add -n 2, or start this as you would a training");
        return TUTTI_OK;
    }
    tt_bench_link link;
    TT_TRY(tt_bench_measure_link(job, &link));
    tt_finding *finding = tt_findings_add(findings, "link", "latency %.0f us; bandwidth %.4g MB/s",
                                          link.latency_s * 1e6, link.bytes_per_s / 1e6);
    tt_finding_add_field(finding, "\"latency_s\":%.0fe-9,\"bytes_per_s\":%.0f",
                         link.latency_s * 1e9, link.bytes_per_s);
    if (info->n_hosts > 1 && link.bytes_per_s < SLOW_BYTES_PER_S)
        tt_finding_advise(finding,
                          "exact gradients may be slow on this link; `tutti bench CONFIG`, "
                          "started in the same way, names a method that suits it");
    return TUTTI_OK;
}
