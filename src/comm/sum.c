/* The sum over all workers. It follows one tree, (w0 + w1) + (w2 + w3), whichever worker does the
 * adding: first within each team, and then over the teams.
 *
 * A piece is cut into a *block* for each member of the largest team, and a block into a *stripe*
 * for each team. Every team shares the blocks out among its members. The rounds are:
 *
 *     pool      each member collects its blocks from its mates, and adds them
 *     scatter   it collects its team's stripes of those from the other teams, and adds them
 *     gather    it hands those stripes to the other teams
 *     spread    it hands its blocks to its mates
 *
 * Teams of one neither pool nor spread. A *direct* sum has no stripes: the teams swap whole blocks,
 * all add the same, and none has to gather. */
#include <string.h>

#include "base/denormals.h"
#include "base/slices.h"
#include "comm/collective.h"

typedef enum phase { POOL, SCATTER, GATHER, SPREAD, FINISHED } phase;

typedef struct cutting {
    const tt_piece *piece;
    const tt_teams *teams;
    size_t team; /* this worker's */
    bool is_direct;
    char *values;
    size_t size, block, stripe; /* in bytes */
} cutting;

/* Between two teams, stripes would save no bytes. */
static cutting choose_teams(const tt_piece *piece) {
    const tt_intent *intent = &piece->collective.intent;
    size_t size = intent->count * tt_piece_ops(piece)->item_size;
    bool is_small =
        intent->route != TT_WITHIN_TEAM && size * (piece->workers - 1) <= TT_DIRECT_LIMIT;
    const tt_teams *teams = is_small                       ? &piece->placement->alone
                            : intent->route == TT_BY_RANKS ? &piece->placement->subtrees
                                                           : &piece->placement->hosts;
    return (cutting){piece, teams, teams->team_of[piece->rank], is_small || teams->count == 2};
}

/* So large that the member with the most blocks fills a packet. */
static size_t piece_size(const tt_piece *piece) {
    cutting c = choose_teams(piece);
    size_t most_blocks = tt_divide_up(c.teams->largest, c.teams->smallest);
    size_t n_stripes = c.is_direct ? 1 : c.teams->count;
    size_t room = c.teams->largest == 1 ? piece->capacity
                                        : tt_min(piece->capacity, piece->host_capacity / n_stripes);
    size_t stripe = tt_max(1, room / most_blocks / sizeof(double)) * sizeof(double);
    return stripe * n_stripes * c.teams->largest;
}

static cutting cut(const tt_piece *piece) {
    cutting c = choose_teams(piece);
    tt_range range = tt_piece_range(piece);
    size_t item = tt_piece_ops(piece)->item_size;
    c.size = range.end - range.begin;
    c.values = c.size ? (char *)piece->collective.target + range.begin : NULL;
    c.block = tt_round_up(tt_divide_up(c.size, c.teams->largest), item);
    c.stripe = c.is_direct ? c.block : tt_round_up(tt_divide_up(c.block, c.teams->count), item);
    return c;
}

static bool is_needed(const cutting *c, phase p) {
    if (p == POOL || p == SPREAD) return c->teams->largest > 1;
    return c->piece->collective.intent.route != TT_WITHIN_TEAM && !(p == GATHER && c->is_direct);
}

static phase phase_in(const cutting *c, size_t round) {
    phase p = POOL;
    while (p < FINISHED && (!is_needed(c, p) || round-- > 0))
        p++;
    return p;
}

static tt_range blocks_of(const cutting *c, size_t worker) {
    const tt_teams *teams = c->teams;
    return tt_share(teams->largest, teams->seat_of[worker],
                    tt_team_size(teams, teams->team_of[worker]));
}

/* The member of a team that has this block. */
static size_t keeper_of(const cutting *c, size_t team, size_t block) {
    size_t seat = ((block + 1) * tt_team_size(c->teams, team) - 1) / c->teams->largest;
    return tt_team_member(c->teams, team, seat);
}

static tt_range common_blocks(const cutting *c, size_t peer) {
    tt_range mine = blocks_of(c, c->piece->rank), theirs = blocks_of(c, peer);
    return (tt_range){tt_max(mine.begin, theirs.begin), tt_min(mine.end, theirs.end)};
}

static tt_payload clip(const cutting *c, size_t begin, size_t end) {
    end = tt_min(end, c->size);
    return begin < end ? (tt_payload){c->values + begin, end - begin} : (tt_payload){0};
}

static tt_payload values_of(const cutting *c, size_t worker) {
    tt_range blocks = blocks_of(c, worker);
    return clip(c, blocks.begin * c->block, blocks.end * c->block);
}

static tt_payload stripe_of(const cutting *c, size_t block, size_t team) {
    size_t begin = block * c->block + (c->is_direct ? 0 : team * c->stripe);
    return clip(c, begin, tt_min(begin + c->stripe, (block + 1) * c->block));
}

/* Where a block's stripe lies in the packets between this worker and `peer`. */
static size_t place_in_packet(const cutting *c, size_t block, size_t peer) {
    return (block - common_blocks(c, peer).begin) * c->stripe;
}

static bool meets(const tt_piece *piece, size_t peer) {
    cutting c = choose_teams(piece);
    phase p = phase_in(&c, piece->round);
    bool is_mate = tt_are_mates(c.teams, piece->rank, peer);
    if (p == POOL || p == SPREAD) return is_mate;
    tt_range blocks = common_blocks(&c, peer);
    return p != FINISHED && !is_mate && blocks.begin < blocks.end;
}

static size_t put(tt_payload values, void *packet, size_t at) {
    if (values.size) memcpy((char *)packet + at, values.bytes, values.size);
    return values.size ? at + values.size : 0;
}

static size_t pack(const tt_piece *piece, size_t peer, void *packet) {
    cutting c = cut(piece);
    phase p = phase_in(&c, piece->round);
    if (p == POOL || p == SPREAD)
        return put(values_of(&c, p == POOL ? peer : piece->rank), packet, 0);
    size_t size = 0, team = p == SCATTER ? c.teams->team_of[peer] : c.team;
    tt_range blocks = common_blocks(&c, peer);
    for (size_t b = blocks.begin; b < blocks.end; b++)
        size = tt_max(size, put(stripe_of(&c, b, team), packet, place_in_packet(&c, b, peer)));
    return size;
}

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

/* One sum, whose terms come from the members of this worker's team, or from the teams. */
typedef struct addition {
    const cutting *cutting;
    const tt_payload *packets;
    tt_payload mine;
    bool over_teams;
    size_t block; /* over teams */
} addition;

static void *term_of(const addition *a, size_t index) {
    const cutting *c = a->cutting;
    size_t worker =
        a->over_teams ? keeper_of(c, index, a->block) : tt_team_member(c->teams, c->team, index);
    if (worker == c->piece->rank) return a->mine.bytes;
    char *packet = a->packets[worker].bytes;
    return a->over_teams ? packet + place_in_packet(c, a->block, worker) : packet;
}

/* Adds up a run of terms, and returns where the sum lies: in this worker's own values if they are
 * one of them, or else in a packet. */
static void *add_tree(const addition *a, tt_range run) {
    if (run.end - run.begin == 1) return term_of(a, run.begin);
    const cutting *c = a->cutting;
    size_t middle = a->over_teams ? tt_teams_middle(c->teams, run) : tt_tree_middle(run);
    void *left = add_tree(a, (tt_range){run.begin, middle});
    void *right = add_tree(a, (tt_range){middle, run.end});
    void *sum = right == a->mine.bytes ? right : left;
    adder *add = tt_piece_ops(c->piece)->item_size == sizeof(float) ? add_floats : add_doubles;
    add(sum, left, right, a->mine.size);
    return sum;
}

static void add_all(addition a, size_t n_terms) {
    if (a.mine.size == 0) return;
    bool floats = tt_piece_ops(a.cutting->piece)->item_size == sizeof(float);
    uint64_t mode = tt_float_mode(); /* as the kernels add, so that either may do any addition */
    tt_set_float_mode(floats ? mode | TT_FLUSH_DENORMALS : mode);
    add_tree(&a, (tt_range){0, n_terms});
    tt_set_float_mode(mode);
}

static void get(tt_payload values, tt_payload packet, size_t at) {
    if (values.size) memcpy(values.bytes, (char *)packet.bytes + at, values.size);
}

static void collect_stripes(const cutting *c, const tt_payload *packets, size_t block) {
    for (size_t team = 0; team < c->teams->count; team++) {
        size_t peer = keeper_of(c, team, block);
        if (team != c->team)
            get(stripe_of(c, block, team), packets[peer], place_in_packet(c, block, peer));
    }
}

static void collect_blocks(const cutting *c, const tt_payload *packets) {
    for (size_t seat = 0; seat < tt_team_size(c->teams, c->team); seat++) {
        size_t mate = tt_team_member(c->teams, c->team, seat);
        if (mate != c->piece->rank) get(values_of(c, mate), packets[mate], 0);
    }
}

static bool unpack(const tt_piece *piece, const tt_payload *packets) {
    cutting c = cut(piece);
    phase p = phase_in(&c, piece->round);
    tt_range blocks = blocks_of(&c, piece->rank);
    if (p == POOL)
        add_all((addition){&c, packets, values_of(&c, piece->rank)}, tt_team_size(c.teams, c.team));
    for (size_t b = blocks.begin; b < blocks.end && p == SCATTER; b++)
        add_all((addition){&c, packets, stripe_of(&c, b, c.team), true, b}, c.teams->count);
    for (size_t b = blocks.begin; b < blocks.end && p == GATHER; b++)
        collect_stripes(&c, packets, b);
    if (p == SPREAD) collect_blocks(&c, packets);
    return phase_in(&c, piece->round + 1) == FINISHED;
}

const tt_pattern_ops tt_sum_floats = {"sum",  "floats",      piece_size, pack,
                                      unpack, sizeof(float), meets};
const tt_pattern_ops tt_sum_doubles = {"sum",  "doubles",      piece_size, pack,
                                       unpack, sizeof(double), meets};
