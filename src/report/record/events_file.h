/* What a run keeps beside its model: its events, and its config. */
#ifndef TUTTI_REPORT_RECORD_EVENTS_FILE_H
#define TUTTI_REPORT_RECORD_EVENTS_FILE_H

#include "base/arena.h"
#include "report/record/journal.h"
#include "tutti/job.h"

typedef struct tt_kept_name {
    const char *final, *waiting;
} tt_kept_name;

typedef struct tt_events_file {
    tutti_job_info job;
    tt_kept_name events_name, config_name;
    const char *config;

    tt_journal journal;
    bool is_waiting; /* under other names, since an older run stays whole until this one saves */
    bool has_saved;  /* or resumed, so that there is no older run */
    json_t *resumed; /* a line that waits for the first, of `start` */
    bool has_news;   /* since the last line of a checkpoint */
    bool is_done;
    uint64_t timed_step; /* of the last line with the workers' times */
    size_t n_remarks;
} tt_events_file;

/* Touches no file. Close it whatever this returns. */
TT_MUST_USE tutti_status tt_events_file_init(tt_events_file *file, tt_arena *arena,
                                             const char *model_path, const char *config);
/* Goes on from what earlier runs have left before that place. `about` is an event of training. */
TT_MUST_USE tutti_status tt_events_file_begin(tt_events_file *file, const tutti_event *about,
                                              tt_run_place place);
TT_MUST_USE tutti_status tt_events_file_rewind(tt_events_file *file, tt_run_place place);
/* For a PROGRESS, EPOCH or VALIDATION event, once it has begun. */
TT_MUST_USE tutti_status tt_events_file_add_figures(tt_events_file *file, const tutti_event *event);
/* For any other event, at any time. */
TT_MUST_USE tutti_status tt_events_file_add(tt_events_file *file, const tutti_event *event);
TT_MUST_USE tutti_status tt_events_file_end(tt_events_file *file, const tt_failure *outcome);
void tt_events_file_close(tt_events_file *file);

#endif
