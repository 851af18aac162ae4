/* What a codec has yet to send must still be sent after a change of workers, hosts or codec. */
#ifndef TUTTI_SYNC_CODECS_RESIDUALS_H
#define TUTTI_SYNC_CODECS_RESIDUALS_H

#include "sync/sync.h"

/* A method's `inherit` hook. For each tensor, the sum of all the old residuals is divided equally
 * among the workers that now keep one. */
TT_MUST_USE tutti_status tt_residuals_inherit(tt_sync *sync, const tt_heritage *heritage,
                                              bool *reset_learner);

#endif
