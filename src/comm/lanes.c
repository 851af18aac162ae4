#include "comm/lanes.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* A packet fits in a core's cache, and shrinks in a large job to keep all lanes within 32 MiB up to
 * 256 workers. Those on the same host get as much again. */
enum { SMALLEST_PACKET = 4096, BOX_BUDGET = 1024 * 1024 };

/* The last packet on a lane. No collective has this intent. */
static const tt_intent last_word = {.pattern = TT_PATTERNS};

size_t tt_packet_capacity(size_t n_peers) {
    return tt_min(TT_LARGEST_PACKET, tt_round_up(BOX_BUDGET / n_peers, SMALLEST_PACKET));
}

static size_t n_workers(const tt_lanes *lanes) {
    return (size_t)lanes->link->workers;
}

static bool is_mate(const tt_lanes *lanes, size_t peer) {
    return lanes->placement &&
           tt_are_mates(&lanes->placement->hosts, (size_t)lanes->link->rank, peer);
}

/* A box only ever grows, and stays as it was if it cannot. */
static tutti_status grow_box(char **box, size_t size) {
    char *larger = calloc(1, size);
    if (!larger) return TT_NO_MEMORY();
    free(*box);
    *box = larger;
    return TUTTI_OK;
}

static tutti_status make_boxes(tt_lanes *lanes, size_t n_mates) {
    size_t size = n_workers(lanes) * (sizeof(tt_intent) + lanes->capacity) +
                  n_mates * (lanes->host_capacity - lanes->capacity);
    for (tt_lane *lane = lanes->lanes; lane < lanes->lanes + TT_LANES; lane++) {
        TT_TRY(grow_box(&lane->outbox, size));
        TT_TRY(grow_box(&lane->inbox, size));
    }
    for (size_t peer = 0; peer < n_workers(lanes); peer++)
        lanes->slots[peer + 1] = lanes->slots[peer] + sizeof(tt_intent) +
                                 (is_mate(lanes, peer) ? lanes->host_capacity : lanes->capacity);
    return TUTTI_OK;
}

tutti_status tt_lanes_init(tt_lanes *lanes, tt_link *link) {
    size_t workers = (size_t)link->workers;
    lanes->link = link;
    lanes->capacity = tt_packet_capacity(workers);
    lanes->payloads = calloc(workers, sizeof *lanes->payloads);
    lanes->slots = calloc(workers + 1, sizeof *lanes->slots);
    lanes->bytes_to = calloc(workers, sizeof *lanes->bytes_to);
    if (!lanes->payloads || !lanes->slots || !lanes->bytes_to) return TT_NO_MEMORY();
    for (tt_lane *lane = lanes->lanes; lane < lanes->lanes + TT_LANES; lane++) {
        lane->sends = calloc(workers, sizeof *lane->sends);
        lane->receives = calloc(workers, sizeof *lane->receives);
        lane->has_parted = calloc(workers, sizeof *lane->has_parted);
        if (!lane->sends || !lane->receives || !lane->has_parted) return TT_NO_MEMORY();
    }
    return make_boxes(lanes, 0);
}

tutti_status tt_lanes_place(tt_lanes *lanes, const tt_placement *placement) {
    lanes->placement = placement;
    lanes->host_capacity = tt_packet_capacity(placement->hosts.largest);
    return make_boxes(lanes, placement->hosts.largest);
}

void tt_lanes_free(tt_lanes *lanes) {
    for (tt_lane *lane = lanes->lanes; lane < lanes->lanes + TT_LANES; lane++) {
        free(lane->outbox);
        free(lane->inbox);
        free(lane->sends);
        free(lane->receives);
        free(lane->has_parted);
    }
    free(lanes->payloads);
    free(lanes->slots);
    free((void *)lanes->bytes_to);
}

static int channel_of(const tt_lanes *lanes, const tt_lane *lane) {
    return TT_CHANNEL_LANES + (int)(lane - lanes->lanes);
}

static void receive(tt_lanes *lanes, tt_lane *lane, size_t peer) {
    tt_link_receive(lanes->link, (int)peer, channel_of(lanes, lane),
                    lane->inbox + lanes->slots[peer], lanes->slots[peer + 1] - lanes->slots[peer],
                    &lane->receives[peer]);
}

static bool has_business(const tt_piece *piece, size_t peer) {
    const tt_pattern_ops *ops = tt_piece_ops(piece);
    return !ops->meets || ops->meets(piece, peer);
}

/* All meet at a collective's start, so that none can wait for a worker that means another. */
static bool meets(const tt_piece *piece, size_t peer) {
    if (peer == piece->rank) return false;
    return (piece->index == 0 && piece->round == 0) || has_business(piece, peer);
}

static void begin_round(tt_lanes *lanes, tt_lane *lane) {
    const tt_piece *piece = &lane->piece;
    const tt_intent *intent = &piece->collective.intent;
    lane->round_start = tt_now();
    /* Each starts with its own neighbour, so that no worker is everyone's first. */
    for (size_t step = 1; step < piece->workers; step++) {
        size_t peer = (piece->rank + step) % piece->workers, size = sizeof *intent;
        if (!meets(piece, peer)) continue;
        receive(lanes, lane, peer);
        char *packet = lane->outbox + lanes->slots[peer];
        memcpy(packet, intent, sizeof *intent);
        if (has_business(piece, peer))
            size += tt_piece_ops(piece)->pack(piece, peer, packet + size);
        tt_link_send(lanes->link, (int)peer, channel_of(lanes, lane), packet, size,
                     &lane->sends[peer]);
        lanes->bytes_sent[intent->purpose] += size;
        lanes->bytes_to[peer] += size;
    }
}

bool tt_lanes_offer(tt_lanes *lanes, const tt_collective *collective) {
    if (lanes->pieces_begun - lanes->pieces_done == TT_LANES) return false;
    tt_lane *lane = &lanes->lanes[lanes->pieces_begun++ % TT_LANES];
    lane->piece = (tt_piece){.collective = *collective,
                             .rank = (size_t)lanes->link->rank,
                             .workers = n_workers(lanes),
                             .placement = lanes->placement,
                             .capacity = lanes->capacity,
                             .host_capacity = lanes->host_capacity,
                             .index = lanes->next_index++};
    lane->finished = false;
    begin_round(lanes, lane);
    if (tt_piece_is_last(&lane->piece)) {
        lanes->next_index = 0;
        lanes->begun++;
    }
    return true;
}

static bool is_travelling(const tt_lanes *lanes, const tt_lane *lane) {
    for (size_t peer = 0; peer < n_workers(lanes); peer++)
        if (lane->sends[peer].pending || lane->receives[peer].pending) return true;
    return false;
}

static tt_intent intent_of(const tt_lanes *lanes, const tt_lane *lane, size_t worker) {
    tt_intent intent = lane->piece.collective.intent;
    if (meets(&lane->piece, worker))
        memcpy(&intent, lane->inbox + lanes->slots[worker], sizeof intent);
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
        char *bytes = lane->inbox + lanes->slots[peer] + sizeof(tt_intent);
        size_t size = meets(&lane->piece, peer) ? lane->receives[peer].size - sizeof(tt_intent) : 0;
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
        while (!lane->finished && !is_travelling(lanes, lane)) {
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

double tt_lanes_age(const tt_lanes *lanes) {
    if (lanes->pieces_done == lanes->pieces_begun) return 0;
    return tt_now() - lanes->lanes[lanes->pieces_done % TT_LANES].round_start;
}

static void part_from(tt_lanes *lanes, tt_lane *lane, size_t peer) {
    if (!lane->sends[peer].pending && !lane->has_parted[peer]) {
        lane->has_parted[peer] = true;
        tt_link_send(lanes->link, (int)peer, channel_of(lanes, lane), &last_word, sizeof last_word,
                     &lane->sends[peer]);
    }
    if (!lane->receives[peer].pending &&
        memcmp(lane->inbox + lanes->slots[peer], &last_word, sizeof last_word) != 0)
        receive(lanes, lane, peer);
}

bool tt_lanes_drain(tt_lanes *lanes) {
    bool drained = true;
    for (tt_lane *lane = lanes->lanes; lane < lanes->lanes + TT_LANES; lane++) {
        for (size_t peer = 0; peer < n_workers(lanes); peer++)
            if (peer != (size_t)lanes->link->rank) part_from(lanes, lane, peer);
        if (is_travelling(lanes, lane)) drained = false;
    }
    return drained;
}
