/* The listener that keeps a run's record. As the functions of tutti/report.h. */
#ifndef TUTTI_REPORT_RECORD_RECORD_H
#define TUTTI_REPORT_RECORD_RECORD_H

#include "base/error.h"
#include "tutti/report.h"

TT_MUST_USE tutti_status tt_record_open(const tutti_job_info *job,
                                        const tutti_record_options *options, tutti_record **record);
void tt_record_hear(tutti_record *record, const tutti_event *event);
tutti_status tt_record_close(tutti_record *record, tutti_status status);

#endif
