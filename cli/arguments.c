#include "arguments.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

const char help_text[] =
    "tutti trains speech networks, on one worker or many.\n"
    "\n"
    "usage:\n"
    "  tutti run CONFIG [key=value ...] [-n WORKERS] [--threads T] [--json]\n"
    "  tutti configFile=CONFIG [key=value ...]    the same, as CNTK spells it\n"
    "  tutti check CONFIG [key=value ...]         lists all problems of config and data\n"
    "  tutti bench [CONFIG [key=value ...]]       times a step, and predicts it on many workers\n"
    "  tutti doctor [OUTPUT_FOLDER] [-n WORKERS]  checks workers, network, folder and GPUs\n"
    "  tutti launch [-n WORKERS] SCRIPT [...]     runs a Python script or a program on each\n"
    "  tutti info MODEL [--json]                  a model's nodes and history\n"
    "  tutti dump FILE [--json]                   a feature, label or audio file\n"
    "  tutti features DATA OUTPUT [--option ...]  filterbanks or MFCCs, as a Kaldi archive\n"
    "  tutti --help | --version\n"
    "\n"
    "  key=value     overrides the config, as in 'train=[SGD=[maxEpochs=3]]'\n"
    "  -n WORKERS    starts this many workers; under mpiexec or srun, tutti joins that job\n"
    "  --threads T   for each worker; by default its share of the cores\n"
    "  --json        prints one JSON object per line on standard output\n"
    "  --allow-commands  runs the shell commands in data lists, such as 'gunzip -c ali.gz |'\n"
    "  --max-time T  saves and stops after so long, such as 90s, 30m, 4h, 2d or 3:50:00\n"
    "  --restarts N  starts the workers again if one dies, at most so many times\n"
    "  --rollback    after a divergence, goes back to the last checkpoint with half the rate\n"
    "\n"
    "check takes -n and --threads as what to predict the memory for, and:\n"
    "  --plan          prints the instructions of a training step\n"
    "\n"
    "bench takes the same, and:\n"
    "  --profile       shows the time of each op\n"
    "  --model NAME    without a config, times only this built-in model\n"
    "  --link RATE     such as 100mbit or 10gbit; on several workers it is measured instead\n"
    "  --latency TIME  of that link, such as 50us or 2ms\n"
    "\n"
    "exit status: 0 done, 1 the run failed, 2 bad usage, config or data,\n"
    "             75 stopped and saved, after SIGUSR1, SIGTERM, SIGINT or --max-time\n";

enum { LARGEST_COUNT = 4096 };

/* Only the first problem is kept. */
__attribute__((format(printf, 2, 3))) static void refuse(arguments *parsed, const char *format,
                                                         ...) {
    if (*parsed->problem) return;
    va_list values;
    va_start(values, format);
    vsnprintf(parsed->problem, sizeof parsed->problem, format, values);
    va_end(values);
}

static bool is(const char *word, const char *name) {
    return strcmp(word, name) == 0;
}

/* Takes "FLAG N", "FLAG=N" or "FLAGN" at `*at`, and leaves `*at` on the last word that it used. */
static bool take_count(arguments *parsed, char ***at, const char *flag, int least, int *count) {
    if (strncmp(**at, flag, strlen(flag)) != 0) return false;
    const char *text = **at + strlen(flag);
    if (*text == '=')
        text++;
    else if (!*text && (*at)[1])
        text = *++*at;
    else if (*text && !strchr("0123456789", *text))
        return false;
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (*end || end == text || value < least || value > LARGEST_COUNT)
        refuse(parsed, "%s needs a whole number from %d to %d, not '%s'", flag, least,
               LARGEST_COUNT, text);
    else
        *count = (int)value;
    return true;
}

/* Takes "FLAG TEXT" or "FLAG=TEXT", as take_count does. */
static bool take_text(char ***at, const char *flag, const char **text) {
    size_t length = strlen(flag);
    if (strncmp(**at, flag, length) != 0 || ((**at)[length] && (**at)[length] != '=')) return false;
    *text = (**at)[length] ? **at + length + 1 : (*at)[1] ? *++*at : "";
    return true;
}

typedef struct unit {
    const char *name;
    double size;
} unit;

static const unit rates[] = {{"kbit", 1e3}, {"mbit", 1e6}, {"gbit", 1e9}, {NULL}};
static const unit times[] = {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {NULL}};

static bool take_quantity(arguments *parsed, char ***at, const char *flag, const unit *units,
                          double *quantity) {
    const char *text = NULL;
    if (!take_text(at, flag, &text)) return false;
    char *end = NULL;
    double number = strtod(text, &end);
    const unit *found = units;
    while (found->name && strcasecmp(end, found->name) != 0)
        found++;
    *quantity = number * found->size;
    if (!(*quantity >= 1e-9 && *quantity <= 1e15))
        refuse(parsed, "%s needs a positive number of %s, %s or %s, such as 10%s, not '%s'", flag,
               units[0].name, units[1].name, units[2].name, units[1].name, text);
    return true;
}

/* A number with a unit, or seconds, or HOURS:MINUTES:SECONDS. NaN for anything else. */
static double read_duration(const char *text) {
    static const unit units[] = {{"", 1},     {"s", 1},     {"m", 60}, {"min", 60},
                                 {"h", 3600}, {"d", 86400}, {NULL}};
    char *end = NULL;
    double number = strtod(text, &end);
    for (const unit *known = units; known->name; known++)
        if (strcasecmp(end, known->name) == 0) return number * known->size;
    for (int field = 0; field < 2; field++) {
        if (*end != ':' || !isdigit((unsigned char)end[1])) return NAN;
        number = 60 * number + (double)strtol(end + 1, &end, 10);
    }
    return *end ? NAN : number;
}

static bool take_duration(arguments *parsed, char ***at, const char *flag, double *seconds) {
    const char *text = NULL;
    if (!take_text(at, flag, &text)) return false;
    *seconds = read_duration(text);
    if (!(*seconds > 0 && *seconds <= 1e9))
        refuse(parsed, "%s needs a time such as 90s, 30m, 4h, 2d or 3:50:00, not '%s'", flag, text);
    return true;
}

static void take_flag(arguments *parsed, char ***at) {
    const char *flag = **at;
    if (is(flag, "--json"))
        parsed->json = true;
    else if (is(flag, "--allow-commands"))
        parsed->allow_commands = true;
    else if (is(flag, "--rollback"))
        parsed->rollback = true;
    else if (is(flag, "--plan"))
        parsed->plan = true;
    else if (is(flag, "--profile"))
        parsed->profile = true;
    else if (is(flag, "--help") || is(flag, "-h"))
        parsed->command = COMMAND_HELP;
    else if (is(flag, "--version"))
        parsed->command = COMMAND_VERSION;
    else if (!take_count(parsed, at, "-np", 1, &parsed->workers) &&
             !take_count(parsed, at, "-n", 1, &parsed->workers) &&
             !take_count(parsed, at, "--threads", 1, &parsed->threads) &&
             !take_count(parsed, at, "--restarts", 0, &parsed->restarts) &&
             !take_duration(parsed, at, "--max-time", &parsed->max_time_s) &&
             !take_text(at, "--model", &parsed->model) &&
             !take_quantity(parsed, at, "--link", rates, &parsed->bits_per_s) &&
             !take_quantity(parsed, at, "--latency", times, &parsed->latency_s))
        refuse(parsed, "unknown option '%s'; see `tutti --help`", flag);
}

static const char *take_first_word(arguments *parsed) {
    const char *first = parsed->words[0];
    memmove(parsed->words, parsed->words + 1, --parsed->n_words * sizeof *parsed->words);
    return first;
}

static bool names_config(const char *word) {
    return strncasecmp(word, "configFile=", strlen("configFile=")) == 0;
}

/* The config is the first word that is no `key=value`. A path such as "rate=0.1/a.cntk" looks like
 * one, and is told by its place and its existence. */
static void find_config(arguments *parsed, const char *name) {
    for (size_t i = 0; i < parsed->n_words; i++) {
        const char *word = parsed->words[i];
        if (names_config(word)) return;
        if (strchr(word, '=') && (i > 0 || access(word, F_OK) != 0)) continue;
        if (asprintf(&parsed->config_word, "configFile=%s", word) < 0) {
            parsed->config_word = NULL;
            break;
        }
        parsed->words[i] = parsed->config_word;
        return;
    }
    refuse(parsed, "no config is named; use `tutti %s CONFIG`", name);
}

static void choose_bench(arguments *parsed) {
    parsed->command = COMMAND_BENCH;
    if (parsed->n_words == 0) return;
    find_config(parsed, "bench");
    if (parsed->model) refuse(parsed, "give either a config or --model, not both");
}

static void choose_check(arguments *parsed) {
    parsed->command = COMMAND_CHECK;
    find_config(parsed, "check");
}

static void choose_doctor(arguments *parsed) {
    parsed->command = COMMAND_DOCTOR;
    if (parsed->n_words > 1 || parsed->threads)
        refuse(parsed, "use `tutti doctor [OUTPUT_FOLDER] [-n WORKERS] [--json]`");
}

static void choose_tool(arguments *parsed, command tool, const char *name, const char *operand) {
    parsed->command = tool;
    if (parsed->n_words != 1 || parsed->workers || parsed->threads)
        refuse(parsed, "use `tutti %s %s [--json]`", name, operand);
}

static void choose_launch(arguments *parsed) {
    parsed->command = COMMAND_LAUNCH;
    if (!parsed->program || parsed->json || parsed->allow_commands)
        refuse(parsed, "use `tutti launch [-n WORKERS] [--threads T] SCRIPT [ARGUMENT ...]`");
    for (char **at = parsed->program; at && *at; at++)
        if (is(*at, ":")) refuse(parsed, "mpiexec cannot pass the argument ':' on to a script");
}

static void refuse_command(arguments *parsed, const char *name) {
    static const char *const planned[] = {"init", "decode", "export", "report"};
    for (size_t i = 0; i < sizeof planned / sizeof *planned; i++)
        if (is(name, planned[i])) refuse(parsed, "`tutti %s` is not in this version", name);
    if (strchr(name, '.') && access(name, F_OK) == 0)
        refuse(parsed, "unknown command '%s'; did you mean `tutti run %s`?", name, name);
    refuse(parsed,
           "unknown command '%s'; the commands are run, check, bench, doctor, launch, info, "
           "dump and features",
           name);
}

static void choose_command(arguments *parsed) {
    const char *name = strchr(parsed->words[0], '=') ? "run" : take_first_word(parsed);
    if (is(name, "run"))
        find_config(parsed, name);
    else if (is(name, "check"))
        choose_check(parsed);
    else if (is(name, "bench"))
        choose_bench(parsed);
    else if (is(name, "doctor"))
        choose_doctor(parsed);
    else if (is(name, "launch"))
        choose_launch(parsed);
    else if (is(name, "info"))
        choose_tool(parsed, COMMAND_INFO, name, "MODEL");
    else if (is(name, "dump"))
        choose_tool(parsed, COMMAND_DUMP, name, "FILE");
    else if (is(name, "help"))
        parsed->command = COMMAND_HELP;
    else
        refuse_command(parsed, name);
    if (parsed->plan && parsed->command != COMMAND_CHECK)
        refuse(parsed, "--plan belongs to `tutti check`");
    if (parsed->allow_commands && parsed->command == COMMAND_INFO)
        refuse(parsed, "`tutti info` reads no data, so --allow-commands does not belong to it");
    bool has_bench_flag =
        parsed->profile || parsed->model || parsed->bits_per_s > 0 || parsed->latency_s > 0;
    if (has_bench_flag && parsed->command != COMMAND_BENCH)
        refuse(parsed, "--profile, --model, --link and --latency belong to `tutti bench`");
    if (parsed->rollback && parsed->command != COMMAND_RUN)
        refuse(parsed, "--rollback belongs to `tutti run`");
    bool supervises = parsed->command == COMMAND_RUN || parsed->command == COMMAND_LAUNCH;
    if ((parsed->restarts || parsed->max_time_s > 0) && !supervises)
        refuse(parsed, "--restarts and --max-time belong to `tutti run` and `tutti launch`");
}

void arguments_parse(arguments *parsed, int argc, char **argv) {
    *parsed = (arguments){.words = calloc((size_t)argc + 1, sizeof *parsed->words),
                          .given = argv + (argc > 0)};
    if (!parsed->words) {
        refuse(parsed, "out of memory");
        return;
    }
    if (*parsed->given && is(*parsed->given, "features")) { /* its options are Kaldi's */
        parsed->command = COMMAND_FEATURES;
        return;
    }
    for (char **at = parsed->given; *at && !parsed->program; at++) {
        if (**at == '-' && (*at)[1])
            take_flag(parsed, &at);
        else if (parsed->n_words == 1 && is(parsed->words[0], "launch"))
            parsed->program = at;
        else if (is(*at, ":")) /* mpiexec would start another program there */
            refuse(parsed, "stray ':'; write a list without spaces, as in command=train:test");
        else
            parsed->words[parsed->n_words++] = *at;
    }
    if (parsed->command != COMMAND_RUN) return;
    if (parsed->n_words)
        choose_command(parsed);
    else
        refuse(parsed, "no command is given; see `tutti --help`");
}

void arguments_free(arguments *parsed) {
    free(parsed->words);
    free(parsed->config_word);
}
