/* A file for each utterance, at the path that the same line of a list gives. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "data/formats/htk.h"
#include "data/formats/scp.h"
#include "data/formats/text.h"
#include "data/reader.h"
#include "data/writers/inputs.h"
#include "data/writers/writer.h"

typedef struct destination {
    const char *path;
    uint64_t line;
} destination;

typedef struct file_writer {
    tutti_writer base;
    bool is_kaldis; /* and otherwise HTK's */
    tt_arena arena;
    const char *script, *origin;
    TT_ARRAY(destination) destinations;
    tt_table by_path;
    tt_scp_line line;
} file_writer;

static tutti_status put(tutti_writer *base, const tutti_utterance *utterance) {
    const file_writer *w = (file_writer *)base;
    if (utterance->number >= w->destinations.count)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s names %zu output files, but '%s' is utterance %" PRIu64
                       " of the input; the two lists are paired line by line",
                       w->script, w->destinations.count, utterance->key, utterance->number + 1);
    const destination *to = &w->destinations.items[utterance->number];
    return tt_error_at_line(w->script, to->line,
                            w->is_kaldis ? tt_kaldi_write_file(to->path, utterance)
                                         : tt_htk_write(to->path, utterance->values,
                                                        utterance->n_frames, utterance->dim));
}

/* The utterances that a pass reaches, of which the last is finished even beyond the limit. */
static size_t count_written(const tt_corpus *corpus, uint64_t max_samples) {
    if (max_samples == 0) return corpus->n_utterances;
    return tt_find_start(corpus->starts, corpus->n_utterances, max_samples - 1) + 1;
}

/* A skipped utterance keeps its line. A pass that ends early needs only the lines that it reaches.
 */
static tutti_status check_count(const file_writer *w, const tt_corpus *corpus, size_t n_written) {
    const tt_member *leader = corpus->members;
    bool ends_early = n_written < corpus->n_utterances;
    size_t found = w->destinations.count;
    size_t needed =
        ends_early ? (size_t)corpus->numbers.items[n_written - 1] + 1 : corpus->n_listed;
    if (ends_early ? found >= needed : found == needed) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s names %zu output files, but %s has %zu utterances%s; the two lists are "
                   "paired line by line",
                   w->script, found, leader->source.lists[0].path, needed,
                   ends_early ? " within the limit on samples" : "");
}

/* A trial file is slow on a shared disk, and an ordinary name beside a proven one needs none. */
static bool needs_trial(const char *path, const char *proven) {
    enum { ROOM_FOR_SUFFIX = 32 };
    const char *name = basename(path);
    size_t folder = (size_t)(name - path);
    if (!proven || basename(proven) != proven + folder || strncmp(path, proven, folder) != 0)
        return true;
    if (strlen(name) > NAME_MAX - ROOM_FOR_SUFFIX) return true;
    struct stat info;
    return stat(path, &info) == 0 ? !S_ISREG(info.st_mode) : errno != ENOENT;
}

/* Without a corpus, these are the first `n` lines. */
static tutti_status check_destinations(const file_writer *w, const tt_corpus *corpus, size_t n,
                                       tt_inputs *inputs) {
    const char *proven = NULL;
    for (size_t i = 0; i < n; i++) {
        const destination *to = &w->destinations.items[corpus ? corpus->numbers.items[i] : i];
        tutti_status status = tt_inputs_protect(inputs, to->path);
        if (status == TUTTI_OK && needs_trial(to->path, proven))
            status = tt_check_writable(to->path);
        TT_TRY(tt_error_at_line(w->script, to->line, status));
        proven = to->path;
    }
    return TUTTI_OK;
}

static tutti_status check(tutti_writer *base, const tutti_writer_load *load, tt_inputs *inputs) {
    const file_writer *w = (file_writer *)base;
    TT_TRY(tt_inputs_add(inputs, w->script));
    if (!w->is_kaldis)
        TT_TRY(
            tt_error_at(w->origin, tt_htk_check_size(w->destinations.items[0].path, 1, load->dim)));
    if (!load->reader)
        return check_destinations(w, NULL, load->max_samples ? 1 : w->destinations.count, inputs);
    const tt_corpus *corpus = tt_reader_corpus(load->reader);
    size_t n_written = count_written(corpus, load->max_samples);
    TT_TRY(tt_error_at(w->origin, check_count(w, corpus, n_written)));
    return check_destinations(w, corpus, n_written, inputs);
}

static tutti_status close_writer(tutti_writer *base, tutti_status status) {
    file_writer *w = (file_writer *)base;
    tt_scp_line_free(&w->line);
    tt_table_free(&w->by_path);
    free(w->destinations.items);
    tt_arena_free(&w->arena);
    free(w);
    return status;
}

static tutti_status take_destination(tt_line *line, void *user) {
    file_writer *w = user;
    TT_TRY(tt_scp_parse(w->is_kaldis ? tt_next_word(&line->text) : line->text, w->script, NULL,
                        &w->line));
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

static tutti_status read_script(file_writer *w, tutti_path script) {
    w->script = tt_arena_string(&w->arena, script.path);
    if (script.origin) w->origin = tt_arena_string(&w->arena, script.origin);
    if (!w->script || (script.origin && !w->origin)) return TT_NO_MEMORY();
    TT_TRY(tt_each_line(script, take_destination, w));
    if (w->destinations.count == 0)
        return tt_error_at(script.origin, TT_FAIL(TUTTI_ERR_DATA, "%s names no files", w->script));
    const destination *first = w->destinations.items;
    return tt_error_at_line(w->script, first->line, tt_check_writable(first->path));
}

static tutti_status open_writer(tutti_path script, bool is_kaldis, tutti_writer **writer) {
    *writer = NULL;
    file_writer *w = calloc(1, sizeof *w);
    if (!w) return TT_NO_MEMORY();
    w->base = (tutti_writer){put, close_writer, check};
    w->is_kaldis = is_kaldis;
    tutti_status status = read_script(w, script);
    if (status != TUTTI_OK) return close_writer(&w->base, status);
    *writer = &w->base;
    return TUTTI_OK;
}

tutti_status tt_htk_writer_open(tutti_path script, tutti_writer **writer) {
    return open_writer(script, false, writer);
}

tutti_status tt_kaldi_files_writer_open(tutti_path list, tutti_writer **writer) {
    return open_writer(list, true, writer);
}
