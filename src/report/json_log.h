/* Events as JSON, one object on each line. As the functions of tutti/report.h. */
#ifndef TUTTI_REPORT_JSON_LOG_H
#define TUTTI_REPORT_JSON_LOG_H

#include "base/error.h"
#include "tutti/report.h"

TT_MUST_USE tutti_status tt_json_log_open(const tutti_job_info *job, FILE *stream,
                                          tutti_json_log **log);
void tt_json_log_write(tutti_json_log *log, const tutti_event *event);
tutti_status tt_json_log_close(tutti_json_log *log, tutti_status status);

#endif
