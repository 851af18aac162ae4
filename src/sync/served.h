/* What the asynchronous methods share: a central model that the communication threads serve. It
 * lasts for an epoch, at whose end it becomes every worker's model. */
#ifndef TUTTI_SYNC_SERVED_H
#define TUTTI_SYNC_SERVED_H

#include "comm/centre.h"
#include "sync/blocks.h"

/* The start of such a method's own struct. */
typedef struct tt_served_sync {
    tt_block_sync blocks;
    tt_centre centre;
    void *parcel;     /* the replica that is traded */
    tt_mirror mirror; /* of the parcel, for the communication thread */
    bool is_trading;
} tt_served_sync;

/* `parcel_state` is for a method whose parcel outlasts a step, and else NULL. */
TT_MUST_USE tutti_status tt_served_open(tt_served_sync *served, const tt_block_policy *policy,
                                        const tutti_sync_options *options, tt_states *states,
                                        tt_state *parcel_state);

TT_MUST_USE tutti_status tt_served_start_trade(tt_served_sync *served, tt_trade_kind kind,
                                               double rate);
TT_MUST_USE tutti_status tt_served_await_trade(tt_served_sync *served);
/* Trades the parcel, and makes what comes back this worker's model. */
TT_MUST_USE tutti_status tt_served_trade(tt_served_sync *served, tt_trade_kind kind, double rate);
/* Collective. Once every worker's last trade is in, the centre becomes the model. */
TT_MUST_USE tutti_status tt_served_agree(tt_served_sync *served);

/* Collective. As tt_blocks_inherit; if the epoch goes on, it leaves the old centre in the parcel.
 */
TT_MUST_USE tutti_status tt_served_inherit(tt_served_sync *served, const tt_heritage *heritage,
                                           bool *goes_on);

/* Hooks. The first leaves the model in the parcel. */
TT_MUST_USE tutti_status tt_served_begin_epoch(tt_sync *sync);
TT_MUST_USE tutti_status tt_served_pause(tt_sync *sync);
void tt_served_close(tt_sync *sync);

#endif
