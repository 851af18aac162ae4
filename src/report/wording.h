/* The log's line for each event. Users' scripts search for CNTK's, so those are kept to the letter.
 */
#ifndef TUTTI_REPORT_WORDING_H
#define TUTTI_REPORT_WORDING_H

#include "base/text.h"
#include "tutti/job.h"

/* Appends the line, without its end; nothing for an event that has none. */
void tt_word_event(tt_text *line, const tutti_event *event);
/* The log's first line. */
void tt_word_job(tt_text *line, const tutti_job_info *job, const tutti_event *start);

/* The event's first loss, or its first metric. NULL if it has none. */
const tutti_score *tt_first_score(const tutti_event *event, bool is_loss);
/* 0 where no time has passed. */
double tt_samples_per_second(const tutti_event *event);

#endif
