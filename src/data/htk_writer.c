#include <stdlib.h>

#include "base/file.h"
#include "data/formats/htk.h"
#include "data/formats/scp.h"
#include "data/formats/text.h"
#include "data/writer.h"

typedef struct destination {
    const char *path;
    uint64_t line;
} destination;

typedef struct htk_writer {
    tutti_writer base;
    tt_arena arena;
    const char *script;
    TT_ARRAY(destination) destinations;
    tt_table by_path;
    tt_scp_line line;
} htk_writer;

static tutti_status put(tutti_writer *base, const tutti_utterance *utterance) {
    const htk_writer *w = (htk_writer *)base;
    if (utterance->number >= w->destinations.count)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s names %zu output files, but '%s' is utterance %" PRIu64
                       " of the input; the two lists are paired line by line",
                       w->script, w->destinations.count, utterance->key, utterance->number + 1);
    const destination *to = &w->destinations.items[utterance->number];
    return tt_error_at_line(
        w->script, to->line,
        tt_htk_write(to->path, utterance->values, utterance->n_frames, utterance->dim));
}

static tutti_status close_writer(tutti_writer *base, tutti_status status) {
    htk_writer *w = (htk_writer *)base;
    tt_scp_line_free(&w->line);
    tt_table_free(&w->by_path);
    free(w->destinations.items);
    tt_arena_free(&w->arena);
    free(w);
    return status;
}

static tutti_status take_destination(tt_line *line, void *user) {
    htk_writer *w = user;
    TT_TRY(tt_scp_parse(line->text, w->script, NULL, &w->line));
    if (w->line.has_range)
        return TT_FAIL(TUTTI_ERR_DATA, "an output is a whole file, so it cannot have a range");
    const char *path = tt_arena_string(&w->arena, tt_text_string(&w->line.path));
    if (!path) return TT_NO_MEMORY();
    uint32_t earlier = TT_ABSENT;
    TT_TRY(tt_table_add(&w->by_path, path, (uint32_t)w->destinations.count, &earlier));
    if (earlier != TT_ABSENT)
        return TT_FAIL(TUTTI_ERR_DATA, "%s would replace the output of line %" PRIu64, path,
                       w->destinations.items[earlier].line);
    return TT_PUSH(&w->destinations, (destination){path, line->number});
}

static tutti_status read_script(htk_writer *w, tutti_path script) {
    w->script = tt_arena_string(&w->arena, script.path);
    if (!w->script) return TT_NO_MEMORY();
    TT_TRY(tt_each_line(script, take_destination, w));
    if (w->destinations.count == 0)
        return tt_error_at(script.origin, TT_FAIL(TUTTI_ERR_DATA, "%s names no files", w->script));
    const destination *first = w->destinations.items;
    return tt_error_at_line(w->script, first->line, tt_check_writable(first->path));
}

tutti_status tt_htk_writer_open(tutti_path script, tutti_writer **writer) {
    *writer = NULL;
    htk_writer *w = calloc(1, sizeof *w);
    if (!w) return TT_NO_MEMORY();
    w->base = (tutti_writer){put, close_writer};
    tutti_status status = read_script(w, script);
    if (status != TUTTI_OK) return close_writer(&w->base, status);
    *writer = &w->base;
    return TUTTI_OK;
}
