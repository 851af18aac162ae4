/* What a check has to say, on its way to the caller. */
#ifndef TUTTI_CHECK_FINDINGS_H
#define TUTTI_CHECK_FINDINGS_H

#include "base/arena.h"
#include "base/notice.h"
#include "check/check.h"
#include "data/keys.h"

typedef struct tt_findings {
    const tt_check_request *request;
    size_t n_problems;
    size_t n_heard; /* problems, the repeated ones too */
    tt_arena arena;
    tt_table said; /* commands that share data would repeat themselves */
} tt_findings;

void tt_findings_free(tt_findings *findings);

/* The first passes warnings on as such, and the second as problems. */
tt_notifier tt_findings_warnings(tt_findings *findings);
tt_notifier tt_findings_problems(tt_findings *findings);

/* A failure that the user's files caused becomes a problem, and gives TUTTI_OK. */
TT_MUST_USE tutti_status tt_findings_absorb(tt_findings *findings, tutti_status status);

#endif
