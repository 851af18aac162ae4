#include "report/json_log.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/wording.h"

struct tutti_json_log {
    const tutti_job_info *job;
    FILE *stream;
    json_t *line; /* being made */
    int error;    /* the first, as an errno value */
};

/* The length of the UTF-8 character at `text`, or 0 if there is no valid one. */
static size_t character_length(const char *text, size_t available) {
    for (size_t length = 1; length <= 4 && length <= available; length++) {
        json_t *valid = json_stringn(text, length);
        json_decref(valid);
        if (valid) return length;
    }
    return 0;
}

/* A path may hold any bytes, but JSON only UTF-8: the others become U+FFFD. */
static json_t *text_value(const char *text) {
    if (!text) return json_null();
    tt_text clean = {0};
    for (const char *end = text + strlen(text); text < end;) {
        size_t length = character_length(text, (size_t)(end - text));
        tt_text_append(&clean, length ? text : "\xEF\xBF\xBD", length ? length : 3);
        text += length ? length : 1;
    }
    json_t *value = clean.out_of_memory ? NULL : json_string(tt_text_string(&clean));
    tt_text_free(&clean);
    return value;
}

static void put(tutti_json_log *log, const char *key, json_t *value) {
    if (json_object_set_new(log->line, key, value) != 0 && !log->error) log->error = ENOMEM;
}

static void put_count(tutti_json_log *log, const char *key, uint64_t count) {
    put(log, key, json_integer((json_int_t)count));
}

static void put_real(tutti_json_log *log, const char *key, double value) {
    put(log, key, isfinite(value) ? json_real(value) : json_null());
}

static json_t *means_by_name(const tutti_event *event) {
    json_t *means = json_object();
    for (const tutti_score *s = event->scores; s < event->scores + event->n_scores; s++) {
        json_t *mean = isfinite(s->mean) ? json_real(s->mean) : json_null();
        json_t *name = text_value(s->name);
        int failure = json_object_set_new(means, json_string_value(name), mean);
        json_decref(name);
        if (!failure) continue;
        json_decref(means);
        return NULL;
    }
    return means;
}

static void put_scores(tutti_json_log *log, const tutti_event *event) {
    const tutti_score *loss = tt_first_score(event, true), *metric = tt_first_score(event, false);
    put_count(log, "samples", event->samples);
    put_real(log, "loss", loss ? loss->mean : NAN);
    put_real(log, "metric", metric ? metric->mean : NAN);
    if (event->n_scores > (size_t)(loss != NULL) + (metric != NULL))
        put(log, "scores", means_by_name(event));
}

static void put_skipped(tutti_json_log *log, const tutti_event *event) {
    put_count(log, "skipped_utterances", event->skipped_utterances);
    put_count(log, "tolerated_errors", event->tolerated_errors);
}

static void put_eval(tutti_json_log *log, const tutti_event *event) {
    put_scores(log, event);
    put_skipped(log, event);
}

static void put_start(tutti_json_log *log, const tutti_event *event) {
    put_count(log, "workers", (uint64_t)log->job->workers);
    put_count(log, "threads", (uint64_t)event->threads);
    put(log, "kernels", text_value(event->kernels));
    put_count(log, "parameters", event->parameters);
}

static void put_progress(tutti_json_log *log, const tutti_event *event) {
    put_count(log, "epoch", event->epoch);
    put_count(log, "step", event->step);
    put_scores(log, event);
    put_real(log, "seconds", event->seconds);
    put_real(log, "data_wait_s", event->data_wait_s);
    put_real(log, "sync_wait_s", event->sync_wait_s);
}

static void put_epoch(tutti_json_log *log, const tutti_event *event) {
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, event->params_hash);
    put_progress(log, event);
    put_real(log, "samples_per_s", tt_samples_per_second(event));
    put_count(log, "bytes_sent", event->bytes_sent);
    put_real(log, "learning_rate", event->learning_rate);
    put_count(log, "minibatch_size", event->minibatch_size);
    put(log, "params_hash", json_string(hash));
    put_skipped(log, event);
}

static void put_validation(tutti_json_log *log, const tutti_event *event) {
    put_count(log, "epoch", event->epoch);
    put_eval(log, event);
}

static void put_saved_state(tutti_json_log *log, const tutti_event *event) {
    put(log, "path", text_value(event->path));
    put_count(log, "epoch", event->epoch);
    put_count(log, "step", event->step);
}

static void put_done(tutti_json_log *log, const tutti_event *event) {
    put(log, "model", text_value(event->path));
}

static const struct {
    const char *name;
    void (*put_fields)(tutti_json_log *log, const tutti_event *event);
} kinds[] = {
    [TUTTI_EVENT_START] = {"start", put_start},
    [TUTTI_EVENT_PROGRESS] = {"progress", put_progress},
    [TUTTI_EVENT_EPOCH] = {"epoch", put_epoch},
    [TUTTI_EVENT_VALIDATION] = {"validation", put_validation},
    [TUTTI_EVENT_EVAL] = {"eval", put_eval},
    [TUTTI_EVENT_CHECKPOINT] = {"checkpoint", put_saved_state},
    [TUTTI_EVENT_RESUME] = {"resume", put_saved_state},
    [TUTTI_EVENT_DONE] = {"done", put_done},
};

/* `progress` is about training alone, so that its samples add up to the epochs'. */
static bool has_line(const tutti_event *event) {
    if ((size_t)event->kind >= sizeof kinds / sizeof *kinds || !kinds[event->kind].name)
        return false;
    return event->kind != TUTTI_EVENT_PROGRESS || event->epoch > 0;
}

void tt_json_log_write(tutti_json_log *log, const tutti_event *event) {
    if (!has_line(event) || log->error) return;
    log->line = json_object();
    put(log, "event", json_string(kinds[event->kind].name));
    kinds[event->kind].put_fields(log, event);
    char *text = log->error ? NULL : json_dumps(log->line, 0);
    if (!text)
        log->error = ENOMEM;
    else if (fprintf(log->stream, "%s\n", text) < 0 || fflush(log->stream) != 0)
        log->error = errno;
    free(text);
    json_decref(log->line);
}

tutti_status tt_json_log_open(const tutti_job_info *job, FILE *stream, tutti_json_log **log) {
    *log = malloc(sizeof **log);
    if (!*log) return TT_NO_MEMORY();
    **log = (tutti_json_log){.job = job, .stream = stream};
    return TUTTI_OK;
}

tutti_status tt_json_log_close(tutti_json_log *log, tutti_status status) {
    int error = log->error;
    free(log);
    if (status != TUTTI_OK || !error) return status;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot write the JSON events: %s", strerror(error));
}
