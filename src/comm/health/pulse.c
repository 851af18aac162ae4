#include "comm/health/pulse.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"

enum { DEFAULT_TIMEOUT_S = 600 };

const char tt_waiting_for_others[] = "waiting for other workers";

void tt_host_name(char host[TT_HOST_SIZE]) {
    memset(host, 0, TT_HOST_SIZE);
    const char *declared = getenv("TUTTI_HOST");
    if (declared && *declared)
        snprintf(host, TT_HOST_SIZE, "%s", declared);
    else if (gethostname(host, TT_HOST_SIZE - 1) != 0)
        snprintf(host, TT_HOST_SIZE, "unknown");
}

tutti_status tt_pulse_init(tt_pulse *pulse) {
    const char *text = getenv("TUTTI_TIMEOUT");
    double seconds = DEFAULT_TIMEOUT_S;
    bool is_valid = !text || !*text || (tt_parse_real(text, &seconds) && seconds >= 1);
    pulse->timeout = is_valid ? seconds : DEFAULT_TIMEOUT_S;
    if (is_valid) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "TUTTI_TIMEOUT is '%s', but must be 1 or more seconds", text);
}

void tt_pulse_alert(const tt_pulse *pulse, const tutti_alert *alert) {
    tutti_alert_handler *handler = pulse->handler;
    tt_error_set("%s", alert->message);
    if (handler) handler(alert, pulse->user);
}

void tt_vitals_init(tt_vitals *vitals) {
    *vitals = (tt_vitals){tt_process_self()};
    tt_host_name(vitals->host);
}

/* A worker that keeps changing its activity costs no look at its threads. */
static bool is_stuck(tt_pulse *pulse, const char *activity, tt_blockage *blockage) {
    uint64_t beats = pulse->beats, last_beats = pulse->last_beats, last_work = pulse->last_work;
    pulse->last_beats = beats;
    if (beats != last_beats || !activity || activity == tt_waiting_for_others) return false;
    pulse->last_work = tt_process_work();
    if (pulse->last_work != last_work) return false;
    tt_process_find_blockage(blockage);
    return !blockage->is_excused;
}

void tt_vitals_update(tt_vitals *vitals, tt_pulse *pulse, double seconds) {
    const char *activity = pulse->activity;
    tt_blockage blockage = {0};
    vitals->stuck_s = is_stuck(pulse, activity, &blockage) ? vitals->stuck_s + seconds : 0;
    vitals->step = pulse->step;
    snprintf(vitals->activity, sizeof vitals->activity, *blockage.text ? "%.100s (%s)" : "%.100s",
             activity ? activity : "running the program's own code", blockage.text);
}

static void word_trouble(tt_trouble trouble, double seconds) {
    if (trouble == TT_HAS_DIED) {
        tt_error_set("has died");
        return;
    }
    tt_error_set("has %s for %g seconds", trouble == TT_IS_STUCK ? "been stuck" : "not answered",
                 round(seconds * 10) / 10);
}

tutti_status tt_vitals_report(const tt_vitals *vitals, int worker, tt_trouble trouble,
                              double seconds, double timeout) {
    static const char *const advice[] = {[TT_IS_STUCK] =
                                             "check what it waits for, or raise timeoutSeconds",
                                         [TT_IS_SILENT] = "check that host and the network",
                                         [TT_HAS_DIED] = "see whether that host ran out of memory"};
    char step[48] = "before the first step";
    if (vitals->step) snprintf(step, sizeof step, "at step %" PRIu64, vitals->step);
    word_trouble(trouble, trouble == TT_HAS_DIED ? 0 : fmin(seconds, timeout));
    tt_error_set("worker %d on %s %s; it %s %s, %s", worker, vitals->host, tt_error_message(),
                 trouble == TT_IS_STUCK ? "is" : "was last", step, vitals->activity);
    if (trouble != TT_HAS_DIED && seconds < timeout)
        return TT_FAIL(TUTTI_ERR_WORKERS, "%s. The job ends if that lasts %g seconds",
                       tt_error_message(), timeout);
    return TT_FAIL(TUTTI_ERR_WORKERS, "%s; %s", tt_error_message(), advice[trouble]);
}
