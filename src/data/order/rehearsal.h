/* Goes through a plan's minibatches on the index alone, without reading any. */
#ifndef TUTTI_DATA_ORDER_REHEARSAL_H
#define TUTTI_DATA_ORDER_REHEARSAL_H

#include "data/choosers/chooser.h"

TT_MUST_USE tutti_status tt_rehearse(const tt_chooser *chooser, tt_orders *orders,
                                     const tt_read_plan *plan, tt_rehearsal *rehearsal);

#endif
