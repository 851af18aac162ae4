#include "extract.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/audio/extract.h"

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

static bool parse_count(const char *text, uint64_t *count) {
    char *end = NULL;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end;
}

static tutti_status take_word(tt_extraction *e, char *word) {
    const char *n_errors = value_of(word, "--max-errors");
    if (strcmp(word, "--allow-commands") == 0)
        e->allow_commands = true;
    else if (n_errors && !parse_count(n_errors, &e->max_errors))
        return TT_FAIL(TUTTI_ERR_USAGE, "--max-errors needs a whole number, not '%s'", n_errors);
    else if (strcmp(word, "--config") == 0 || strcmp(word, "--max-errors") == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "give its value as %s=VALUE", word);
    else if (word[0] == '-' && word[1])
        return n_errors || value_of(word, "--config") ? TUTTI_OK
                                                      : tt_audio_set_option(&e->settings, word);
    else if (e->output)
        return TT_FAIL(TUTTI_ERR_USAGE, "stray '%s'; write an option as --name=value", word);
    else
        *(e->list ? &e->output : &e->list) = word;
    return TUTTI_OK;
}

/* As in Kaldi, conf files come first wherever they are named. */
static tutti_status parse(tt_extraction *e, char **words) {
    for (char **word = words; *word; word++) {
        const char *conf = value_of(*word, "--config");
        if (conf) TT_TRY(tt_audio_read_conf(&e->settings, conf));
    }
    for (char **word = words; *word; word++)
        TT_TRY(take_word(e, *word));
    if (e->output && *e->output) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "use `tutti features DATA OUTPUT`; see `tutti features --help`");
}

static void print_notice(const tutti_event *event, void *user) {
    (void)user;
    fprintf(stderr, "%s%s\n", event->kind == TUTTI_EVENT_WARNING ? "warning: " : "",
            event->message);
}

tutti_status compute_features(char **words) {
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "--help") != 0 && strcmp(*word, "-h") != 0) continue;
        print_help();
        return TUTTI_OK;
    }
    tt_extraction extraction = {.settings = tt_audio_defaults()};
    TT_TRY(parse(&extraction, words));
    return tt_write_features(&extraction, (tt_notifier){print_notice});
}
