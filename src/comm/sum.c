/* The sum over all workers, (w0 + w1) + (w2 + w3), whichever worker does the adding.
 *
 * Striped: in round 0 each worker collects and adds one stripe of the piece, and in round 1 it
 * hands that stripe to the others. Direct: all send everything to all, and each adds it all, in one
 * round.
 */
#include <string.h>

#include "base/denormals.h"
#include "base/slices.h"
#include "comm/collective.h"

enum { DIRECT_LIMIT = 32 * 1024 }; /* bytes that a worker may send to save a round */

typedef void adder(void *sum, const void *a, const void *b, size_t size);

static void add_floats(void *sum, const void *a, const void *b, size_t size) {
    size_t n = size / sizeof(float);
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        ((float *)sum)[i] = ((const float *)a)[i] + ((const float *)b)[i];
}

static void add_doubles(void *sum, const void *a, const void *b, size_t size) {
    size_t n = size / sizeof(double);
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        ((double *)sum)[i] = ((const double *)a)[i] + ((const double *)b)[i];
}

/* Between two workers, stripes would save no bytes. */
static bool is_direct(const tt_piece *piece) {
    size_t size = piece->collective.intent.count * tt_piece_ops(piece)->item_size;
    return piece->workers == 2 || size * (piece->workers - 1) <= DIRECT_LIMIT;
}

static size_t piece_size(const tt_piece *piece) {
    return is_direct(piece) ? piece->capacity : piece->capacity * piece->workers;
}

/* The values of this piece that `worker` adds up. */
static tt_payload stripe_of(const tt_piece *piece, size_t worker) {
    tt_range range = tt_piece_range(piece);
    if (range.end == range.begin) return (tt_payload){0};
    tt_payload whole = {(char *)piece->collective.target + range.begin, range.end - range.begin};
    if (is_direct(piece)) return whole;
    size_t item = tt_piece_ops(piece)->item_size;
    tt_range share = tt_share(whole.size / item, worker, piece->workers);
    return (tt_payload){(char *)whole.bytes + share.begin * item, (share.end - share.begin) * item};
}

static size_t pack(const tt_piece *piece, size_t peer, void *packet) {
    tt_payload stripe = stripe_of(piece, piece->round == 0 ? peer : piece->rank);
    if (stripe.size) memcpy(packet, stripe.bytes, stripe.size);
    return stripe.size;
}

/* Adds up a run of workers, and returns where the sum lies: in this worker's own values if it is
 * one of them, or else in one of their packets. */
static void *add_tree(const tt_piece *piece, const tt_payload *from, adder *add, tt_range workers) {
    tt_payload mine = stripe_of(piece, piece->rank);
    if (workers.end - workers.begin == 1)
        return workers.begin == piece->rank ? mine.bytes : from[workers.begin].bytes;
    size_t middle = tt_tree_middle(workers);
    void *left = add_tree(piece, from, add, (tt_range){workers.begin, middle});
    void *right = add_tree(piece, from, add, (tt_range){middle, workers.end});
    void *sum = right == mine.bytes ? right : left;
    add(sum, left, right, mine.size);
    return sum;
}

static void collect_stripes(const tt_piece *piece, const tt_payload *from) {
    for (size_t worker = 0; worker < piece->workers; worker++) {
        tt_payload stripe = stripe_of(piece, worker);
        if (worker != piece->rank && stripe.size)
            memcpy(stripe.bytes, from[worker].bytes, stripe.size);
    }
}

static bool unpack(const tt_piece *piece, const tt_payload *from) {
    if (piece->round == 1) {
        collect_stripes(piece, from);
        return true;
    }
    bool floats = piece->collective.intent.pattern == TT_PATTERN_SUM_FLOATS;
    uint64_t mode = tt_float_mode(); /* as the kernels add, so that either may do any addition */
    tt_set_float_mode(floats ? mode | TT_FLUSH_DENORMALS : mode);
    add_tree(piece, from, floats ? add_floats : add_doubles, (tt_range){0, piece->workers});
    tt_set_float_mode(mode);
    return is_direct(piece);
}

const tt_pattern_ops tt_sum_floats = {"sum", "floats", piece_size, pack, unpack, sizeof(float)};
const tt_pattern_ops tt_sum_doubles = {"sum", "doubles", piece_size, pack, unpack, sizeof(double)};
