#include "api/check.h"

#include "train/job.h"

bool tt_job_is_open(const tutti_job *job) {
    return job && job->comm;
}

tutti_status tt_check_job(const tutti_job *job) {
    if (tt_job_is_open(job)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the job %s", job ? "has been closed" : "is NULL");
}

static tutti_status check_array(const tutti_array *array) {
    const size_t most = PTRDIFF_MAX / 64;
    const char *fault = NULL;
    if (!array->name) return TT_FAIL(TUTTI_ERR_USAGE, "an array of the batch has no name");
    if ((unsigned)array->type > TUTTI_INT64) fault = "has no valid type";
    if (!array->data && array->n_rows) fault = "has rows, but no data";
    if (!array->lengths && array->n_sequences) fault = "has sequences, but no lengths";
    if (array->n_rows > most / tt_max(1, array->dim) || array->n_sequences > most)
        fault = "is larger than any memory";
    return fault ? TT_FAIL(TUTTI_ERR_USAGE, "the array for '%s' %s", array->name, fault) : TUTTI_OK;
}

tutti_status tt_check_batch(const tutti_batch *batch) {
    if (!batch) return TT_FAIL(TUTTI_ERR_USAGE, "the batch is NULL");
    if ((!batch->arrays && batch->n_arrays) || (!batch->indices && batch->n_indices))
        return TT_FAIL(TUTTI_ERR_USAGE, "the batch counts arrays or indices that it does not have");
    for (size_t i = 0; i < batch->n_arrays; i++)
        TT_TRY(check_array(&batch->arrays[i]));
    return TUTTI_OK;
}

bool tt_are_texts(const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!texts || !texts[i]) return false;
    return true;
}
