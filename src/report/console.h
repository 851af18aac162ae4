/* The job's one log, and the live bar below it. As the functions of tutti/report.h. */
#ifndef TUTTI_REPORT_CONSOLE_H
#define TUTTI_REPORT_CONSOLE_H

#include "base/error.h"
#include "tutti/report.h"

TT_MUST_USE tutti_status tt_console_open(const tutti_job_info *job,
                                         const tutti_console_options *options,
                                         tutti_console **console);
void tt_console_show(tutti_console *console, const tutti_event *event);
tutti_status tt_console_close(tutti_console *console, tutti_status status);

#endif
