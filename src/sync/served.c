#include "sync/served.h"

#include "sync/replica.h"

tutti_status tt_served_open(tt_served_sync *served, const tt_block_policy *policy,
                            const tutti_sync_options *options, tt_states *states,
                            tt_state *parcel_state) {
    const tt_sync *sync = &served->blocks.base;
    tt_centre *centre = &served->centre;
    TT_TRY(tt_blocks_open(&served->blocks, policy, options, states));
    TT_TRY(tt_replica_open(sync, "parcel", parcel_state, &served->parcel));
    TT_TRY(tt_mirror_open(&served->mirror, sync->scope.model->device, served->parcel,
                          tt_replica_count(sync)));
    TT_TRY(tt_comm_open_centre(sync->scope.comm, tt_replica_count(sync), tt_replica_type(sync),
                               centre));
    /* Even an empty stripe has room for one value, and a file has no empty arrays. */
    size_t count = tt_max(1, centre->mine.end - centre->mine.begin);
    return tt_state_add(
        &states->own, sync->scope.name,
        (tt_array){"centre", centre->stripe, 1, count, sync->scope.model->device->type});
}

tutti_status tt_served_begin_epoch(tt_sync *sync) {
    tt_served_sync *served = (tt_served_sync *)sync;
    tt_blocks_restart(&served->blocks);
    tt_replica_copy(sync, served->parcel, sync->scope.model->values);
    TT_TRY(tt_mirror_fetch(&served->mirror));
    tt_centre_load(&served->centre, served->mirror.host);
    return tt_comm_barrier(sync->scope.comm, TT_FOR_MODELS);
}

tutti_status tt_served_start_trade(tt_served_sync *served, tt_trade_kind kind, double rate) {
    TT_TRY(tt_mirror_fetch(&served->mirror));
    served->is_trading = true;
    return tt_comm_start_trade(served->blocks.base.scope.comm, &served->centre,
                               (tt_trade){kind, rate, served->mirror.host});
}

tutti_status tt_served_await_trade(tt_served_sync *served) {
    TT_TRY(tt_comm_await_trade(served->blocks.base.scope.comm, &served->centre));
    if (served->is_trading) tt_mirror_return(&served->mirror);
    served->is_trading = false;
    return TUTTI_OK;
}

tutti_status tt_served_trade(tt_served_sync *served, tt_trade_kind kind, double rate) {
    const tt_sync *sync = &served->blocks.base;
    TT_TRY(tt_served_start_trade(served, kind, rate));
    TT_TRY(tt_served_await_trade(served));
    tt_replica_copy(sync, sync->scope.model->values, served->parcel);
    return TUTTI_OK;
}

static tutti_status await_everyones_trade(tt_served_sync *served, tt_purpose purpose) {
    TT_TRY(tt_served_await_trade(served));
    return tt_comm_barrier(served->blocks.base.scope.comm, purpose);
}

tutti_status tt_served_pause(tt_sync *sync) {
    return await_everyones_trade((tt_served_sync *)sync, TT_FOR_CHECKPOINT);
}

/* No stripe may change, or go, while another worker still fetches it. */
tutti_status tt_served_agree(tt_served_sync *served) {
    TT_TRY(await_everyones_trade(served, TT_FOR_MODELS));
    TT_TRY(tt_served_trade(served, TT_TRADE_FETCH, 0));
    return await_everyones_trade(served, TT_FOR_MODELS);
}

tutti_status tt_served_inherit(tt_served_sync *served, const tt_heritage *heritage, bool *goes_on) {
    const tt_sync *sync = &served->blocks.base;
    const tt_device *device = sync->scope.model->device;
    tt_array centre = {"centre", served->parcel, 1, tt_replica_count(sync), device->type, device};
    TT_TRY(tt_blocks_inherit(&served->blocks, heritage, goes_on));
    return *goes_on ? tt_heritage_join(heritage, sync->scope.name, &centre) : TUTTI_OK;
}

void tt_served_close(tt_sync *sync) {
    tt_served_sync *served = (tt_served_sync *)sync;
    tt_comm_close_centre(sync->scope.comm, &served->centre);
    tt_mirror_close(&served->mirror);
    tt_replica_close(sync, served->parcel);
    tt_blocks_close(&served->blocks);
}
