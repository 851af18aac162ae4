#include "data/audio/resample.h"

#include <pthread.h>
#include <soxr.h>
#include <string.h>

/* libsoxr sets up tables on first use, and shares them between resamplers without a lock. */
static soxr_t create(double from_rate, double to_rate, soxr_error_t *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
    pthread_mutex_lock(&lock);
    soxr_t resampler = soxr_create(from_rate, to_rate, 1, error, NULL, &quality, &one_thread);
    pthread_mutex_unlock(&lock);
    return resampler;
}

tutti_status tt_resample(const tt_samples *from, double from_rate, tt_samples *to, double to_rate) {
    size_t n = tt_max(tt_resampled_length(from->count, from_rate, to_rate), 1);
    TT_TRY(TT_RESERVE(to, n));
    to->count = n;
    memset(to->items, 0, n * sizeof *to->items);
    if (from_rate == to_rate) {
        memcpy(to->items, from->items, from->count * sizeof *to->items);
        return TUTTI_OK;
    }
    soxr_error_t error = NULL;
    soxr_t resampler = create(from_rate, to_rate, &error);
    size_t n_made = 0, n_flushed = 0;
    if (!error)
        error = soxr_process(resampler, from->items, from->count, NULL, to->items, n, &n_made);
    if (!error)
        error = soxr_process(resampler, NULL, 0, NULL, to->items + n_made, n - n_made, &n_flushed);
    soxr_delete(resampler);
    if (!error) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot resample from %g to %g Hz: %s", from_rate, to_rate,
                   error);
}
