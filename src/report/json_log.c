#include "report/json_log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/event_json.h"

struct tutti_json_log {
    const tutti_job_info *job;
    FILE *stream;
    int error; /* the first, as an errno value */
};

void tt_json_log_write(tutti_json_log *log, const tutti_event *event) {
    if (!tt_event_has_json(event) || log->error) return;
    json_t *line = tt_event_json(log->job, event);
    char *text = json_dumps(line, 0);
    if (!text)
        log->error = ENOMEM;
    else if (fprintf(log->stream, "%s\n", text) < 0 || fflush(log->stream) != 0)
        log->error = errno;
    free(text);
    json_decref(line);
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
