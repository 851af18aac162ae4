/* The parts of the page. Each appends its HTML, or nothing if the runs have nothing for it. */
#ifndef TUTTI_REPORT_PAGE_SECTIONS_H
#define TUTTI_REPORT_PAGE_SECTIONS_H

#include "base/text.h"
#include "report/page/run.h"

/* summary.c */
void tt_show_state(tt_text *html, const tt_run *run);
void tt_show_facts(tt_text *html, const tt_run *run);
void tt_show_figures(tt_text *html, const tt_run *run);
void tt_show_verdicts(tt_text *html, const tt_run *run);
void tt_show_comparison(tt_text *html, const tt_runs *runs);

/* curves.c */
TT_MUST_USE tutti_status tt_show_curves(tt_text *html, tt_runs *runs);

/* details.c */
void tt_show_times(tt_text *html, const tt_run *run);
void tt_show_epochs(tt_text *html, const tt_run *run);
void tt_show_messages(tt_text *html, const tt_run *run);
/* `first` is the run to compare with, or NULL for a run that is shown alone. */
void tt_show_setup(tt_text *html, const tt_run *run, const tt_run *first);

#endif
