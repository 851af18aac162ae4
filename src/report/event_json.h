/* An event as a JSON object, which docs/command.md describes. Each gives NULL without memory. */
#ifndef TUTTI_REPORT_EVENT_JSON_H
#define TUTTI_REPORT_EVENT_JSON_H

#include <jansson.h>

#include "tutti/job.h"

bool tt_event_has_json(const tutti_event *event);
/* For an event that has one. */
json_t *tt_event_json(const tutti_job_info *job, const tutti_event *event);

/* These give null for NULL, and for what is not finite. */
json_t *tt_json_text(const char *text);
json_t *tt_json_number(double value);

#endif
