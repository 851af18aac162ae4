#include "extract.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "data/audio/extract.h"
#include "data/inputs.h"
#include "data/tables/specifier.h"
#include "data/writer.h"

static const char help[] =
    "usage: tutti features DATA OUTPUT [--config=FILE] [--option=value ...]\n"
    "\n"
    "  DATA     a Kaldi data directory, wav.scp, manifest, list of paths, folder or audio file\n"
    "  OUTPUT   NAME.ark, which also gives NAME.scp; a folder, for feats.ark and feats.scp;\n"
    "           or a wspecifier, such as ark,t:-\n"
    "  --config=FILE     a Kaldi conf file; other options override it\n"
    "  --max-errors=N    skips so many unreadable utterances\n"
    "  --allow-commands  runs the shell commands in DATA and OUTPUT\n"
    "\n"
    "The other options, with their defaults; with --feature-type=mfcc also --num-ceps=13 and\n"
    "--cepstral-lifter=22:\n"
    "--channel=N\n--allow-downsample\n--allow-upsample\n--allow-truncated\n";

typedef struct request {
    tt_extraction extraction;
    const char *output;
    tt_arena arena;
    tutti_writer *writer;
    tt_inputs inputs;
    uint64_t n_utterances, n_frames;
    size_t dim;
} request;

static void print_help(void) {
    tt_audio_settings defaults = tt_audio_defaults();
    tt_text options = {0};
    tt_audio_format_features(&defaults, &options);
    printf("%s%s", help, tt_text_string(&options));
    tt_text_free(&options);
}

static const char *value_of(const char *word, const char *option) {
    size_t length = strlen(option);
    return strncmp(word, option, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

static tutti_status take_word(request *r, char *word) {
    tt_extraction *e = &r->extraction;
    const char *n_errors = value_of(word, "--max-errors");
    if (strcmp(word, "--allow-commands") == 0)
        e->allow_commands = true;
    else if (n_errors && !tt_parse_unsigned(n_errors, &e->max_errors))
        return TT_FAIL(TUTTI_ERR_USAGE, "--max-errors needs a whole number, not '%s'", n_errors);
    else if (strcmp(word, "--config") == 0 || strcmp(word, "--max-errors") == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "give its value as %s=VALUE", word);
    else if (word[0] == '-' && word[1])
        return n_errors || value_of(word, "--config") ? TUTTI_OK
                                                      : tt_audio_set_option(&e->settings, word);
    else if (r->output)
        return TT_FAIL(TUTTI_ERR_USAGE, "stray '%s'; write an option as --name=value", word);
    else
        *(e->list ? &r->output : &e->list) = word;
    return TUTTI_OK;
}

/* As in Kaldi, conf files come first wherever they are named. */
static tutti_status parse(request *r, char **words) {
    for (char **word = words; *word; word++) {
        const char *conf = value_of(*word, "--config");
        if (conf) TT_TRY(tt_audio_read_conf(&r->extraction.settings, conf));
        TT_TRY(tt_inputs_add(&r->inputs, conf));
    }
    for (char **word = words; *word; word++)
        TT_TRY(take_word(r, *word));
    if (r->output && *r->output) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "use `tutti features DATA OUTPUT`; see `tutti features --help`");
}

static tutti_status choose_output(request *r) {
    tt_specifier table;
    TT_TRY(tt_specifier_parse(r->output, &r->arena, &table));
    if (table.is_archive || table.is_script) return TUTTI_OK;
    if (strcmp(r->output, "-") == 0 || strchr(r->output, ','))
        return TT_FAIL(TUTTI_ERR_USAGE, "give this output as a wspecifier, such as ark:%s",
                       r->output);
    const char *dot = strrchr(r->output, '.');
    bool is_file = dot && (strcmp(dot, ".ark") == 0 || strcmp(dot, ".scp") == 0);
    const char *stem = is_file ? tt_arena_substring(&r->arena, r->output, (size_t)(dot - r->output))
                               : tt_arena_format(&r->arena, "%s%sfeats", r->output,
                                                 *tt_base_name(r->output) ? "/" : "");
    r->output = stem ? tt_arena_format(&r->arena, "ark,scp:%s.ark,%s.scp", stem, stem) : NULL;
    return r->output ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status note_input(const char *path, void *user) {
    request *r = user;
    const char *kept = tt_arena_string(&r->arena, path);
    return kept ? tt_inputs_add(&r->inputs, kept) : TT_NO_MEMORY();
}

static tutti_status write_utterance(const tt_record *record, void *user) {
    request *r = user;
    r->n_frames += record->n_frames;
    r->dim = record->dim;
    return tutti_writer_put(r->writer,
                            &(tutti_utterance){record->key, r->n_utterances++, 0, record->n_frames,
                                               record->dim, record->floats});
}

static void print_notice(const tutti_event *event, void *user) {
    (void)user;
    fprintf(stderr, "%s%s\n", event->kind == TUTTI_EVENT_WARNING ? "warning: " : "",
            event->message);
}

/* The outputs go into place only at the end, by when every input is known. */
static tutti_status write_all(request *r) {
    tutti_kaldi_output output = {{r->output}, .allow_commands = r->extraction.allow_commands};
    TT_TRY(tutti_writer_open_kaldi(&output, &r->writer));
    tutti_status status =
        tt_extract_features(&r->extraction, &(tt_visitor){write_utterance, r, {print_notice}});
    if (status == TUTTI_OK)
        status = r->writer->check(r->writer, &(tutti_writer_load){r->dim}, &r->inputs);
    TT_TRY(tutti_writer_close(r->writer, status));
    fprintf(stderr, "Wrote %" PRIu64 " utterances, %" PRIu64 " frames of %zu values, to %s\n",
            r->n_utterances, r->n_frames, r->dim, r->output);
    return TUTTI_OK;
}

tutti_status compute_features(char **words) {
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "--help") != 0 && strcmp(*word, "-h") != 0) continue;
        print_help();
        return TUTTI_OK;
    }
    request r = {{.settings = tt_audio_defaults(), .reads = note_input}};
    tutti_status status = parse(&r, words);
    if (status == TUTTI_OK) status = choose_output(&r);
    if (status == TUTTI_OK) status = write_all(&r);
    tt_inputs_free(&r.inputs);
    tt_arena_free(&r.arena);
    return status;
}
