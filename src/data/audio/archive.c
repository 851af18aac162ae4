/* Extracted features into a Kaldi archive. */
#include <string.h>

#include "data/audio/extract.h"
#include "data/keys.h"
#include "data/tables/specifier.h"
#include "data/writers/inputs.h"
#include "data/writers/writer.h"

typedef struct archiving {
    const char *output;
    tt_arena arena;
    tutti_writer *writer;
    tt_inputs inputs;
    tt_table keys;
    uint64_t n_utterances, n_frames;
    size_t dim;
} archiving;

static tutti_status choose_output(archiving *a) {
    tt_specifier table;
    TT_TRY(tt_specifier_parse(a->output, &a->arena, &table));
    if (table.is_archive || table.is_script) return TUTTI_OK;
    if (strcmp(a->output, "-") == 0 || strchr(a->output, ','))
        return TT_FAIL(TUTTI_ERR_USAGE, "give this output as a wspecifier, such as ark:%s",
                       a->output);
    const char *dot = strrchr(a->output, '.');
    bool is_file = dot && (strcmp(dot, ".ark") == 0 || strcmp(dot, ".scp") == 0);
    const char *stem = is_file ? tt_arena_substring(&a->arena, a->output, (size_t)(dot - a->output))
                               : tt_arena_format(&a->arena, "%s%sfeats", a->output,
                                                 *tt_base_name(a->output) ? "/" : "");
    a->output = stem ? tt_arena_format(&a->arena, "ark,scp:%s.ark,%s.scp", stem, stem) : NULL;
    return a->output ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status note_input(const char *path, void *user) {
    archiving *a = user;
    const char *kept = tt_arena_string(&a->arena, path);
    return kept ? tt_inputs_add(&a->inputs, kept) : TT_NO_MEMORY();
}

/* A list may name a path twice, but no reader would take the table that results. */
static tutti_status check_new_key(archiving *a, const char *key) {
    const char *kept = tt_arena_string(&a->arena, key);
    uint32_t earlier = TT_ABSENT;
    TT_TRY(kept ? tt_table_add(&a->keys, kept, 0, &earlier) : TT_NO_MEMORY());
    if (earlier == TT_ABSENT) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "a second utterance has the key '%s'; remove it, or list both with ids", key);
}

static tutti_status write_utterance(const tt_record *record, void *user) {
    archiving *a = user;
    TT_TRY(check_new_key(a, record->key));
    a->n_frames += record->n_frames;
    a->dim = record->dim;
    return a->writer->put(a->writer,
                          &(tutti_utterance){record->key, a->n_utterances++, 0, record->n_frames,
                                             record->dim, record->floats});
}

/* The outputs go into place only at the end, by when every input is known. */
static tutti_status write_all(archiving *a, const tt_extraction *extraction, tt_notifier notifier) {
    TT_TRY(choose_output(a));
    tutti_kaldi_output output = {{a->output}, .allow_commands = extraction->allow_commands};
    TT_TRY(tt_kaldi_writer_open(&output, &a->writer));
    tutti_status status =
        tt_extract_features(extraction, &(tt_visitor){write_utterance, a, notifier}, note_input);
    if (status == TUTTI_OK)
        status = a->writer->check(a->writer, &(tutti_writer_load){a->dim}, &a->inputs);
    TT_TRY(a->writer->close(a->writer, status));
    tt_note(notifier, "Wrote %" PRIu64 " utterances, %" PRIu64 " frames of %zu values, to %s",
            a->n_utterances, a->n_frames, a->dim, a->output);
    return TUTTI_OK;
}

tutti_status tt_write_features(const tt_extraction *extraction, tt_notifier notifier) {
    archiving a = {extraction->output};
    tutti_status status = write_all(&a, extraction, notifier);
    tt_inputs_free(&a.inputs);
    tt_table_free(&a.keys);
    tt_arena_free(&a.arena);
    return status;
}
