/* What `tutti export` will refuse, told before the model is trained. */
#ifndef TUTTI_CHECK_SHIPPING_H
#define TUTTI_CHECK_SHIPPING_H

#include "check/findings.h"
#include "store/model.h"

/* These are notes, since not every model is meant to be exported. */
TT_MUST_USE tutti_status tt_foresee_export(tt_findings *findings, const char *command,
                                           const tutti_model *model);

#endif
