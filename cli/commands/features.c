#include <stdio.h>

#include "command.h"
#include "exit.h"
#include "tools.h"

static const char *conf;
static uint64_t max_errors;

static void print_kaldis_options(void) {
    puts("\nKaldi's options, with their defaults; for MFCCs also --num-ceps=13 and\n"
         "--cepstral-lifter=22:\n"
         "--channel=N\n--allow-downsample\n--allow-upsample\n--allow-truncated");
    tt_audio_settings defaults = tt_audio_defaults();
    tt_text options = {0};
    tt_audio_format_features(&defaults, &options);
    fputs(tt_text_string(&options), stdout);
    tt_text_free(&options);
}

/* The words are those of argv, and so may be changed. */
static tutti_status take_word(tt_extraction *e, const char *word) {
    if (word[0] == '-' && word[1]) return tt_audio_set_option(&e->settings, (char *)word);
    if (e->output)
        return TT_FAIL(TUTTI_ERR_USAGE, "stray '%s'; write an option as --name=value", word);
    *(e->list ? &e->output : &e->list) = word;
    return TUTTI_OK;
}

/* As in Kaldi, the conf file comes first wherever it is named. */
static tutti_status parse(tt_extraction *e, const char **words) {
    if (conf) TT_TRY(tt_audio_read_conf(&e->settings, conf));
    for (const char **word = words; *word; word++)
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

static int compute_features(const arguments *parsed) {
    tt_extraction extraction = {.settings = tt_audio_defaults(),
                                .max_errors = max_errors,
                                .allow_commands = parsed->allow_commands};
    tutti_status status = parse(&extraction, parsed->words);
    if (status == TUTTI_OK) status = tt_write_features(&extraction, (tt_notifier){print_notice});
    return finish_tool(status);
}

const command features_command = {
    .name = "features",
    .operands = "DATA OUTPUT",
    .summary = "computes filterbanks or MFCCs, as a Kaldi archive",
    .details =
        "DATA is a Kaldi data directory, a wav.scp, a manifest, a list of paths, a folder or "
        "an audio file. OUTPUT is NAME.ark, which also gives NAME.scp; a folder, for "
        "feats.ark and feats.scp; or a wspecifier, such as ark,t:-.\n"
        "Kaldi's feature options work as --name=value. Training needs none of this, since "
        "it reads audio itself.",
    .page = "audio.md",
    .kind = OPTION_OPERANDS,
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .common = TAKES_COMMANDS,
    .options = (const option[]){{"--config", "FILE", &a_path, &conf,
                                 "a Kaldi conf file; other options override it"},
                                {"--max-errors", "N", &a_large_count, &max_errors,
                                 "skips so many unreadable utterances"},
                                {NULL}},
    .examples = (const example[]){{"tutti features data/train train.ark --num-mel-bins=40",
                                   "writes train.ark and train.scp"},
                                  {"tutti features a.wav ark,t:- --feature-type=mfcc",
                                   "prints one recording's MFCCs"},
                                  {NULL}},
    .print_more_help = print_kaldis_options,
    .run = compute_features,
};
