#include "arguments.h"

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
    "  tutti info MODEL [--json]                  a model's nodes and history\n"
    "  tutti dump FILE [--json]                   the contents of a feature or label file\n"
    "  tutti --help | --version\n"
    "\n"
    "  key=value     overrides the config, as in 'train=[SGD=[maxEpochs=3]]'\n"
    "  -n WORKERS    starts this many workers; under mpiexec or srun, tutti joins that job\n"
    "  --threads T   for each worker; by default its share of the cores\n"
    "  --json        prints one JSON object per line on standard output\n"
    "\n"
    "exit status: 0 done, 1 the run failed, 2 bad usage, config or data\n";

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
static bool take_count(arguments *parsed, char ***at, const char *flag, int *count) {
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
    if (*end || value < 1 || value > LARGEST_COUNT)
        refuse(parsed, "%s needs a whole number from 1 to %d, not '%s'", flag, LARGEST_COUNT, text);
    else
        *count = (int)value;
    return true;
}

static void take_flag(arguments *parsed, char ***at) {
    const char *flag = **at;
    if (is(flag, "--json"))
        parsed->json = true;
    else if (is(flag, "--help") || is(flag, "-h"))
        parsed->command = COMMAND_HELP;
    else if (is(flag, "--version"))
        parsed->command = COMMAND_VERSION;
    else if (!take_count(parsed, at, "-np", &parsed->workers) &&
             !take_count(parsed, at, "-n", &parsed->workers) &&
             !take_count(parsed, at, "--threads", &parsed->threads))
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
static void find_config(arguments *parsed) {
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
    refuse(parsed, "no config is named; use `tutti run CONFIG`");
}

static void choose_tool(arguments *parsed, command tool, const char *name, const char *operand) {
    parsed->command = tool;
    if (parsed->n_words != 1 || parsed->workers || parsed->threads)
        refuse(parsed, "use `tutti %s %s [--json]`", name, operand);
}

static void refuse_command(arguments *parsed, const char *name) {
    static const char *const planned[] = {"check",  "init",   "decode", "export",
                                          "report", "doctor", "bench"};
    for (size_t i = 0; i < sizeof planned / sizeof *planned; i++)
        if (is(name, planned[i])) refuse(parsed, "`tutti %s` is not in this version", name);
    if (strchr(name, '.') && access(name, F_OK) == 0)
        refuse(parsed, "unknown command '%s'; did you mean `tutti run %s`?", name, name);
    refuse(parsed, "unknown command '%s'; the commands are run, info and dump", name);
}

static void choose_command(arguments *parsed) {
    const char *name = strchr(parsed->words[0], '=') ? "run" : take_first_word(parsed);
    if (is(name, "run"))
        find_config(parsed);
    else if (is(name, "info"))
        choose_tool(parsed, COMMAND_INFO, name, "MODEL");
    else if (is(name, "dump"))
        choose_tool(parsed, COMMAND_DUMP, name, "FILE");
    else if (is(name, "help"))
        parsed->command = COMMAND_HELP;
    else
        refuse_command(parsed, name);
}

void arguments_parse(arguments *parsed, int argc, char **argv) {
    *parsed = (arguments){.words = calloc((size_t)argc + 1, sizeof *parsed->words)};
    if (!parsed->words) {
        refuse(parsed, "out of memory");
        return;
    }
    for (char **at = argv + (argc > 0); *at; at++) {
        if (**at == '-')
            take_flag(parsed, &at);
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
