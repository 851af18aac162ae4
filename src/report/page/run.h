/* A run, as read back from what it has left beside its model. */
#ifndef TUTTI_REPORT_PAGE_RUN_H
#define TUTTI_REPORT_PAGE_RUN_H

#include "base/arena.h"
#include "base/array.h"
#include "report/record/place.h"

/* A line of figures. What the line lacks is NaN. */
typedef struct tt_point {
    double epoch, step, samples_seen;
    double samples, seconds, loss, metric, rate;
} tt_point;

typedef TT_ARRAY(tt_point) tt_series;
typedef TT_ARRAY(tutti_worker_time) tt_times;

typedef struct tt_message {
    const char *text;
    double time;
    bool is_warning;
} tt_message;

typedef enum tt_run_state {
    TT_RUN_KILLED,
    TT_RUN_LIVE,
    TT_RUN_DONE,
    TT_RUN_STOPPED,
    TT_RUN_DIVERGED,
    TT_RUN_FAILED
} tt_run_state;

typedef struct tt_run {
    const char *model_path;
    const char *name; /* as much of the path as tells it from the others */
    bool is_waiting;  /* its files, beside those of an older run */

    tt_run_state state;
    const char *last_words; /* of one that ended early; or NULL */
    double updated;         /* the time of its last line */
    /* Of its last start. */
    double workers, hosts, threads, parameters, planned_epochs;
    const char *kernels;

    tt_series series[TT_N_STAGES];
    tt_times times;     /* of each worker, since the last start that has any */
    double timed_steps; /* that those cover */
    TT_ARRAY(tt_message) messages;
    const char *config;  /* or NULL */
    const char *picture; /* SVG, or NULL */
} tt_run;

typedef struct tt_runs {
    tt_arena arena;
    TT_ARRAY(tt_run) list;
} tt_runs;

/* Adds the runs that `path` stands for, unread, and fails if there is none. */
TT_MUST_USE tutti_status tt_runs_find(tt_runs *runs, const char *path);
/* Once all are found. */
TT_MUST_USE tutti_status tt_runs_name(tt_runs *runs);
void tt_runs_free(tt_runs *runs);

TT_MUST_USE tutti_status tt_run_read(tt_run *run, tt_arena *arena);

/* Each gives a point of NaNs if there is none. Of equals, the latest is the best. */
tt_point tt_series_last(const tt_series *series);
tt_point tt_series_best(const tt_series *series, bool by_metric);
/* The points together: means weighted by the samples, sums of those and the seconds, and the rest
 * as the last has it. */
tt_point tt_series_merge(const tt_series *series, tt_range range);

/* How training stands: the last epoch, or before there is one the last tenth of the points. */
tt_point tt_run_training(const tt_run *run);
/* All its epochs, and the points since. */
tt_point tt_run_total(const tt_run *run);

#endif
