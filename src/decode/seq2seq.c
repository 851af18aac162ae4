/* Each step runs the decoder once, on a batch of all live hypotheses from their first tokens on.
 * That needs no state from the network, so any causal decoder serves. */
#include "decode/seq2seq.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comm/arrays.h"
#include "train/arrays/inference.h"

typedef struct live {
    double score;
    uint32_t state;
} live;

typedef TT_ARRAY(int32_t) token_rows;

typedef struct beam_search {
    const tt_search *search;
    const tt_encoded *utterance;
    tt_arena arena;
    /* The decoder's inputs: copies of the encoded values for a full beam, and then the tokens. */
    tutti_array *arrays;
    size_t n_encoded, *token_lengths;

    live *beam;
    size_t count, length; /* all have so many tokens */
    token_rows tokens;    /* a row for each, with one more place for the token to predict */
    token_rows spare;
    double *scores;
    tt_shortlist shortlist;

    tt_hypothesis *best; /* of those that have ended */
    bool has_ended;      /* one did while it was in the beam */
} beam_search;

static tutti_status replicate(beam_search *s, size_t input) {
    const tutti_array *all = &s->utterance->values[input];
    tt_range rows = tt_rows_of_item(all, s->utterance->index);
    size_t row_size = all->dim * tt_type_bytes(all->type), n_rows = rows.end - rows.begin;
    size_t width = s->search->beam, size = n_rows * row_size;
    char *copies = tt_arena_alloc(&s->arena, width, size);
    size_t *lengths = TT_ARENA_NEW(&s->arena, size_t, width);
    if (!copies || !lengths) return TT_NO_MEMORY();
    for (size_t i = 0; i < width; i++) {
        memcpy(copies + i * size, (const char *)all->data + rows.begin * row_size, size);
        lengths[i] = n_rows;
    }
    s->arrays[input] =
        (tutti_array){s->utterance->halves->inputs[input], copies, 0, all->dim, all->type,
                      all->lengths ? lengths : NULL};
    return TUTTI_OK;
}

static tutti_status start(beam_search *s) {
    size_t width = s->search->beam;
    s->arrays = TT_ARENA_NEW(&s->arena, tutti_array, s->n_encoded + 1);
    s->token_lengths = TT_ARENA_NEW(&s->arena, size_t, width);
    s->beam = TT_ARENA_NEW(&s->arena, live, width);
    s->scores = TT_ARENA_NEW(&s->arena, double, s->search->alphabet.size);
    s->shortlist = (tt_shortlist){TT_ARENA_NEW(&s->arena, tt_candidate, width), 0, width};
    if (!s->arrays || !s->token_lengths || !s->beam || !s->scores || !s->shortlist.items)
        return TT_NO_MEMORY();
    for (size_t i = 0; i < s->n_encoded; i++)
        TT_TRY(replicate(s, i));
    s->count = 1;
    s->best->score = -INFINITY;
    return TT_PUSH(&s->tokens, 0);
}

static tutti_status run_decoder(beam_search *s, const tutti_array **logits) {
    for (size_t i = 0; i < s->count; i++)
        s->token_lengths[i] = s->length + 1;
    s->arrays[s->n_encoded] =
        (tutti_array){s->utterance->halves->inputs[s->n_encoded], s->tokens.items, .dim = 1,
                      TUTTI_INT32, s->token_lengths};
    for (tutti_array *array = s->arrays; array <= s->arrays + s->n_encoded; array++) {
        array->n_sequences = array->lengths ? s->count : 0;
        array->n_rows = s->count * (array->lengths ? array->lengths[0] : 1);
    }
    return tt_inference_run(s->utterance->decoder, &(tutti_batch){s->arrays, s->n_encoded + 1},
                            logits);
}

static tutti_status keep_as_best(const beam_search *s, tt_candidate ended) {
    tt_hypothesis *best = s->best;
    TT_TRY(TT_RESERVE(&best->tokens, s->length));
    for (size_t i = 0; i < s->length; i++)
        best->tokens.items[i] = (uint32_t)s->tokens.items[ended.from * (s->length + 1) + i];
    best->tokens.count = s->length;
    best->score = ended.score;
    return TUTTI_OK;
}

/* `ending` gets the best candidate that ends here, whether or not the shortlist keeps it. */
static tutti_status offer_all(beam_search *s, const tutti_array *logits, tt_shortlist *ending) {
    const tt_lexicon *lexicon = s->search->lexicon;
    s->shortlist.count = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        live from = s->beam[i];
        TT_TRY(tt_log_softmax(logits, i * (s->length + 1) + s->length, s->scores));
        if (tt_may_end(lexicon, from.state)) {
            tt_candidate ended = {from.score + s->scores[s->search->alphabet.reserved], i};
            tt_shortlist_offer(&s->shortlist, ended);
            tt_shortlist_offer(ending, ended);
        }
        TT_EACH_ARC (arc, lexicon, from.state)
            tt_shortlist_offer(&s->shortlist,
                               (tt_candidate){from.score + s->scores[arc->token], i, arc});
    }
    return TUTTI_OK;
}

/* An end counts only if the beam would keep it; else the shortest text would often win. Until one
 * does, the latest stands in, for the limit may come first. */
static tutti_status take_ending(beam_search *s, tt_candidate ended) {
    bool is_kept = false;
    for (size_t i = 0; i < s->shortlist.count; i++)
        is_kept |= !s->shortlist.items[i].arc;
    if (s->has_ended && (!is_kept || ended.score <= s->best->score)) return TUTTI_OK;
    s->has_ended = is_kept;
    return keep_as_best(s, ended);
}

/* Scores only fall, so one that is below a finished hypothesis is dropped. */
static tutti_status extend(beam_search *s) {
    size_t before = s->length + 1, after = before + 1;
    TT_TRY(TT_RESERVE(&s->spare, s->shortlist.count * after));
    s->count = 0;
    for (size_t i = 0; i < s->shortlist.count; i++) {
        tt_candidate chosen = s->shortlist.items[i];
        if (!chosen.arc || (s->has_ended && chosen.score <= s->best->score)) continue;
        int32_t *row = s->spare.items + s->count * after;
        memcpy(row, s->tokens.items + chosen.from * before, s->length * sizeof *row);
        row[s->length] = (int32_t)chosen.arc->token;
        row[s->length + 1] = 0;
        s->beam[s->count++] = (live){chosen.score, chosen.arc->target};
    }
    token_rows used = s->tokens;
    s->tokens = s->spare;
    s->spare = used;
    s->length++;
    return TUTTI_OK;
}

static tutti_status search_tokens(beam_search *s) {
    TT_TRY(start(s));
    while (s->count > 0 && s->length <= s->utterance->max_tokens) {
        const tutti_array *logits = NULL;
        tt_shortlist ending = {&(tt_candidate){0}, 0, 1};
        TT_TRY(run_decoder(s, &logits));
        TT_TRY(offer_all(s, logits, &ending));
        if (ending.count) TT_TRY(take_ending(s, ending.items[0]));
        TT_TRY(extend(s));
    }
    s->best->is_cut = s->count > 0;
    return TUTTI_OK;
}

tutti_status tt_seq2seq_beam(const tt_search *search, const tt_encoded *utterance,
                             tt_hypothesis *best) {
    beam_search s = {search, utterance, .n_encoded = utterance->halves->encoded.count,
                     .best = best};
    tutti_status status = search_tokens(&s);
    free(s.tokens.items);
    free(s.spare.items);
    tt_arena_free(&s.arena);
    return status;
}
