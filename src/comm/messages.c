/* Collectives of byte messages, in which a packet is only as long as what it has to carry. */
#include <string.h>

#include "comm/collective.h"

/* The part of a message that its packet number `index` carries. */
static tt_bytes part_of(tt_bytes message, const tt_piece *piece, size_t index) {
    size_t begin = index * piece->capacity;
    if (begin >= message.size) return (tt_bytes){0};
    return (tt_bytes){(char *)message.data + begin, tt_min(piece->capacity, message.size - begin)};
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
    return fill(packet, part_of(to[peer], piece, piece->index));
}

static bool unpack_all_to_all(const tt_piece *piece, const tt_payload *packets) {
    const tt_bytes *from = piece->collective.target;
    for (size_t worker = 0; worker < piece->workers; worker++)
        if (worker != piece->rank)
            take(part_of(from[worker], piece, piece->index), packets[worker]);
    return true;
}

/* Sharing: one piece, which goes on for another round whenever anyone's packet was full. */

static size_t everything(const tt_piece *piece) {
    return piece->collective.intent.count;
}

static tt_bytes own_part(const tt_piece *piece) {
    const tt_bytes *messages = piece->collective.target;
    return part_of(messages[piece->rank], piece, piece->round);
}

static size_t pack_share(const tt_piece *piece, size_t peer, void *packet) {
    (void)peer;
    return fill(packet, own_part(piece));
}

static bool unpack_share(const tt_piece *piece, const tt_payload *packets) {
    tt_bytes *messages = piece->collective.target;
    size_t longest = own_part(piece).size;
    for (size_t worker = 0; worker < piece->workers; worker++) {
        if (worker == piece->rank) continue;
        tt_bytes room = {messages[worker].data, piece->collective.intent.count};
        if (piece->round == 0) messages[worker].size = 0;
        messages[worker].size += take(part_of(room, piece, piece->round), packets[worker]);
        longest = tt_max(longest, packets[worker].size);
    }
    return longest < piece->capacity;
}

const tt_pattern_ops tt_all_to_all = {"swap up to",    "bytes",           one_packet,
                                      pack_all_to_all, unpack_all_to_all, 1};
const tt_pattern_ops tt_share_messages = {"share up to", "bytes",      everything,
                                          pack_share,    unpack_share, 1};
