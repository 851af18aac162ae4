#include "report/event_json.h"

#include <inttypes.h>
#include <math.h>

#include "base/unicode.h"
#include "report/wording.h"

typedef struct line {
    const tutti_job_info *job;
    json_t *object;
    bool is_incomplete;
} line;

/* A path may hold any bytes, but JSON only UTF-8: the others become U+FFFD. */
json_t *tt_json_text(const char *text) {
    if (!text) return json_null();
    tt_text clean = {0};
    for (; *text; text += tt_character_length(text)) {
        if (tt_starts_malformed(text))
            tt_text_format(&clean, "\uFFFD");
        else
            tt_text_append(&clean, text, tt_character_length(text));
    }
    json_t *value = clean.out_of_memory ? NULL : json_string(tt_text_string(&clean));
    tt_text_free(&clean);
    return value;
}

json_t *tt_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static void put(line *to, const char *key, json_t *value) {
    to->is_incomplete |= json_object_set_new(to->object, key, value) != 0;
}

static void put_count(line *to, const char *key, uint64_t count) {
    put(to, key, json_integer((json_int_t)count));
}

static void put_real(line *to, const char *key, double value) {
    put(to, key, tt_json_number(value));
}

static json_t *means_by_name(const tutti_event *event) {
    json_t *means = json_object();
    for (const tutti_score *s = event->scores; s < event->scores + event->n_scores; s++) {
        json_t *mean = tt_json_number(s->mean);
        json_t *name = tt_json_text(s->name);
        int failure = json_object_set_new(means, json_string_value(name), mean);
        json_decref(name);
        if (!failure) continue;
        json_decref(means);
        return NULL;
    }
    return means;
}

static void put_scores(line *to, const tutti_event *event) {
    const tutti_score *loss = tt_first_score(event, true), *metric = tt_first_score(event, false);
    put_count(to, "samples", event->samples);
    put_real(to, "loss", loss ? loss->mean : NAN);
    put_real(to, "metric", metric ? metric->mean : NAN);
    if (event->n_scores > (size_t)(loss != NULL) + (metric != NULL))
        put(to, "scores", means_by_name(event));
}

static void put_skipped(line *to, const tutti_event *event) {
    put_count(to, "skipped_utterances", event->skipped_utterances);
    put_count(to, "tolerated_errors", event->tolerated_errors);
}

static void put_eval(line *to, const tutti_event *event) {
    put_scores(to, event);
    put_skipped(to, event);
}

static void put_start(line *to, const tutti_event *event) {
    put_count(to, "workers", (uint64_t)to->job->workers);
    put_count(to, "threads", (uint64_t)event->threads);
    put(to, "kernels", tt_json_text(event->kernels));
    put_count(to, "parameters", event->parameters);
}

static void put_progress(line *to, const tutti_event *event) {
    put_count(to, "epoch", event->epoch);
    put_count(to, "step", event->step);
    put_scores(to, event);
    put_real(to, "seconds", event->seconds);
    put_real(to, "data_wait_s", event->data_wait_s);
    put_real(to, "sync_wait_s", event->sync_wait_s);
}

static void put_epoch(line *to, const tutti_event *event) {
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, event->params_hash);
    put_progress(to, event);
    put_real(to, "samples_per_s", tt_samples_per_second(event));
    put_count(to, "bytes_sent", event->bytes_sent);
    put_real(to, "learning_rate", event->learning_rate);
    put_count(to, "minibatch_size", event->minibatch_size);
    put(to, "params_hash", json_string(hash));
    put_skipped(to, event);
}

static void put_validation(line *to, const tutti_event *event) {
    put_count(to, "epoch", event->epoch);
    put_eval(to, event);
}

static void put_saved_state(line *to, const tutti_event *event) {
    put(to, "path", tt_json_text(event->path));
    put_count(to, "epoch", event->epoch);
    put_count(to, "step", event->step);
}

static void put_done(line *to, const tutti_event *event) {
    put(to, "model", tt_json_text(event->path));
}

static const struct {
    const char *name;
    void (*put_fields)(line *to, const tutti_event *event);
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
bool tt_event_has_json(const tutti_event *event) {
    if ((size_t)event->kind >= sizeof kinds / sizeof *kinds || !kinds[event->kind].name)
        return false;
    return event->kind != TUTTI_EVENT_PROGRESS || event->epoch > 0;
}

json_t *tt_event_json(const tutti_job_info *job, const tutti_event *event) {
    line made = {job, json_object()};
    put(&made, "event", json_string(kinds[event->kind].name));
    kinds[event->kind].put_fields(&made, event);
    if (!made.is_incomplete) return made.object;
    json_decref(made.object);
    return NULL;
}
