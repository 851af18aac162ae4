/* Carries a plan out on the public API. */
#ifndef TUTTI_CNTK_RUN_RUN_H
#define TUTTI_CNTK_RUN_RUN_H

#include "cntk/plan/plan.h"

/* Collective. Checks every command as far as it can before the first one starts. */
TT_MUST_USE tutti_status tt_cntk_run(tt_document *document, const tt_cntk_plan *plan,
                                     tutti_job *job);
/* Collective. Hands the first training to the options' trial. */
TT_MUST_USE tutti_status tt_cntk_try(tt_document *document, const tt_cntk_plan *plan,
                                     tutti_job *job, const tutti_run_options *options);

/* Passes notes and warnings to the job's listeners. */
tt_notifier tt_cntk_notifier(tutti_job *job);

#endif
