#include "sync/bridge.h"

static const tt_ticket OF_FABRIC = (tt_ticket)1 << 63;

void tt_bridge_close(tt_bridge *b) {
    tt_fabric_close(b->fabric);
    for (size_t i = 0; i < b->crossings.count; i++)
        tt_mirror_close(&b->crossings.items[i].mirror);
    free(b->crossings.items);
}

/* Every step sums the same values, so only the first makes any mirrors. */
static tutti_status find_crossing(tt_bridge *b, void *values, size_t count, tt_crossing **found) {
    for (size_t i = 0; i < b->crossings.count; i++) {
        *found = &b->crossings.items[i];
        if ((*found)->mirror.memory == values && (*found)->mirror.count == count) return TUTTI_OK;
    }
    TT_TRY(TT_PUSH(&b->crossings, (tt_crossing){0}));
    *found = &b->crossings.items[b->crossings.count - 1];
    return tt_mirror_open(&(*found)->mirror, b->device, values, count);
}

/* The library does not count its bytes, so these are a ring's. */
static tutti_status start_on_fabric(tt_bridge *b, tt_purpose purpose, void *values, size_t count,
                                    tt_ticket *ticket) {
    uint64_t workers = (uint64_t)tt_comm_info(b->comm)->workers;
    TT_TRY(tt_fabric_start_sum(b->fabric, values, count, ticket));
    *ticket |= OF_FABRIC;
    tt_comm_count_bytes(b->comm, purpose,
                        2 * (workers - 1) * count * tt_type_size(b->device->type) / workers);
    return TUTTI_OK;
}

tutti_status tt_bridge_start_sum(tt_bridge *b, tt_purpose purpose, tt_route route, void *values,
                                 size_t count, tt_ticket *ticket) {
    tt_comm_type type = b->device->type == TT_DOUBLE ? TT_COMM_DOUBLE : TT_COMM_FLOAT;
    if (!b->device->is_gpu || tt_comm_info(b->comm)->workers == 1)
        return tt_comm_start_sum_with(b->comm, purpose, route, values, count, type, ticket);
    if (route == TT_BY_HOSTS && !b->has_sought_fabric) {
        b->has_sought_fabric = true;
        TT_TRY(tt_fabric_open(b->comm, b->device, b->notifier, &b->fabric));
    }
    if (route == TT_BY_HOSTS && b->fabric)
        return start_on_fabric(b, purpose, values, count, ticket);
    tt_crossing *crossing = NULL;
    TT_TRY(find_crossing(b, values, count, &crossing));
    TT_TRY(tt_mirror_fetch(&crossing->mirror));
    TT_TRY(tt_comm_start_sum_with(b->comm, purpose, route, crossing->mirror.host, count, type,
                                  ticket));
    crossing->ticket = *ticket;
    return TUTTI_OK;
}

tutti_status tt_bridge_wait(tt_bridge *b, tt_ticket ticket) {
    if (ticket & OF_FABRIC) return tt_fabric_await(b->fabric, ticket & ~OF_FABRIC);
    TT_TRY(tt_comm_wait(b->comm, ticket));
    for (size_t i = 0; i < b->crossings.count; i++) {
        tt_crossing *crossing = &b->crossings.items[i];
        if (crossing->ticket == 0 || crossing->ticket > ticket) continue;
        tt_mirror_return(&crossing->mirror);
        crossing->ticket = 0;
    }
    return TUTTI_OK;
}

bool tt_bridge_is_done(const tt_bridge *b, tt_ticket ticket) {
    return (ticket & OF_FABRIC) || tt_comm_is_done(b->comm, ticket);
}

tutti_status tt_bridge_check(const tt_bridge *b) {
    return b->fabric ? tt_fabric_check(b->fabric) : TUTTI_OK;
}
