/* What limits a run, and how its learning goes. docs/reports.md has the rules. */
#ifndef TUTTI_REPORT_PAGE_VERDICT_H
#define TUTTI_REPORT_PAGE_VERDICT_H

#include "report/page/run.h"

typedef enum tt_tone { TT_CALM, TT_AMISS, TT_GRAVE } tt_tone;

/* The texts are HTML, with nothing of the user's in them. */
typedef struct tt_verdict {
    const char *title; /* NULL if there is nothing to say */
    const char *word;  /* for a table */
    tt_tone tone;
    const char *advice; /* or NULL */
    char finding[320];
} tt_verdict;

tt_verdict tt_judge_speed(const tt_run *run);
tt_verdict tt_judge_learning(const tt_run *run);

/* The parts of a worker's time as fractions, which are 0 if it has none. */
tutti_worker_time tt_time_shares(tutti_worker_time time);

#endif
