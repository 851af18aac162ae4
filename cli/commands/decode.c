#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "exit.h"
#include "quote.h"
#include "tutti/decode.h"
#include "workers/worker.h"

static struct {
    tutti_decode_options options;
    int beam, max_tokens, channel;
    bool allow_upsample, allow_truncated;
} asked = {.channel = -1};

static tutti_status end_line(void) {
    if (puts("") >= 0 && fflush(stdout) == 0) return TUTTI_OK;
    char message[128];
    snprintf(message, sizeof message, "cannot write to standard output: %s", strerror(errno));
    return tutti_fail(TUTTI_ERR_SYSTEM, message);
}

/* A blank would end the key, and a path may hold one. */
static tutti_status print_text(const tutti_transcript *transcript, void *user) {
    (void)user;
    for (const char *at = transcript->key; *at; at++)
        putchar(*at == ' ' || *at == '\t' ? '_' : *at);
    if (*transcript->text) printf(" %s", transcript->text);
    return end_line();
}

static void print_member(const char *before, const char *name, const char *text) {
    if (!text) return;
    printf("%s\"%s\": ", before, name);
    print_quoted(text);
}

static tutti_status print_json(const tutti_transcript *transcript, void *user) {
    (void)user;
    double score = transcript->log_probability;
    print_member("{", "key", transcript->key);
    print_member(", ", "text", transcript->text);
    if (isfinite(score))
        printf(", \"probability\": %.7g, \"log_probability\": %.7g", exp(score), score);
    print_member(", ", "reference", transcript->reference);
    print_member(", ", "error", transcript->failure);
    putchar('}');
    return end_line();
}

/* The start of a line as Kaldi's compute-wer prints it. */
static void show_rate(const char *name, uint64_t count, uint64_t total) {
    double rate = count ? 100.0 * (double)count / (double)total : 0;
    fprintf(stderr, "%%%s %.2f [ %" PRIu64 " / %" PRIu64, name, rate, count, total);
}

static void show_errors(const char *name, tutti_error_counts c) {
    show_rate(name, c.insertions + c.deletions + c.substitutions, c.length);
    fprintf(stderr, ", %" PRIu64 " ins, %" PRIu64 " del, %" PRIu64 " sub ]\n", c.insertions,
            c.deletions, c.substitutions);
}

static void show_summary(const tutti_decode_summary *s) {
    if (s->n_scored && s->is_classifier) {
        show_rate("Accuracy", s->n_scored - s->n_wrong, s->n_scored);
    } else if (s->n_scored) {
        show_errors("WER", s->words);
        show_errors("CER", s->characters);
        show_rate("SER", s->n_wrong, s->n_scored);
    }
    fprintf(stderr, "%sDecoded %" PRIu64 " of %" PRIu64 " utterances", s->n_scored ? " ]\n" : "",
            s->n_utterances - s->n_failed, s->n_utterances);
    if (s->n_scored && s->n_scored < s->n_utterances)
        fprintf(stderr, "; only %" PRIu64 " have references", s->n_scored);
    fputs(".\n", stderr);
}

static tutti_status check_complete(const tutti_decode_summary *s) {
    if (s->n_failed == 0 && s->n_bad_lines == 0) return TUTTI_OK;
    char message[256], lines[64] = "";
    if (s->n_bad_lines)
        snprintf(lines, sizeof lines, ", and %" PRIu64 " %s not be read", s->n_bad_lines,
                 s->n_bad_lines == 1 ? "line of the data could" : "lines of the data could");
    snprintf(message, sizeof message, "%" PRIu64 " of %" PRIu64 " utterances failed%s%s",
             s->n_failed, s->n_utterances, lines,
             s->n_scored && s->n_failed ? "; their references count as errors" : "");
    return tutti_fail(TUTTI_ERR_DATA, message);
}

/* NULL if none is asked for. */
static const char *audio_policies(void) {
    static char text[96];
    char channel[32] = "";
    if (asked.channel >= 0) snprintf(channel, sizeof channel, "--channel=%d\n", asked.channel);
    snprintf(text, sizeof text, "%s%s%s", channel, asked.allow_upsample ? "--allow-upsample\n" : "",
             asked.allow_truncated ? "--allow-truncated\n" : "");
    return *text ? text : NULL;
}

static tutti_status decode(const arguments *parsed, tutti_job *job, void *user) {
    (void)user;
    const tutti_job_info *info = tutti_job_describe(job);
    tutti_decode_options options = asked.options;
    options.data = parsed->words + 1;
    options.n_data = parsed->n_words - 1;
    options.beam = (size_t)asked.beam;
    options.max_tokens = (size_t)asked.max_tokens;
    options.front_end = audio_policies();
    options.allow_commands = parsed->allow_commands;
    if (info->rank == 0) options.handler = parsed->json ? print_json : print_text;

    tutti_model *model = NULL;
    tutti_decode_summary summary;
    tutti_model_options loading = {.threads = parsed->threads ? parsed->threads : info->threads};
    tutti_status status = tutti_job_listen(job, show_notice, NULL);
    if (status == TUTTI_OK) status = tutti_model_load(parsed->words[0], &loading, &model);
    if (status == TUTTI_OK) status = tutti_decode(model, job, &options, &summary);
    tutti_model_destroy(model);
    if (status != TUTTI_OK) return status;
    if (info->rank == 0) show_summary(&summary);
    return check_complete(&summary);
}

static int run_decode(const arguments *parsed) {
    return work_in_job(parsed, &(job_plan){.work = decode});
}

const command decode_command = {
    .name = "decode",
    .operands = "MODEL DATA...",
    .summary = "transcribes or classifies audio, and counts the errors",
    .details = "Prints a line of key and text for each utterance, with a model of CTC, a "
               "sequence-to-sequence model or a classifier. DATA is audio files, folders, wav.scp, "
               "Kaldi directories, manifests, tables of features or HTK scripts.\n"
               "With references, error rates follow on standard error. An utterance that cannot "
               "be decoded is named, counts as deletions, and makes the exit status 2.",
    .page = "decoding.md",
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .common = TAKES_WORKERS | TAKES_THREADS | TAKES_JSON | TAKES_COMMANDS,
    .options =
        (const option[]){
            {"--references", "FILE", &a_path, &asked.options.references,
             "Kaldi's text, a manifest, an MLF or none; by default the data's own"},
            {"--beam", "N", &a_count, &asked.beam,
             "hypotheses kept; for CTC 1 (greedy), or 16 with --words; else 8"},
            {"--words", "FILE", &a_path, &asked.options.words,
             "allows only these words, one on each line"},
            {"--max-tokens", "N", &a_count, &asked.max_tokens,
             "of a sequence-to-sequence model; by default 10 and half the frames"},
            {"--tokens", "FILE", &a_path, &asked.options.tokens,
             "names the classes of a model that has no list"},
            {"--channel", "N", &a_count_or_zero, &asked.channel,
             "of audio that has several, from 0"},
            {"--allow-upsample", .value = &asked.allow_upsample,
             .help = "takes audio of a lower rate than the model's"},
            {"--allow-truncated", .value = &asked.allow_truncated,
             .help = "takes audio that is shorter than its header says"},
            {"--cmvn-stats", "TABLE", &a_path, &asked.options.cmvn_stats,
             "statistics for a model that is trained with CMVN"},
            {"--utt2spk", "FILE", &a_path, &asked.options.speakers, "if those are speakers'"},
            {NULL}},
    .examples =
        (const example[]){{"tutti decode out/model hello.wav", "prints what is said"},
                          {"tutti decode out/model data/test -n 4 > test.txt",
                           "transcribes a Kaldi directory on 4 workers, and shows the error rates"},
                          {NULL}},
    .run = run_decode,
};
