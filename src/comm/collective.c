#include "comm/collective.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static size_t one_packet(const tt_piece *piece) {
    return piece->capacity;
}

static size_t pack_from(const void *bytes, const tt_piece *piece, void *packet) {
    tt_range range = tt_piece_range(piece);
    size_t size = range.end - range.begin;
    if (size) memcpy(packet, (const char *)bytes + range.begin, size);
    return size;
}

static size_t pack_broadcast(const tt_piece *piece, size_t peer, void *packet) {
    (void)peer;
    return piece->rank == 0 ? pack_from(piece->collective.target, piece, packet) : 0;
}

static bool unpack_broadcast(const tt_piece *piece, const tt_payload *from) {
    char *target = piece->collective.target;
    if (piece->rank != 0 && from[0].size)
        memcpy(target + tt_piece_range(piece).begin, from[0].bytes, from[0].size);
    return true;
}

static size_t pack_gather(const tt_piece *piece, size_t peer, void *packet) {
    (void)peer;
    return pack_from(piece->collective.source, piece, packet);
}

static bool unpack_gather(const tt_piece *piece, const tt_payload *from) {
    const tt_collective *gather = &piece->collective;
    tt_range range = tt_piece_range(piece);
    for (size_t worker = 0; worker < piece->workers && range.end > range.begin; worker++) {
        const char *part =
            worker == piece->rank ? (const char *)gather->source + range.begin : from[worker].bytes;
        memmove((char *)gather->target + worker * gather->intent.count + range.begin, part,
                range.end - range.begin);
    }
    return true;
}

static const tt_pattern_ops broadcast = {"broadcast",    "bytes",          one_packet,
                                         pack_broadcast, unpack_broadcast, 1};
static const tt_pattern_ops gather = {"gather", "bytes", one_packet, pack_gather, unpack_gather, 1};
/* A gather of nothing. */
static const tt_pattern_ops barrier = {"wait", NULL, one_packet, pack_gather, unpack_gather, 1};

static const tt_pattern_ops *const patterns[TT_PATTERNS] = {
    [TT_PATTERN_SUM_FLOATS] = &tt_sum_floats,
    [TT_PATTERN_SUM_DOUBLES] = &tt_sum_doubles,
    [TT_PATTERN_BROADCAST] = &broadcast,
    [TT_PATTERN_GATHER] = &gather,
    [TT_PATTERN_BARRIER] = &barrier,
    [TT_PATTERN_ALL_TO_ALL] = &tt_all_to_all,
    [TT_PATTERN_SHARE_KNOWN] = &tt_share_known,
    [TT_PATTERN_SHARE] = &tt_share_messages,
};

static const char *const purposes[TT_PURPOSES] = {
    [TT_FOR_SETUP] = "setting up",           [TT_FOR_STATISTICS] = "statistics",
    [TT_FOR_STEP] = "a training step",       [TT_FOR_GRADIENTS] = "gradients",
    [TT_FOR_MODELS] = "exchanging models",   [TT_FOR_EVALUATION] = "evaluation",
    [TT_FOR_CHECKPOINT] = "a checkpoint",    [TT_FOR_BARRIER] = "a barrier",
    [TT_FOR_SUMMARY] = "a summary",          [TT_FOR_LEAVING] = "closing a trainer",
    [TT_FOR_FUNCTION] = "a function",        [TT_FOR_ARRAYS] = "the caller's arrays",
    [TT_FOR_CLOSING] = "the end of the job",
};

static const char *const routes[] = {
    [TT_BY_RANKS] = "", [TT_BY_HOSTS] = " host by host", [TT_WITHIN_TEAM] = " within its host"};

const tt_pattern_ops *tt_piece_ops(const tt_piece *piece) {
    return patterns[piece->collective.intent.pattern];
}

static size_t total_size(const tt_piece *piece) {
    return piece->collective.intent.count * tt_piece_ops(piece)->item_size;
}

tt_range tt_piece_range(const tt_piece *piece) {
    size_t size = tt_piece_ops(piece)->piece_size(piece);
    return (tt_range){piece->index * size, tt_min((piece->index + 1) * size, total_size(piece))};
}

bool tt_piece_is_last(const tt_piece *piece) {
    return tt_piece_range(piece).end == total_size(piece);
}

enum { WISH_SIZE = 128 };

static const char *describe(tt_intent intent, char text[WISH_SIZE]) {
    if (intent.pattern >= TT_PATTERNS || intent.purpose >= TT_PURPOSES ||
        intent.route >= TT_COUNT(routes))
        return "do something that this version of tutti does not know";
    const tt_pattern_ops *ops = patterns[intent.pattern];
    if (ops->unit)
        snprintf(text, WISH_SIZE, "%s %" PRIu64 " %s%s for %s", ops->verb, intent.count, ops->unit,
                 routes[intent.route], purposes[intent.purpose]);
    else
        snprintf(text, WISH_SIZE, "%s for %s", ops->verb, purposes[intent.purpose]);
    return text;
}

tutti_status tt_intents_differ(size_t worker_a, tt_intent a, size_t worker_b, tt_intent b) {
    char text_a[WISH_SIZE], text_b[WISH_SIZE];
    return TT_FAIL(TUTTI_ERR_WORKERS,
                   "the workers disagree: worker %zu wants to %s, but worker %zu wants to %s; "
                   "all must make the same collective calls, with the same config and data",
                   worker_a, describe(a, text_a), worker_b, describe(b, text_b));
}
