#include "comm/health/sentry.h"

#include <stdlib.h>

#include "base/background.h"
#include "base/clock.h"

struct tt_sentry {
    tt_pulse *pulse;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t closing;
    bool is_closing;
};

static bool rest(tt_sentry *sentry, double seconds) {
    pthread_mutex_lock(&sentry->lock);
    if (!sentry->is_closing) tt_wait_until(&sentry->closing, &sentry->lock, tt_now() + seconds);
    bool goes_on = !sentry->is_closing;
    pthread_mutex_unlock(&sentry->lock);
    return goes_on;
}

static void *keep_watch(void *argument) {
    tt_sentry *sentry = argument;
    tt_pulse *pulse = sentry->pulse;
    tt_vitals vitals;
    tt_vitals_init(&vitals);
    tt_process_overlook_thread();
    double interval = 0.05; /* by then the caller has set its timeout */
    while (rest(sentry, interval)) {
        double before = vitals.stuck_s, timeout = pulse->timeout;
        tt_vitals_update(&vitals, pulse, interval);
        interval = tt_pulse_interval(pulse);
        double next = before < tt_pulse_patience(pulse) ? tt_pulse_patience(pulse) : timeout;
        if (before >= next || vitals.stuck_s < next) continue;
        tutti_status status = tt_vitals_report(&vitals, 0, TT_IS_STUCK, vitals.stuck_s, timeout);
        tt_pulse_alert(pulse, &(tutti_alert){vitals.stuck_s < timeout ? TUTTI_OK : status,
                                             tt_error_message(), .speaks = true});
    }
    return NULL;
}

static void destroy(tt_sentry *sentry) {
    pthread_cond_destroy(&sentry->closing);
    pthread_mutex_destroy(&sentry->lock);
    free(sentry);
}

tutti_status tt_sentry_open(tt_pulse *pulse, tt_sentry **sentry) {
    tt_sentry *made = calloc(1, sizeof *made);
    if (!made) return TT_NO_MEMORY();
    made->pulse = pulse;
    pthread_mutex_init(&made->lock, NULL);
    tt_condition_init(&made->closing);
    tutti_status status = tt_background_start(&made->thread, keep_watch, made);
    if (status == TUTTI_OK)
        *sentry = made;
    else
        destroy(made);
    return status;
}

void tt_sentry_close(tt_sentry *sentry) {
    if (!sentry) return;
    pthread_mutex_lock(&sentry->lock);
    sentry->is_closing = true;
    pthread_cond_signal(&sentry->closing);
    pthread_mutex_unlock(&sentry->lock);
    pthread_join(sentry->thread, NULL);
    destroy(sentry);
}
