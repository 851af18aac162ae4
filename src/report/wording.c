#include "report/wording.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const tutti_score *tt_first_score(const tutti_event *event, bool is_loss) {
    for (size_t i = 0; i < event->n_scores; i++)
        if (event->scores[i].is_loss == is_loss) return &event->scores[i];
    return NULL;
}

double tt_samples_per_second(const tutti_event *event) {
    return event->seconds > 0 ? (double)event->samples / event->seconds : 0;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static const char *plural(int count) {
    return count == 1 ? "" : "s";
}

static bool needs_exponent(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.8g", value);
    return strchr(text, 'e') != NULL;
}

/* A plural such as "errs" marks a count, which is shown as a percentage. "loss" is no plural. */
static bool is_plural(const char *name) {
    size_t length = strlen(name);
    return length > 1 && name[length - 1] == 's' && name[length - 2] != 's';
}

static void word_score(tt_text *line, const tutti_score *score) {
    const char *name = or_empty(score->name);
    if (!score->is_loss && is_plural(name))
        tt_text_format(line, "%s = %.3f%%", name, 100 * score->mean);
    else
        tt_text_format(line, needs_exponent(score->mean) ? "%s = %.8e" : "%s = %.8f", name,
                       score->mean);
    tt_text_format(line, " * %.*f", score->weight == floor(score->weight) ? 0 : 2, score->weight);
}

static void word_scores(tt_text *line, const tutti_event *event, bool with_perplexity) {
    for (size_t i = 0; i < event->n_scores; i++) {
        const tutti_score *score = &event->scores[i];
        if (i) tt_text_format(line, "; ");
        word_score(line, score);
        if (with_perplexity && score->is_cross_entropy)
            tt_text_format(line, "; perplexity = %.8f", exp(score->mean));
    }
}

static void word_epoch_start(tt_text *line, const tutti_event *event) {
    double time_constant =
        event->momentum > 0 ? -(double)event->minibatch_size / log(event->momentum) : 0;
    /* CNTK's six decimals would show a rate of Adam's as 0. */
    bool is_tiny = event->learning_rate > 0 && event->learning_rate < 1e-5;
    tt_text_format(line, "Starting Epoch %" PRIu32 ": learning rate per sample = ", event->epoch);
    tt_text_format(line, is_tiny ? "%.3g" : "%f", event->learning_rate);
    tt_text_format(line, "  effective momentum = %f  momentum as time constant = %.1f samples",
                   event->momentum, time_constant);
}

/* A loop of the caller's own need not say how many epochs it plans. */
static void word_epoch(tt_text *line, const char *before, const tutti_event *event) {
    tt_text_format(line, "%sEpoch[%2" PRIu32, before, event->epoch);
    if (event->n_epochs) tt_text_format(line, " of %" PRIu32, event->n_epochs);
    tt_text_format(line, "]");
}

static void word_training_progress(tt_text *line, const tutti_event *event) {
    word_epoch(line, " ", event);
    tt_text_format(line, "-Minibatch[%4" PRIu64 "-%4" PRIu64, event->first_minibatch,
                   event->last_minibatch);
    if (event->samples_due)
        tt_text_format(line, ", %.2f%%",
                       fmin(100, 100 * (double)event->samples_done / (double)event->samples_due));
    tt_text_format(line, "]: ");
    word_scores(line, event, false);
    tt_text_format(line, "; time = %.4fs; samplesPerSecond = %.1f", event->seconds,
                   tt_samples_per_second(event));
}

static void word_evaluation(tt_text *line, const tutti_event *event) {
    bool is_final = event->kind == TUTTI_EVENT_EVAL;
    tt_text_format(line,
                   "%sMinibatch[%" PRIu64 "-%" PRIu64 "]: ", is_final ? "Final Results: " : "",
                   event->first_minibatch, event->last_minibatch);
    word_scores(line, event, is_final);
}

static void word_epoch_end(tt_text *line, const tutti_event *event) {
    bool is_training = event->kind == TUTTI_EVENT_EPOCH;
    word_epoch(line, "Finished ", event);
    tt_text_format(line, ": [%s] ", is_training ? "Training" : "Validate");
    word_scores(line, event, false);
    if (!is_training) return;
    /* CNTK holds the rate as a float, which shows in the last digits. */
    tt_text_format(line, "; totalSamplesSeen = %" PRIu64 "; learningRatePerSample = %.8g",
                   event->samples_seen, (double)(float)event->learning_rate);
    tt_text_format(line, "; epochTime=%.6gs", event->seconds);
}

static void word_saved_state(tt_text *line, const char *verb, const tutti_event *event) {
    tt_text_format(line, "%s %s, after step %" PRIu64 " (epoch %" PRIu32 ")", verb,
                   or_empty(event->path), event->step, event->epoch);
}

void tt_word_event(tt_text *line, const tutti_event *event) {
    switch (event->kind) {
    case TUTTI_EVENT_START:
    case TUTTI_EVENT_TICK: break;
    case TUTTI_EVENT_NOTE: tt_text_format(line, "%s", or_empty(event->message)); break;
    case TUTTI_EVENT_WARNING: tt_text_format(line, "WARNING: %s", or_empty(event->message)); break;
    case TUTTI_EVENT_EPOCH_START: word_epoch_start(line, event); break;
    case TUTTI_EVENT_PROGRESS:
        (event->epoch ? word_training_progress : word_evaluation)(line, event);
        break;
    case TUTTI_EVENT_EPOCH:
    case TUTTI_EVENT_VALIDATION: word_epoch_end(line, event); break;
    case TUTTI_EVENT_EVAL: word_evaluation(line, event); break;
    case TUTTI_EVENT_CHECKPOINT: word_saved_state(line, "Saved", event); break;
    case TUTTI_EVENT_RESUME: word_saved_state(line, "Resuming from", event); break;
    case TUTTI_EVENT_DONE:
        if (event->path) tt_text_format(line, "The trained model is %s", event->path);
        break;
    }
}

void tt_word_job(tt_text *line, const tutti_job_info *job, const tutti_event *start) {
    tt_text_format(line, "tutti %s: %d worker%s on ", TUTTI_VERSION, job->workers,
                   plural(job->workers));
    for (size_t i = 0; i < job->n_hosts; i++)
        tt_text_format(line, "%s%s", i ? ", " : "", job->hosts[i]);
    tt_text_format(line, "; %d thread%s%s; %s kernels; %" PRIu64 " parameters", start->threads,
                   plural(start->threads), job->workers > 1 ? " each" : "",
                   or_empty(start->kernels), start->parameters);
}
