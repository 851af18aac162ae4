#include "comm/lanes.h"

#include <stdlib.h>
#include <string.h>

/* A packet fits in a core's cache, and shrinks in a large job to keep all lanes within 32 MiB. */
enum { LARGEST_PACKET = 256 * 1024, SMALLEST_PACKET = 4096, BOX_BUDGET = 4 * 1024 * 1024 };

static size_t packet_stride(const tt_lanes *lanes) {
    return sizeof(tt_intent) + lanes->capacity;
}

tutti_status tt_lanes_init(tt_lanes *lanes, tt_link *link) {
    size_t workers = (size_t)link->workers;
    lanes->link = link;
    lanes->capacity = tt_min(LARGEST_PACKET, tt_round_up(BOX_BUDGET / workers, SMALLEST_PACKET));
    lanes->payloads = calloc(workers, sizeof *lanes->payloads);
    if (!lanes->payloads) return TT_NO_MEMORY();
    for (tt_lane *lane = lanes->lanes; lane < lanes->lanes + TT_LANES; lane++) {
        lane->outbox = calloc(workers, packet_stride(lanes));
        lane->inbox = calloc(workers, packet_stride(lanes));
        lane->sends = calloc(workers, sizeof *lane->sends);
        lane->receives = calloc(workers, sizeof *lane->receives);
        if (!lane->outbox || !lane->inbox || !lane->sends || !lane->receives) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

void tt_lanes_free(tt_lanes *lanes) {
    for (tt_lane *lane = lanes->lanes; lane < lanes->lanes + TT_LANES; lane++) {
        free(lane->outbox);
        free(lane->inbox);
        free(lane->sends);
        free(lane->receives);
    }
    free(lanes->payloads);
}

static void begin_round(tt_lanes *lanes, tt_lane *lane) {
    tt_link *link = lanes->link;
    const tt_piece *piece = &lane->piece;
    const tt_intent *intent = &piece->collective.intent;
    int channel = TT_CHANNEL_LANES + (int)(lane - lanes->lanes);
    size_t stride = packet_stride(lanes);
    /* Each starts with its own neighbour, so that no worker is everyone's first. */
    for (size_t step = 1; step < piece->workers; step++) {
        size_t peer = (piece->rank + step) % piece->workers;
        tt_link_receive(link, (int)peer, channel, lane->inbox + peer * stride, stride,
                        &lane->receives[peer]);
        char *packet = lane->outbox + peer * stride;
        memcpy(packet, intent, sizeof *intent);
        size_t size =
            sizeof *intent + tt_piece_ops(piece)->pack(piece, peer, packet + sizeof *intent);
        tt_link_send(link, (int)peer, channel, packet, size, &lane->sends[peer]);
        lanes->bytes_sent[intent->purpose] += size;
    }
    lane->rounds++;
}

static void begin_piece(tt_lanes *lanes, tt_lane *lane, tt_collective collective, size_t index) {
    lane->piece = (tt_piece){.collective = collective,
                             .rank = (size_t)lanes->link->rank,
                             .workers = (size_t)lanes->link->workers,
                             .capacity = lanes->capacity,
                             .index = index};
    lane->finished = false;
    begin_round(lanes, lane);
}

bool tt_lanes_offer(tt_lanes *lanes, const tt_collective *collective) {
    if (lanes->pieces_begun - lanes->pieces_done == TT_LANES) return false;
    tt_lane *lane = &lanes->lanes[lanes->pieces_begun++ % TT_LANES];
    begin_piece(lanes, lane, *collective, lanes->next_index++);
    if (tt_piece_is_last(&lane->piece)) {
        lanes->next_index = 0;
        lanes->begun++;
    }
    return true;
}

static bool is_travelling(const tt_lanes *lanes, const tt_lane *lane) {
    for (int peer = 0; peer < lanes->link->workers; peer++)
        if (lane->sends[peer].pending || lane->receives[peer].pending) return true;
    return false;
}

static tt_intent intent_of(const tt_lanes *lanes, const tt_lane *lane, size_t worker) {
    tt_intent intent = lane->piece.collective.intent;
    if (worker != lane->piece.rank)
        memcpy(&intent, lane->inbox + worker * packet_stride(lanes), sizeof intent);
    return intent;
}

/* Everyone compares with worker 0, and so comes to the same message. */
static tutti_status check_intents(const tt_lanes *lanes, const tt_lane *lane) {
    tt_intent first = intent_of(lanes, lane, 0);
    for (size_t worker = 1; worker < lane->piece.workers; worker++) {
        tt_intent other = intent_of(lanes, lane, worker);
        if (memcmp(&first, &other, sizeof first) != 0)
            return tt_intents_differ(0, first, worker, other);
    }
    return TUTTI_OK;
}

static void end_round(tt_lanes *lanes, tt_lane *lane) {
    for (size_t peer = 0; peer < lane->piece.workers; peer++) {
        char *bytes = lane->inbox + peer * packet_stride(lanes) + sizeof(tt_intent);
        size_t size = peer == lane->piece.rank ? 0 : lane->receives[peer].size - sizeof(tt_intent);
        lanes->payloads[peer] = (tt_payload){bytes, size};
    }
    lane->finished = tt_piece_ops(&lane->piece)->unpack(&lane->piece, lanes->payloads);
    if (lane->finished) return;
    lane->piece.round++;
    begin_round(lanes, lane);
}

tutti_status tt_lanes_advance(tt_lanes *lanes) {
    for (uint64_t n = lanes->pieces_done; n < lanes->pieces_begun; n++) {
        tt_lane *lane = &lanes->lanes[n % TT_LANES];
        bool is_oldest = n == lanes->pieces_done;
        if (!lane->finished && !is_travelling(lanes, lane)) {
            /* Only the first disagreement means anything: it puts later pieces out of step. */
            tutti_status status = check_intents(lanes, lane);
            if (status != TUTTI_OK) return is_oldest ? status : TUTTI_OK;
            end_round(lanes, lane);
        }
        if (!lane->finished || !is_oldest) continue;
        lanes->pieces_done++;
        if (tt_piece_is_last(&lane->piece)) lanes->done++;
    }
    return TUTTI_OK;
}

bool tt_lanes_drain(tt_lanes *lanes, const uint64_t rounds[TT_LANES]) {
    const tt_collective nothing = {.intent = {TT_PATTERN_BARRIER, TT_FOR_CLOSING}};
    bool drained = true;
    for (size_t i = 0; i < TT_LANES; i++) {
        tt_lane *lane = &lanes->lanes[i];
        if (!is_travelling(lanes, lane) && lane->rounds < rounds[i])
            begin_piece(lanes, lane, nothing, 0);
        if (is_travelling(lanes, lane)) drained = false;
    }
    return drained;
}
