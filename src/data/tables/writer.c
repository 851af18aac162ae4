/* Kaldi archives of float matrices. Unlike CNTK's writer, this keeps keys and values as they are.
 */
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "data/formats/text.h"
#include "data/io/sink.h"
#include "data/reader.h"
#include "data/tables/specifier.h"
#include "data/writers/inputs.h"
#include "data/writers/writer.h"

typedef struct archive_writer {
    tutti_writer base;
    tt_arena arena;
    const char *origin, *key_list;
    tt_sink archive, script;
    locale_t locale; /* only for text */
    tt_text record;
    TT_ARRAY(const char *) keys;
    tt_table listed;
} archive_writer;

static tutti_status check_key(const char *key) {
    bool is_word = *key;
    for (const unsigned char *at = (const unsigned char *)key; *at; at++)
        is_word &= *at > ' ';
    if (is_word) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "'%s' cannot be a key of Kaldi's, which is one word", key);
}

static void append_size(tt_text *record, size_t size) {
    tt_text_append(record, "\4", 1);
    tt_text_append(record, (const char *)&(int32_t){(int32_t)size}, sizeof(int32_t));
}

/* Kaldi refuses a matrix that has columns but no rows. */
static void append_binary(tt_text *record, const tutti_utterance *u) {
    tt_text_append(record, "\0BFM ", 5);
    append_size(record, u->n_frames);
    append_size(record, u->n_frames ? u->dim : 0);
    if (u->n_frames)
        tt_text_append(record, (const char *)u->values, u->n_frames * u->dim * sizeof(float));
}

/* Nine digits give each float back. */
static void append_text(tt_text *record, const tutti_utterance *u, locale_t locale) {
    locale_t before = uselocale(locale);
    tt_text_format(record, u->n_frames ? " [" : " [ ");
    for (size_t i = 0; i < u->n_frames * u->dim; i++)
        tt_text_format(record, i % u->dim ? "%.9g " : "\n  %.9g ", u->values[i]);
    tt_text_format(record, "]\n");
    uselocale(before);
}

static tutti_status write_record(tt_sink *sink, const char *key, const tutti_utterance *utterance,
                                 locale_t locale, tt_text *record) {
    TT_TRY(check_key(key));
    if (tt_max(utterance->n_frames, utterance->dim) > INT32_MAX)
        return TT_FAIL(TUTTI_ERR_DATA, "'%s' is too large for a matrix of Kaldi's", key);
    tt_text_clear(record);
    tt_text_format(record, "%s ", key);
    if (locale)
        append_text(record, utterance, locale);
    else
        append_binary(record, utterance);
    TT_TRY(tt_text_status(record));
    return tt_sink_write(sink, record->bytes, record->length);
}

tutti_status tt_kaldi_write_file(const char *path, const tutti_utterance *utterance) {
    tt_sink sink = {path};
    tt_text record = {0};
    tutti_status status = tt_output_open(&sink.file, path);
    if (status == TUTTI_OK) status = write_record(&sink, utterance->key, utterance, NULL, &record);
    tt_text_free(&record);
    return tt_output_finish(&sink.file, status);
}

/* A list in another order than the input must not put one utterance's key on another's values. */
static tutti_status choose_key(const archive_writer *w, const char *own, uint64_t number,
                               const char **key) {
    *key = own;
    if (!w->key_list || tt_table_find(&w->listed, own) != TT_ABSENT) return TUTTI_OK;
    if (tt_table_find(&w->listed, tt_base_name(own)) != TT_ABSENT)
        *key = tt_base_name(own);
    else if (number < w->keys.count)
        *key = w->keys.items[number];
    else
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s has no key for '%s', which is utterance %" PRIu64 " of the input",
                       w->key_list, own, number + 1);
    return TUTTI_OK;
}

static tutti_status put(tutti_writer *base, const tutti_utterance *utterance) {
    archive_writer *w = (archive_writer *)base;
    const char *key = NULL;
    TT_TRY(choose_key(w, utterance->key, utterance->number, &key));
    uint64_t offset = w->archive.n_bytes + strlen(key) + 1;
    TT_TRY(write_record(&w->archive, key, utterance, w->locale, &w->record));
    if (!w->script.location) return TUTTI_OK;
    tt_text_clear(&w->record);
    tt_text_format(&w->record, "%s %s:%" PRIu64 "\n", key, w->archive.location, offset);
    TT_TRY(tt_text_status(&w->record));
    return tt_sink_write(&w->script, w->record.bytes, w->record.length);
}

static tutti_status check_keys(const archive_writer *w, const tt_corpus *corpus,
                               uint64_t max_samples) {
    for (size_t i = 0; i < corpus->n_utterances; i++) {
        if (max_samples && corpus->starts[i] >= max_samples) break;
        const char *own = tt_utterance_key(corpus, i), *key = NULL;
        if (!own) continue;
        TT_TRY(choose_key(w, own, corpus->numbers.items[i], &key));
        TT_TRY(check_key(key));
    }
    return TUTTI_OK;
}

static tutti_status check(tutti_writer *base, const tutti_writer_load *load, tt_inputs *inputs) {
    const archive_writer *w = (archive_writer *)base;
    tutti_status status = tt_inputs_add(inputs, w->key_list);
    if (status == TUTTI_OK && w->archive.file.stream)
        status = tt_inputs_protect(inputs, w->archive.location);
    if (status == TUTTI_OK && w->script.file.stream)
        status = tt_inputs_protect(inputs, w->script.location);
    if (status == TUTTI_OK && load->reader)
        status = check_keys(w, tt_reader_corpus(load->reader), load->max_samples);
    return tt_error_at(w->origin, status);
}

/* The script comes last, so that it never points into an archive that is not there. */
static tutti_status close_writer(tutti_writer *base, tutti_status status) {
    archive_writer *w = (archive_writer *)base;
    status = tt_sink_close(&w->script, tt_sink_close(&w->archive, status));
    if (w->locale) freelocale(w->locale);
    tt_text_free(&w->record);
    free(w->keys.items);
    tt_table_free(&w->listed);
    tt_arena_free(&w->arena);
    free(w);
    return status;
}

/* A line may also be an HTK script's, or a path: its base name then names an utterance too. */
static tutti_status take_key(tt_line *line, void *user) {
    archive_writer *w = user;
    const char *key = tt_arena_substring(&w->arena, line->text, strcspn(line->text, " \t="));
    const char *name = key ? tt_base_name(key) : NULL;
    const char *stem = name ? tt_arena_substring(&w->arena, name, tt_key_length(name)) : NULL;
    if (!stem) return TT_NO_MEMORY();
    TT_TRY(tt_table_add(&w->listed, key, 0, NULL));
    TT_TRY(tt_table_add(&w->listed, stem, 0, NULL));
    return TT_PUSH(&w->keys, key);
}

static tutti_status open_both(archive_writer *w, const char *locations, bool allow_commands) {
    char *archive = tt_arena_string(&w->arena, locations);
    if (!archive) return TT_NO_MEMORY();
    char *comma = strchr(archive, ',');
    if (comma) *comma = '\0';
    const char *script = comma ? tt_trim(comma + 1) : "";
    archive = tt_trim(archive);
    if (!*archive || !*script || strcmp(archive, script) == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "ark,scp takes two files, as in ark,scp:a.ark,a.scp");
    TT_TRY(tt_sink_open(&w->archive, archive, allow_commands));
    if (!w->archive.file.stream)
        return TT_FAIL(TUTTI_ERR_USAGE, "a script can only point into a file, not '%s'", archive);
    return tt_sink_open(&w->script, script, allow_commands);
}

static tutti_status open_sinks(archive_writer *w, const tutti_kaldi_output *output) {
    tt_specifier table;
    TT_TRY(tt_specifier_parse(output->wspecifier.path, &w->arena, &table));
    if (!table.is_archive)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "expected ark:FILE, ark,t:FILE or ark,scp:FILE,FILE, but found '%s'; a FILE "
                       "may be - or '| command'",
                       output->wspecifier.path);
    if (table.is_text) w->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (table.is_text && !w->locale) return TT_NO_MEMORY();
    return table.is_script ? open_both(w, table.location, output->allow_commands)
                           : tt_sink_open(&w->archive, table.location, output->allow_commands);
}

static tutti_status start(archive_writer *w, const tutti_kaldi_output *output) {
    const char *origin = output->wspecifier.origin;
    if (origin) w->origin = tt_arena_string(&w->arena, origin);
    if (output->list.path) w->key_list = tt_arena_string(&w->arena, output->list.path);
    if ((origin && !w->origin) || (output->list.path && !w->key_list)) return TT_NO_MEMORY();
    if (w->key_list) TT_TRY(tt_each_line(output->list, take_key, w));
    return tt_error_at(origin, open_sinks(w, output));
}

tutti_status tt_kaldi_writer_open(const tutti_kaldi_output *output, tutti_writer **writer) {
    if (!output->wspecifier.path) return tt_kaldi_files_writer_open(output->list, writer);
    *writer = NULL;
    archive_writer *w = calloc(1, sizeof *w);
    if (!w) return TT_NO_MEMORY();
    w->base = (tutti_writer){put, close_writer, check};
    tutti_status status = start(w, output);
    if (status != TUTTI_OK) return close_writer(&w->base, status);
    *writer = &w->base;
    return TUTTI_OK;
}
