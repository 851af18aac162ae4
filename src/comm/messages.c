/* Collectives of byte messages between hosts, in which a packet is only as long as what it has to
 * carry. A leader speaks for its team. */
#include <string.h>

#include "comm/collective.h"

static const tt_teams *teams_of(const tt_piece *piece) {
    return &piece->placement->hosts;
}

static size_t team_of(const tt_piece *piece, size_t worker) {
    return teams_of(piece)->team_of[worker];
}

static bool leads(const tt_piece *piece, size_t worker) {
    return teams_of(piece)->seat_of[worker] == 0;
}

static bool leaders_meet(const tt_piece *piece, size_t peer) {
    return leads(piece, piece->rank) && leads(piece, peer);
}

/* Part number `index` of a message that is cut into parts of `size` bytes. */
static tt_bytes part_of(tt_bytes message, size_t size, size_t index) {
    size_t begin = index * size;
    if (begin >= message.size) return (tt_bytes){0};
    return (tt_bytes){(char *)message.data + begin, tt_min(size, message.size - begin)};
}

static size_t fill(void *packet, tt_bytes part) {
    if (part.size) memcpy(packet, part.data, part.size);
    return part.size;
}

static size_t take(tt_bytes room, tt_payload packet) {
    size_t size = tt_min(room.size, packet.size);
    if (size) memcpy(room.data, packet.bytes, size);
    return size;
}

/* All-to-all: the sizes are known beforehand, so each packet is a piece of its own. */

static size_t one_packet(const tt_piece *piece) {
    return piece->capacity;
}

static size_t pack_all_to_all(const tt_piece *piece, size_t peer, void *packet) {
    const tt_bytes *to = piece->collective.source;
    return fill(packet, part_of(to[team_of(piece, peer)], piece->capacity, piece->index));
}

static bool unpack_all_to_all(const tt_piece *piece, const tt_payload *packets) {
    const tt_bytes *from = piece->collective.target;
    for (size_t worker = 0; worker < piece->workers; worker++)
        if (worker != piece->rank && leaders_meet(piece, worker))
            take(part_of(from[team_of(piece, worker)], piece->capacity, piece->index),
                 packets[worker]);
    return true;
}

/* Sharing: the leaders swap a part of their messages, and in a second round each forwards all those
 * parts to its mates, every one behind its size. Where the sizes are known, each part is a piece.
 * Otherwise there is one piece, which goes on to another part whenever anyone's was full. */

static bool knows_sizes(const tt_piece *piece) {
    return piece->collective.intent.pattern == TT_PATTERN_SHARE_KNOWN;
}

static size_t rounds_per_part(const tt_piece *piece) {
    return teams_of(piece)->largest > 1 ? 2 : 1;
}

static bool is_forwarding(const tt_piece *piece) {
    return piece->round % rounds_per_part(piece) == 1;
}

static size_t part_size(const tt_piece *piece) {
    if (rounds_per_part(piece) == 1) return piece->capacity;
    return tt_min(piece->capacity, piece->host_capacity / teams_of(piece)->count - sizeof(size_t));
}

static size_t part_index(const tt_piece *piece) {
    return piece->index + piece->round / rounds_per_part(piece);
}

static size_t everything(const tt_piece *piece) {
    return piece->collective.intent.count;
}

static tt_bytes present_part(const tt_piece *piece, size_t team) {
    const tt_bytes *messages = piece->collective.target;
    return part_of(messages[team], part_size(piece), part_index(piece));
}

static bool sharers_meet(const tt_piece *piece, size_t peer) {
    if (!is_forwarding(piece)) return leaders_meet(piece, peer);
    return tt_are_mates(teams_of(piece), piece->rank, peer) &&
           (leads(piece, piece->rank) || leads(piece, peer));
}

static size_t pack_share(const tt_piece *piece, size_t peer, void *packet) {
    (void)peer;
    if (!is_forwarding(piece))
        return fill(packet, present_part(piece, team_of(piece, piece->rank)));
    size_t size = 0;
    for (size_t team = 0; team < teams_of(piece)->count && leads(piece, piece->rank); team++) {
        tt_bytes part = present_part(piece, team);
        size += fill((char *)packet + size, (tt_bytes){&part.size, sizeof part.size});
        size += fill((char *)packet + size, part);
    }
    return size;
}

static void take_part(const tt_piece *piece, size_t team, tt_payload part) {
    tt_bytes *message = (tt_bytes *)piece->collective.target + team;
    tt_bytes room = {message->data, knows_sizes(piece) ? message->size : everything(piece)};
    size_t size = take(part_of(room, part_size(piece), part_index(piece)), part);
    if (!knows_sizes(piece)) message->size = size + (part_index(piece) ? message->size : 0);
}

static void take_forwarded(const tt_piece *piece, char *packet) {
    for (size_t team = 0; team < teams_of(piece)->count; team++) {
        tt_payload part = {packet + sizeof part.size};
        memcpy(&part.size, packet, sizeof part.size);
        take_part(piece, team, part);
        packet += sizeof part.size + part.size;
    }
}

static bool any_part_was_full(const tt_piece *piece) {
    for (size_t team = 0; team < teams_of(piece)->count; team++)
        if (present_part(piece, team).size == part_size(piece)) return true;
    return false;
}

static bool unpack_share(const tt_piece *piece, const tt_payload *packets) {
    for (size_t peer = 0; peer < piece->workers; peer++) {
        if (peer == piece->rank || !leads(piece, peer) || !sharers_meet(piece, peer)) continue;
        if (is_forwarding(piece))
            take_forwarded(piece, packets[peer].bytes);
        else
            take_part(piece, team_of(piece, peer), packets[peer]);
    }
    if ((piece->round + 1) % rounds_per_part(piece) != 0) return false;
    return knows_sizes(piece) || !any_part_was_full(piece);
}

const tt_pattern_ops tt_all_to_all = {"swap up to",      "bytes", one_packet,  pack_all_to_all,
                                      unpack_all_to_all, 1,       leaders_meet};
const tt_pattern_ops tt_share_known = {"hand out up to", "bytes", part_size,   pack_share,
                                       unpack_share,     1,       sharers_meet};
const tt_pattern_ops tt_share_messages = {"share up to", "bytes", everything,  pack_share,
                                          unpack_share,  1,       sharers_meet};
