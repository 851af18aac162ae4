#include "exit.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tutti/job.h"

int exit_status(tutti_status status) {
    switch (status) {
    case TUTTI_OK: return EXIT_DONE;
    case TUTTI_ERR_USAGE:
    case TUTTI_ERR_UNSUPPORTED:
    case TUTTI_ERR_DATA: return EXIT_BAD_INPUT;
    case TUTTI_STOPPED: return EXIT_STOPPED;
    default: return EXIT_FAILED;
    }
}

int finish_tool(tutti_status status) {
    if (status != TUTTI_OK) {
        fflush(stdout);
        fprintf(stderr, "tutti: %s\n", tutti_last_error());
        return exit_status(status);
    }
    if (fflush(stdout) == 0 && !ferror(stdout)) return EXIT_DONE;
    fprintf(stderr, "tutti: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_FAILED;
}

int refuse_arguments(const char *format, ...) {
    char problem[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    tutti_job *job = NULL;
    bool is_joined = tutti_job_launched_workers() > 1 && tutti_job_open(&job) == TUTTI_OK;
    if (!is_joined || tutti_job_describe(job)->rank == 0) fprintf(stderr, "tutti: %s\n", problem);
    tutti_job_close(job, TUTTI_OK);
    return EXIT_BAD_INPUT;
}

void show_notice(const tutti_event *event, void *user) {
    (void)user;
    if (event->kind == TUTTI_EVENT_WARNING) fprintf(stderr, "WARNING: %s\n", event->message);
    if (event->kind == TUTTI_EVENT_NOTE) fprintf(stderr, "%s\n", event->message);
}
