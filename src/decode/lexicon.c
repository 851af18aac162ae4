#include "decode/lexicon.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"
#include "data/io/location.h"

enum { START, AFTER_SPACE };

static tutti_status add_state(tt_lexicon *lexicon, bool may_end) {
    return TT_PUSH(&lexicon->states, (tt_lexicon_state){TT_ABSENT, may_end});
}

static tutti_status add_arc(tt_lexicon *lexicon, uint32_t from, uint32_t token, uint32_t to) {
    tt_lexicon_state *state = &lexicon->states.items[from];
    TT_TRY(TT_PUSH(&lexicon->arcs, (tt_arc){token, to, state->first_arc}));
    state->first_arc = (uint32_t)lexicon->arcs.count - 1;
    return TUTTI_OK;
}

static uint32_t follow(const tt_lexicon *lexicon, uint32_t state, uint32_t token) {
    TT_EACH_ARC (arc, lexicon, state)
        if (arc->token == token) return arc->target;
    return TT_ABSENT;
}

tutti_status tt_lexicon_allow_all(tt_lexicon *lexicon, tt_alphabet alphabet) {
    TT_TRY(add_state(lexicon, true));
    for (uint32_t token = (uint32_t)alphabet.size; token-- > 0;)
        if (token != alphabet.reserved) TT_TRY(add_arc(lexicon, START, token, START));
    return TUTTI_OK;
}

typedef struct builder {
    tt_lexicon *lexicon;
    const tt_classes *tokens;
    tt_alphabet alphabet;
    uint32_t space; /* or TT_ABSENT */
    tt_frames spelling;
    size_t n_unknown;
    tt_text first_unknown;
} builder;

static bool is_spoken(const builder *b) {
    for (size_t i = 0; i < b->spelling.cells.count; i++) {
        uint32_t token = b->spelling.cells.items[i].index;
        if (token >= b->alphabet.size || token == b->alphabet.reserved || token == b->space)
            return false;
    }
    return true;
}

static tutti_status add_spelling(const builder *b) {
    tt_lexicon *lexicon = b->lexicon;
    uint32_t state = START;
    for (size_t i = 0; i < b->spelling.cells.count; i++) {
        uint32_t token = b->spelling.cells.items[i].index, next = follow(lexicon, state, token);
        if (next == TT_ABSENT) {
            bool is_word = b->tokens->unit == TUTTI_TOKEN_WORDS;
            next = is_word ? START : (uint32_t)lexicon->states.count;
            if (!is_word) TT_TRY(add_state(lexicon, false));
            TT_TRY(add_arc(lexicon, state, token, next));
        }
        state = next;
    }
    if (tt_may_end(lexicon, state)) return TUTTI_OK;
    lexicon->states.items[state].may_end = true;
    return b->space == TT_ABSENT ? TUTTI_OK : add_arc(lexicon, state, b->space, AFTER_SPACE);
}

/* Kaldi's words.txt has a number after each word. */
static tutti_status take_word(tt_line *line, void *user) {
    builder *b = user;
    char *rest = line->text;
    const char *word = tt_next_word(&rest);
    rest = tt_trim(rest);
    if (*rest && !tt_parse_unsigned(rest, &(uint64_t){0}))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "expected nothing after '%s', but found '%.60s'; list one word on each line",
                       word, rest);
    b->spelling.cells.count = 0;
    tutti_status status = tt_classes_can_write(b->tokens, word)
                              ? tt_classes_append_word(b->tokens, word, &b->spelling)
                              : TUTTI_ERR_DATA;
    if (status == TUTTI_OK && is_spoken(b)) return add_spelling(b);
    if (status == TUTTI_ERR_MEMORY) return status;
    if (b->n_unknown++ == 0)
        tt_text_format(&b->first_unknown, "'%s' on line %" PRIu64, word, line->number);
    return TUTTI_OK;
}

static tutti_status build(builder *b, const char *path, tt_notifier notifier) {
    tt_lexicon *lexicon = b->lexicon;
    TT_TRY(add_state(lexicon, true));
    TT_TRY(add_state(lexicon, false));
    TT_TRY(tt_location_each_line((tutti_path){path}, false, take_word, b));
    lexicon->states.items[AFTER_SPACE].first_arc = lexicon->states.items[START].first_arc;
    const char *example = tt_text_string(&b->first_unknown);
    if (lexicon->arcs.count == 0)
        return TT_FAIL(TUTTI_ERR_DATA, "%s lists no word that the model's tokens can write%s%s",
                       path, *example ? "; the first is " : "", example);
    if (b->n_unknown)
        tt_warn(notifier, "%s: the model's tokens cannot write %zu of the words, such as %s", path,
                b->n_unknown, example);
    return TUTTI_OK;
}

tutti_status tt_lexicon_read(tt_lexicon *lexicon, const char *path, const tt_classes *tokens,
                             tt_alphabet alphabet, tt_notifier notifier) {
    builder b = {lexicon, tokens, alphabet, tt_table_find(&tokens->by_name, TT_SPACE_TOKEN)};
    if (tokens->unit == TUTTI_TOKEN_WORDS || b.space >= alphabet.size) b.space = TT_ABSENT;
    tutti_status status = build(&b, path, notifier);
    tt_frames_free(&b.spelling);
    tt_text_free(&b.first_unknown);
    return status;
}

void tt_lexicon_free(tt_lexicon *lexicon) {
    free(lexicon->states.items);
    free(lexicon->arcs.items);
}
