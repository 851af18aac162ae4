#include "train/arrays/sharing.h"

#include "base/random.h"

tt_portion tt_portion_of(const tutti_job *job, const tt_intake *intake, uint64_t key) {
    const tutti_job_info *info = tt_comm_info(job->comm);
    if (!intake->given->is_local)
        return (tt_portion){(size_t)info->rank, (size_t)info->workers, .key = key};
    return (tt_portion){0, 1, .key = info->rank ? tt_random(~key, (uint64_t)info->rank) : key};
}

tt_witness tt_testimony(const tutti_job *job, const tt_intake *intake) {
    bool is_local = intake->given->is_local;
    if (tt_job_workers(job) == 1 || (is_local && intake->n_items == 0)) return (tt_witness){0};
    return tt_witness_of(tt_intake_digest(intake), is_local);
}

tutti_status tt_compare_batches(tutti_job *job, const tt_intake *intake, tt_purpose purpose,
                                const char *call) {
    tt_witness sum = intake->given->is_local ? (tt_witness){0} : tt_testimony(job, intake);
    TT_TRY(tt_comm_sum(job->comm, purpose, (double *)&sum, sizeof sum / sizeof(double)));
    return tt_witnesses_check(&sum, tt_job_workers(job), call);
}

tutti_status tt_claim(atomic_bool *is_busy, const char *handle) {
    if (!atomic_exchange(is_busy, true)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the %s is in use, by another thread or in an outer call",
                   handle);
}
