#include "decode/ctc.h"

#include <math.h>
#include <stdlib.h>

static tutti_status follow_best(tt_logits logits, uint32_t blank, double *scores,
                                tt_hypothesis *best) {
    uint32_t previous = blank;
    for (size_t row = logits.rows.begin; row < logits.rows.end; row++) {
        TT_TRY(tt_log_softmax(logits.array, row, scores));
        uint32_t token = 0;
        for (uint32_t i = 1; i < logits.array->dim; i++)
            if (scores[i] > scores[token]) token = i;
        if (token != blank && token != previous) TT_TRY(TT_PUSH(&best->tokens, token));
        best->score += scores[token];
        previous = token;
    }
    return TUTTI_OK;
}

tutti_status tt_ctc_greedy(const tt_search *search, tt_logits logits, tt_hypothesis *best) {
    double *scores = calloc(logits.array->dim, sizeof *scores);
    if (!scores) return TT_NO_MEMORY();
    tutti_status status = follow_best(logits, search->alphabet.reserved, scores, best);
    free(scores);
    return status;
}

/* A node of the tree of all prefixes that have been in the beam. The root is the empty one. */
typedef struct prefix {
    uint32_t parent, token, state;
    uint32_t first_child, next_sibling;
    uint32_t place; /* in the beam, or TT_ABSENT */
} prefix;

/* The alignments of a prefix with the frames so far, by what they end in. */
typedef struct entry {
    uint32_t prefix;
    double in_blank, in_token;
} entry;

typedef struct beam_search {
    const tt_lexicon *lexicon;
    uint32_t blank;
    TT_ARRAY(prefix) tree;
    entry *beam, *next;
    entry *stayed; /* each of the beam after this frame, if it stays as long as it is */
    size_t count;
    double *scores; /* of this frame */
    tt_shortlist shortlist;
    /* The best candidate that may end. It is kept too, so that the beam never holds only parts of
     * words when the frames run out. */
    tt_shortlist ending;
} beam_search;

static double log_add(double a, double b) {
    double larger = fmax(a, b);
    return larger == -INFINITY ? larger : larger + log1p(exp(-fabs(a - b)));
}

static double total(const entry *e) {
    return log_add(e->in_blank, e->in_token);
}

static prefix *prefix_of(const beam_search *s, const entry *e) {
    return &s->tree.items[e->prefix];
}

static uint32_t find_child(const beam_search *s, uint32_t parent, uint32_t token) {
    uint32_t child = s->tree.items[parent].first_child;
    while (child != TT_ABSENT && s->tree.items[child].token != token)
        child = s->tree.items[child].next_sibling;
    return child;
}

/* A token that repeats the last one is a new one only after a blank. */
static double extended(const beam_search *s, const entry *e, double e_total, uint32_t token) {
    return s->scores[token] + (token == prefix_of(s, e)->token ? e->in_blank : e_total);
}

/* A prefix also gains what its parent, if that is in the beam, adds by taking its last token. */
static entry stay(const beam_search *s, const entry *e) {
    const prefix *p = prefix_of(s, e);
    entry after = {e->prefix, total(e) + s->scores[s->blank], -INFINITY};
    if (p->parent == TT_ABSENT) return after;
    after.in_token = e->in_token + s->scores[p->token];
    uint32_t place = s->tree.items[p->parent].place;
    if (place == TT_ABSENT) return after;
    const entry *parent = &s->beam[place];
    after.in_token = log_add(after.in_token, extended(s, parent, total(parent), p->token));
    return after;
}

static void offer(beam_search *s, tt_candidate candidate, uint32_t state) {
    tt_shortlist_offer(&s->shortlist, candidate);
    if (tt_may_end(s->lexicon, state)) tt_shortlist_offer(&s->ending, candidate);
}

static void offer_extensions(beam_search *s, uint32_t from) {
    const entry *e = &s->beam[from];
    double e_total = total(e);
    TT_EACH_ARC (arc, s->lexicon, prefix_of(s, e)->state) {
        double score = extended(s, e, e_total, arc->token);
        bool is_wanted =
            tt_shortlist_wants(&s->shortlist, score) || tt_shortlist_wants(&s->ending, score);
        if (!is_wanted || score == -INFINITY) continue;
        uint32_t child = find_child(s, e->prefix, arc->token);
        if (child == TT_ABSENT || s->tree.items[child].place == TT_ABSENT)
            offer(s, (tt_candidate){score, from, arc}, arc->target);
    }
}

static tutti_status take(beam_search *s, tt_candidate chosen, entry *taken) {
    *taken = s->stayed[chosen.from];
    if (!chosen.arc) return TUTTI_OK;
    uint32_t parent = taken->prefix, child = find_child(s, parent, chosen.arc->token);
    if (child == TT_ABSENT) {
        prefix added = {parent,
                        chosen.arc->token,
                        chosen.arc->target,
                        TT_ABSENT,
                        s->tree.items[parent].first_child,
                        TT_ABSENT};
        child = s->tree.items[parent].first_child = (uint32_t)s->tree.count;
        TT_TRY(TT_PUSH(&s->tree, added));
    }
    *taken = (entry){child, -INFINITY, chosen.score};
    return TUTTI_OK;
}

static tutti_status renew_beam(beam_search *s) {
    size_t n = 0;
    bool can_end = false;
    for (; n < s->shortlist.count; n++) {
        TT_TRY(take(s, s->shortlist.items[n], &s->next[n]));
        can_end |= tt_may_end(s->lexicon, prefix_of(s, &s->next[n])->state);
    }
    if (!can_end) TT_TRY(take(s, s->ending.items[0], &s->next[n++]));
    for (size_t i = 0; i < s->count; i++)
        prefix_of(s, &s->beam[i])->place = TT_ABSENT;
    for (s->count = 0; s->count < n; s->count++) {
        s->beam[s->count] = s->next[s->count];
        prefix_of(s, &s->beam[s->count])->place = (uint32_t)s->count;
    }
    return TUTTI_OK;
}

static tutti_status advance(beam_search *s) {
    s->shortlist.count = s->ending.count = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        s->stayed[i] = stay(s, &s->beam[i]);
        offer(s, (tt_candidate){total(&s->stayed[i]), i}, prefix_of(s, &s->beam[i])->state);
    }
    for (uint32_t i = 0; i < s->count; i++)
        offer_extensions(s, i);
    return renew_beam(s);
}

/* The beam is in order, and holds one that may end. */
static tutti_status read_out(const beam_search *s, tt_hypothesis *best) {
    const entry *winner = s->beam;
    while (!tt_may_end(s->lexicon, prefix_of(s, winner)->state))
        winner++;
    best->score = total(winner);
    const prefix *root = s->tree.items;
    size_t length = 0;
    for (const prefix *p = prefix_of(s, winner); p != root; p = root + p->parent)
        length++;
    TT_TRY(TT_RESERVE(&best->tokens, length));
    best->tokens.count = length;
    for (const prefix *p = prefix_of(s, winner); p != root; p = root + p->parent)
        best->tokens.items[--length] = p->token;
    return TUTTI_OK;
}

static tutti_status search_frames(beam_search *s, tt_logits logits, tt_hypothesis *best) {
    if (!s->beam || !s->next || !s->stayed || !s->scores || !s->shortlist.items)
        return TT_NO_MEMORY();
    TT_TRY(TT_PUSH(&s->tree, (prefix){TT_ABSENT, TT_ABSENT, 0, TT_ABSENT, TT_ABSENT, 0}));
    s->beam[s->count++] = (entry){0, 0, -INFINITY};
    for (size_t row = logits.rows.begin; row < logits.rows.end; row++) {
        TT_TRY(tt_log_softmax(logits.array, row, s->scores));
        TT_TRY(advance(s));
    }
    return read_out(s, best);
}

tutti_status tt_ctc_beam(const tt_search *search, tt_logits logits, tt_hypothesis *best) {
    tt_arena arena = {0};
    size_t width = search->beam;
    beam_search s = {search->lexicon,
                     search->alphabet.reserved,
                     .beam = TT_ARENA_NEW(&arena, entry, width + 1),
                     .next = TT_ARENA_NEW(&arena, entry, width + 1),
                     .stayed = TT_ARENA_NEW(&arena, entry, width + 1),
                     .scores = TT_ARENA_NEW(&arena, double, logits.array->dim),
                     .shortlist = {TT_ARENA_NEW(&arena, tt_candidate, width), 0, width},
                     .ending = {&(tt_candidate){0}, 0, 1}};
    tutti_status status = search_frames(&s, logits, best);
    free(s.tree.items);
    tt_arena_free(&arena);
    return status;
}
