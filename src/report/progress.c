#include "report/progress.h"

#include <inttypes.h>

#include "report/wording.h"

/* An evaluation shows its loss only for want of a metric. */
static void word_figures(tt_text *line, const tutti_event *event, bool is_training) {
    const tutti_score *loss = tt_first_score(event, true), *metric = tt_first_score(event, false);
    if (!is_training && metric) loss = NULL;
    if (loss) tt_text_format(line, "loss = %.6f * %" PRIu64, loss->mean, event->samples);
    if (metric)
        tt_text_format(line, "%smetric = %.2f%% * %" PRIu64, loss ? ", " : "", 100 * metric->mean,
                       event->samples);
}

static void word_epoch(tt_text *line, const tutti_event *event, const char *tag) {
    tt_text_format(line, "Finished Epoch[%" PRIu32, event->epoch);
    if (event->n_epochs) tt_text_format(line, " of %" PRIu32, event->n_epochs);
    tt_text_format(line, "]: ");
    if (tag && *tag) tt_text_format(line, "[%s] ", tag);
    word_figures(line, event, true);
    tt_text_format(line, " %.3fs (%5.1f samples/s);", event->seconds, tt_samples_per_second(event));
}

void tt_word_progress(tt_text *line, const tutti_event *event, const char *tag) {
    if (event->kind == TUTTI_EVENT_EPOCH) {
        word_epoch(line, event, tag);
        return;
    }
    if (event->kind == TUTTI_EVENT_PROGRESS)
        tt_text_format(line, " Minibatch[%4" PRIu64 "-%4" PRIu64 "]: ", event->first_minibatch,
                       event->last_minibatch);
    else if (event->kind == TUTTI_EVENT_VALIDATION || event->kind == TUTTI_EVENT_EVAL)
        tt_text_format(line, "Finished Evaluation [%" PRIu32 "]: Minibatch[1-%" PRIu64 "]: ",
                       event->epoch ? event->epoch : 1, event->last_minibatch);
    else
        return;
    word_figures(line, event, event->kind == TUTTI_EVENT_PROGRESS && event->epoch > 0);
    tt_text_format(line, ";");
}
