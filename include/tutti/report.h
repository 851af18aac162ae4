/* Listeners that turn events into a log for people, JSON lines for programs, and a record of the
 * run. Pass the `listen` function and its reporter to tutti_job_listen. docs/command.md and
 * docs/reports.md show the formats. */
#ifndef TUTTI_REPORT_H
#define TUTTI_REPORT_H

#include <stdio.h>

#include "tutti/graph.h"
#include "tutti/job.h"

typedef struct tutti_console tutti_console;

typedef struct tutti_console_options {
    FILE *screen;     /* standard error by default */
    const char *path; /* of a file that takes the log instead; errors and the bar stay on screen */
    const char *origin; /* where the path was set, for messages */
    bool append;        /* to that file */
    bool timestamps;
    bool progress_tracing; /* adds PROGRESS and EVALERR lines after each epoch */
    int trace_level;       /* above 0, shows PROGRESS events */
    /* The live bar is shown if the screen is a terminal. A positive number says that it leads to
     * one of this width, whatever it seems; a negative one hides the bar. */
    int columns;
} tutti_console_options;

/* `job` must outlive the console. `options` may be NULL. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_console_open(const tutti_job_info *job,
                                                         const tutti_console_options *options,
                                                         tutti_console **console);
TUTTI_API void tutti_console_listen(const tutti_event *event, void *console);
/* Ends the log with "COMPLETED.", or with the message of a failure. Returns `status`, or fails, on
 * screen too, if the log file could not be written. With NULL, still shows a failure. */
TUTTI_API tutti_status tutti_console_close(tutti_console *console, tutti_status status);

/* The line that CNTK's ProgressPrinter has for a PROGRESS, EPOCH, VALIDATION or EVAL event, without
 * a newline and cut to `size`; false for any other event. `tag`, such as "Training", may be NULL.
 */
TUTTI_API bool tutti_progress_line(const tutti_event *event, const char *tag, char *line,
                                   size_t size);
/* A listener that writes those lines to a FILE, or with NULL to standard output. */
TUTTI_API void tutti_progress_listen(const tutti_event *event, void *stream);

typedef struct tutti_json_log tutti_json_log;

/* Borrows `stream`, and flushes it after each line. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_json_log_open(const tutti_job_info *job, FILE *stream,
                                                          tutti_json_log **log);
TUTTI_API void tutti_json_log_listen(const tutti_event *event, void *log);
/* Returns `status`, or fails if a line could not be written. */
TUTTI_API tutti_status tutti_json_log_close(tutti_json_log *log, tutti_status status);

typedef enum tutti_picture_format {
    TUTTI_PICTURE_SVG, /* a box for each layer */
    TUTTI_PICTURE_DOT  /* every node, for Graphviz */
} tutti_picture_format;

/* Writes a picture of the network. Makes the folders it needs. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_plot(const tutti_graph *graph,
                                                       tutti_picture_format format,
                                                       const char *path);

typedef struct tutti_record tutti_record;

/* Any may be NULL or 0. */
typedef struct tutti_record_options {
    const char *model_path;         /* the events go to "PATH.events.jsonl" */
    const char *config;             /* a text that goes to "PATH.resolved.cntk" */
    const char *tensorboard_folder; /* takes a file for TensorBoard */
    uint64_t tensorboard_every;     /* steps between its points; by default they thin out */
} tutti_record_options;

/* Keeps the history of one trainer, on worker 0. Nothing is written until that trains. When it goes
 * back to an earlier step, or resumes from one, what came after that step is dropped. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_record_open(const tutti_job_info *job,
                                                        const tutti_record_options *options,
                                                        tutti_record **record);
TUTTI_API void tutti_record_listen(const tutti_event *event, void *record);
/* Notes how the run ended. Returns `status`, or fails if a file could not be written. */
TUTTI_API tutti_status tutti_record_close(tutti_record *record, tutti_status status);

/* Writes one HTML page about recorded runs to `path`, or with NULL to standard output. Each of
 * `runs` is a model's path, its record, or a folder that stands for the runs in it. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_report_write(const char *const *runs, size_t n_runs,
                                                         const char *path);

#endif
