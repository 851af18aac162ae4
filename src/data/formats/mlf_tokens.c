/* A line of labels is `[start [end]] name [score] [name [score]]...`. Its names belong to levels 1,
 * 2 and so on, such as state, phone and word, and a higher one is given only where it begins. */
#include <stdlib.h>

#include "data/formats/classes.h"
#include "data/formats/mlf_entry.h"
#include "data/formats/runs.h"
#include "data/formats/tokens.h"

/* Which name on a line is the token. */
typedef struct transcripts {
    const tt_classes *classes;
    size_t level;
} transcripts;

typedef struct indexer {
    transcripts transcripts;
    tt_source *source;
    tt_tolerance *tolerance;
    tt_mlf_entry parsed;
    uint32_t file;
    uint64_t runs;
    tt_frames tokens;  /* of the entry */
    const char *fault; /* of the entry that is being read */
} indexer;

static bool is_number(const char *word) {
    return tt_parse_decimal(word, &(double){0});
}

/* The first name. A number that ends the line is one too. */
static const char *skip_times(char **text) {
    const char *word = tt_next_word(text);
    for (int i = 0; i < 2 && is_number(word); i++) {
        const char *next = tt_next_word(text);
        if (!next) break;
        word = next;
    }
    return word;
}

/* A number after a name is its score, unless the token list has it. */
static const char *next_name(const transcripts *t, char **text) {
    const char *word = tt_next_word(text);
    bool is_score =
        word && is_number(word) && tt_table_find(&t->classes->by_name, word) == TT_ABSENT;
    return is_score ? tt_next_word(text) : word;
}

static tutti_status count_levels(tt_line *line, void *user) {
    transcripts *t = user;
    size_t n_levels = 0;
    for (const char *name = skip_times(&line->text); name; name = next_name(t, &line->text))
        n_levels++;
    t->level = tt_max(t->level, n_levels);
    return TUTTI_OK;
}

/* NULL if the line has no name of the chosen level. */
static const char *token_on(const transcripts *t, tt_line *line) {
    const char *name = skip_times(&line->text);
    for (size_t level = 1; name && level < t->level; level++)
        name = next_name(t, &line->text);
    return name;
}

static tutti_status take_token(tt_line *line, void *user) {
    indexer *x = user;
    const char *name = token_on(&x->transcripts, line);
    tutti_status status =
        name ? tt_classes_append_word(x->transcripts.classes, name, &x->tokens) : TUTTI_OK;
    if (status == TUTTI_OK || !x->tolerance->lists_all) return status;
    tt_error_at_line(x->parsed.path, line->number, status);
    x->fault = tt_source_fault(x->source, true);
    return tt_reject(x->tolerance, status);
}

static tutti_status pass_over(tt_mlf_entry *entry, void *user) {
    (void)entry, (void)user;
    return TUTTI_OK;
}

/* All files decide together, since an utterance of silence alone has no word. */
static tutti_status find_level(indexer *x, const tutti_stream_options *stream) {
    const tt_source *source = x->source;
    transcripts *t = &x->transcripts;
    x->parsed = (tt_mlf_entry){.take_line = count_levels, .user = t};
    for (size_t i = 0; i < source->n_lists; i++)
        TT_TRY(tt_mlf_each_entry(source->lists[i], &x->parsed, pass_over, NULL));
    if (stream->token_level > t->level)
        return tt_error_at(source->lists[0].origin,
                           TT_FAIL(TUTTI_ERR_DATA,
                                   "stream '%s' takes the names of level %zu, but no line of %s "
                                   "has more than %zu",
                                   stream->name, stream->token_level, source->lists[0].path,
                                   t->level));
    if (stream->token_level) t->level = stream->token_level;
    return TUTTI_OK;
}

static tutti_status index_entry(tt_mlf_entry *parsed, void *user) {
    indexer *x = user;
    TT_TRY(tt_classes_end(x->transcripts.classes, &x->tokens));
    tt_entry entry = tt_mlf_index_entry(parsed, x->file);
    entry.n_frames = (uint32_t)x->tokens.cells.count;
    entry.fault = x->fault;
    x->tokens.cells.count = 0;
    x->fault = NULL;
    TT_TRY(tt_runs_append_cells(x->source, x->tokens.cells.items, entry.n_frames));
    return tt_runs_add_entry(x->source, entry, &x->runs);
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    return tt_classes_open_tokens(source, request->streams[0]);
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {{source->state}, source, request->tolerance};
    tutti_status status = find_level(&x, request->streams[0]);
    x.parsed.take_line = take_token;
    x.parsed.user = &x;
    for (; x.file < source->n_lists && status == TUTTI_OK; x.file++)
        status = tt_mlf_each_entry(source->lists[x.file], &x.parsed, index_entry, &x);
    tt_mlf_entry_free(&x.parsed);
    tt_frames_free(&x.tokens);
    return status;
}

const tt_format tt_mlf_token_format = {.state_size = sizeof(tt_classes),
                                       .holds_labels = true,
                                       .timing = TT_UNTIMED,
                                       .open = open_source,
                                       .index = index_source,
                                       .read = tt_runs_read,
                                       .close = tt_classes_close};

typedef struct walk {
    transcripts transcripts;
    const tt_visitor *visitor;
    tt_arena arena;
    TT_ARRAY(const char *) names;
} walk;

static tutti_status keep_name(tt_line *line, void *user) {
    walk *w = user;
    const char *name = token_on(&w->transcripts, line);
    if (!name) return TUTTI_OK;
    name = tt_arena_string(&w->arena, name);
    return name ? TT_PUSH(&w->names, name) : TT_NO_MEMORY();
}

static tutti_status visit_entry(tt_mlf_entry *entry, void *user) {
    walk *w = user;
    tt_record record = {tt_mlf_key(entry), .n_frames = w->names.count, .names = w->names.items};
    TT_TRY(w->visitor->visit(&record, w->visitor->user));
    w->names.count = 0;
    tt_arena_free(&w->arena);
    return TUTTI_OK;
}

tutti_status tt_mlf_walk_tokens(const char *path, const tt_visitor *visitor) {
    const tt_classes no_list = {0};
    walk w = {{&no_list}, visitor};
    tt_mlf_entry entry = {.take_line = count_levels, .user = &w.transcripts};
    tutti_status status = tt_mlf_each_entry((tutti_path){path}, &entry, pass_over, NULL);
    entry.take_line = keep_name;
    entry.user = &w;
    if (status == TUTTI_OK) status = tt_mlf_each_entry((tutti_path){path}, &entry, visit_entry, &w);
    tt_mlf_entry_free(&entry);
    tt_arena_free(&w.arena);
    free(w.names.items);
    return status;
}

bool tt_mlf_line_has_times(char *line) {
    const char *start = tt_next_word(&line), *end = tt_next_word(&line);
    return tt_next_word(&line) && is_number(start) && is_number(end);
}
