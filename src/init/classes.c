/* What the network tells apart. The list covers the validation labels too, so that they can be
 * read, and a word that training lacks counts as an error. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/unicode.h"
#include "data/audio/clips.h"
#include "data/formats/classes.h"
#include "data/formats/mlf.h"
#include "data/formats/tokens.h"
#include "data/tables/format.h"
#include "init/draft.h"

/* Whole words are the tokens where they are few, and training has each so often on average. */
static const struct {
    size_t most_words, least_repeats;
} small_vocabularies[] = {{100, 2}, {1000, 50}};

typedef struct tally {
    tt_arena *arena;
    tt_table known;
    TT_ARRAY(const char *) names;
    uint64_t n_names_seen;
    size_t n_numbered; /* the highest class that has only a number, and 1 */
} tally;

static void free_tally(tally *t) {
    tt_table_free(&t->known);
    free(t->names.items);
}

static tutti_status add_name(tally *t, const char *name) {
    t->n_names_seen++;
    if (tt_table_find(&t->known, name) != TT_ABSENT) return TUTTI_OK;
    const char *copy = tt_arena_string(t->arena, name);
    TT_TRY(copy ? tt_table_add(&t->known, copy, 0, &(uint32_t){0}) : TT_NO_MEMORY());
    return TT_PUSH(&t->names, copy);
}

static tutti_status add_number(tally *t, double number) {
    if (number < 0 || number >= 1 << 24)
        return TT_FAIL(TUTTI_ERR_DATA, "%.0f cannot be the number of a class", number);
    t->n_numbered = tt_max(t->n_numbered, (size_t)number + 1);
    return TUTTI_OK;
}

static tutti_status add_record(const tt_record *record, void *user) {
    if (record->is_sparse) return add_number(user, (double)record->dim - 1);
    if (record->dim || record->floats)
        return TT_FAIL(TUTTI_ERR_DATA, "'%s' holds features, not labels", record->key);
    for (size_t i = 0; i < record->n_frames; i++)
        TT_TRY(record->names ? add_name(user, record->names[i])
                             : add_number(user, record->ids ? record->ids[i] : record->doubles[i]));
    return TUTTI_OK;
}

static tutti_status add_labels(const tt_draft *draft, const tt_data_set *set, tally *t) {
    tt_visitor visitor = {add_record, t, .allow_commands = draft->request->allow_commands};
    switch (set->label_format) {
    case TUTTI_STREAM_MLF: return tt_mlf_walk(set->labels, &visitor);
    case TUTTI_STREAM_MLF_TOKENS: return tt_mlf_walk_tokens(set->labels, &visitor);
    case TUTTI_STREAM_TABLE_LABELS: return tt_table_show(set->labels, &visitor);
    default: return tt_transcript_walk(set->labels, &visitor);
    }
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tutti_status adopt_names(tt_draft *draft, tally *t, const char *extension) {
    if (t->names.count) qsort(t->names.items, t->names.count, sizeof *t->names.items, by_bytes);
    if (draft->recipe->kind == TT_RECIPE_SEQ2SEQ) TT_TRY(add_name(t, TT_END_TOKEN));
    draft->n_classes = t->names.count;
    draft->names = tt_arena_copy(draft->arena, t->names.items, t->names.count, sizeof(char *));
    draft->class_list = tt_arena_format(draft->arena, "%s.%s", draft->stem, extension);
    return draft->names && draft->class_list ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status count_listed_states(tt_draft *draft) {
    tt_classes states = {0};
    tutti_status status = tt_classes_read(&states, (tutti_path){draft->class_list});
    draft->n_classes = states.names.count;
    tt_classes_free(&states);
    return status;
}

static tutti_status list_states(tt_draft *draft, tally *t) {
    if (draft->class_list) return count_listed_states(draft);
    for (size_t i = 0; i < TT_DATA_SETS; i++)
        TT_TRY(add_labels(draft, &draft->sets[i], t));
    draft->n_classes = t->n_numbered;
    if (t->names.count == 0 && t->n_numbered) return TUTTI_OK;
    if (t->names.count && t->n_numbered == 0) return adopt_names(draft, t, "states");
    return TT_FAIL(TUTTI_ERR_DATA, "%s and %s %s", draft->sets[TT_TRAIN].labels,
                   draft->sets[TT_VALID].labels,
                   t->n_numbered ? "give states both by name and by number; list them with --states"
                                 : "hold no labels");
}

static bool is_small_vocabulary(const tally *words) {
    for (size_t i = 0; i < TT_COUNT(small_vocabularies); i++)
        if (words->names.count <= small_vocabularies[i].most_words &&
            words->n_names_seen >= words->names.count * small_vocabularies[i].least_repeats)
            return true;
    return false;
}

static tutti_status choose_unit(tt_draft *draft, const tally *words) {
    const char *asked = draft->request->token_unit;
    bool is_words = draft->recipe->kind == TT_RECIPE_CLASSIFIER ||
                    (asked ? strcasecmp(asked, "words") == 0 : is_small_vocabulary(words));
    draft->unit = is_words ? TUTTI_TOKEN_WORDS : TUTTI_TOKEN_CHARACTERS;
    if (!asked || is_words || strcasecmp(asked, "characters") == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "--tokens needs words or characters, not '%s'", asked);
}

/* Such as <noise> or [laughter], which nobody spells out. */
static bool is_mark(const char *word) {
    char first = word[0], last = word[strlen(word) - 1];
    return (first == '<' && last == '>') || (first == '[' && last == ']');
}

static tutti_status add_spelling(tally *characters, const char *word) {
    if (is_mark(word)) return add_name(characters, word);
    for (size_t length; *word; word += length) {
        char character[sizeof(uint32_t) + 1] = "";
        length = tt_character_length(word);
        TT_TRY(add_name(characters, memcpy(character, word, length)));
    }
    return TUTTI_OK;
}

static tutti_status list_tokens(tt_draft *draft, tally *words, tally *characters) {
    const tt_data_set *train = &draft->sets[TT_TRAIN];
    TT_TRY(add_labels(draft, train, words));
    if (words->names.count == 0)
        return TT_FAIL(TUTTI_ERR_DATA, "%s holds no words%s", train->labels,
                       tt_is_folder(train->labels)
                           ? "; put the recordings of each class in a subfolder, or name their "
                             "transcripts with --train-labels"
                           : "");
    TT_TRY(choose_unit(draft, words));
    TT_TRY(add_labels(draft, &draft->sets[TT_VALID], words));
    if (draft->unit == TUTTI_TOKEN_WORDS) return adopt_names(draft, words, "tokens");
    TT_TRY(add_name(characters, TT_SPACE_TOKEN));
    for (size_t i = 0; i < words->names.count; i++)
        TT_TRY(add_spelling(characters, words->names.items[i]));
    return adopt_names(draft, characters, "tokens");
}

tutti_status tt_draft_list_classes(tt_draft *draft) {
    tally names = {draft->arena}, characters = {draft->arena};
    tutti_status status = draft->recipe->needs_alignments ? list_states(draft, &names)
                                                          : list_tokens(draft, &names, &characters);
    free_tally(&names);
    free_tally(&characters);
    return status;
}
