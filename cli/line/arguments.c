#include "line/arguments.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "line/options.h"
#include "tools.h"

/* Only the first problem is kept. */
__attribute__((format(printf, 2, 3))) static void refuse(command_line *line, const char *format,
                                                         ...) {
    if (*line->problem) return;
    va_list values;
    va_start(values, format);
    vsnprintf(line->problem, sizeof line->problem, format, values);
    va_end(values);
}

static bool is(const char *word, const char *name) {
    return strcmp(word, name) == 0;
}

static bool is_option(const char *word) {
    return word[0] == '-' && word[1];
}

/* What follows the option's name in `word`, or NULL if that is another option. A number may follow
 * a short one at once, and mpiexec's -np stands for -n. */
static const char *after_name(const char *word, const char *name) {
    size_t length = strlen(name);
    if (strncmp(word, name, length) != 0) return NULL;
    const char *rest = word + length + (is(name, "-n") && word[length] == 'p');
    return !*rest || *rest == '=' || (length == 2 && isdigit((unsigned char)*rest)) ? rest : NULL;
}

static const option *find_option(const option_list *list, const char *word) {
    for (size_t i = 0; i < list->count; i++)
        if (after_name(word, list->all[i].name)) return &list->all[i];
    return NULL;
}

/* The first command that has this option, or NULL. */
static const command *find_owner(const char *word, option *found) {
    for (const command *const *each = commands; *each; each++) {
        option_list list = options_of(*each, NULL);
        const option *match = find_option(&list, word);
        if (!match) continue;
        *found = *match;
        return *each;
    }
    return NULL;
}

static void refuse_option(command_line *line, const option_list *list, const char *word) {
    const char *name = line->command->name;
    option foreign;
    const command *owner = find_owner(word, &foreign);
    tt_suggestion near = {.word = word};
    for (size_t i = 0; i < list->count; i++)
        tt_suggestion_offer(&near, list->all[i].name);
    if (owner)
        refuse(line, "%s is an option of `tutti %s`, but not of `tutti %s`; see `tutti %s --help`",
               foreign.name, owner->name, name, name);
    else if (near.nearest && near.distance <= 2)
        refuse(line, "unknown option '%s'; did you mean %s?", word, near.nearest);
    else
        refuse(line, "unknown option '%s'; see `tutti %s --help`", word, name);
}

/* Leaves `*at` on the last word that it used. */
static void take_option(command_line *line, const option *taken, char ***at) {
    const char *text = after_name(**at, taken->name);
    if (!taken->value_name) {
        if (*text) refuse(line, "%s takes no value", taken->name);
        *(bool *)taken->value = true;
        return;
    }
    if (*text == '=')
        text++;
    else if (!*text && (*at)[1])
        text = *++*at;
    if (!taken->type->read(text, taken->value))
        refuse(line, "%s needs %s, not '%s'", taken->name, taken->type->wanted, text);
}

static bool take_request(command_line *line, const char *word) {
    bool is_help = is(word, "--help") || is(word, "-h"), is_version = is(word, "--version");
    line->wants_help |= is_help;
    line->wants_version |= is_version;
    return is_help || is_version;
}

static void take_operand(command_line *line, const char *word) {
    line->parsed.words[line->parsed.n_words++] = word;
    if (!is(word, ":") || !(line->command->common & TAKES_WORKERS)) return;
    /* mpiexec would start another program there. */
    if (line->command->kind == PROGRAM_OPERANDS)
        refuse(line, "mpiexec cannot pass the argument ':' on to a script");
    refuse(line, "stray ':'; write a list without spaces, as in command=train:test");
}

/* All words but `name`, the command's own. */
static void take_words(command_line *line, const char *name) {
    option_list list = options_of(line->command, &line->parsed);
    operand_kind kind = line->command->kind;
    bool options_ended = false, is_given[MOST_OPTIONS] = {0};
    for (char **at = line->parsed.given; *at; at++) {
        const option *known = find_option(&list, *at);
        if (*at == name) continue;
        if (options_ended || !is_option(*at)) {
            take_operand(line, *at);
            options_ended |= kind == PROGRAM_OPERANDS;
        } else if (is(*at, "--")) {
            options_ended = true;
        } else if (known) {
            if (known->type == &a_path && is_given[known - list.all])
                refuse(line, "%s takes one path, but is given twice", known->name);
            is_given[known - list.all] = true;
            take_option(line, known, &at);
        } else if (!take_request(line, *at)) {
            if (kind != OPTION_OPERANDS) refuse_option(line, &list, *at);
            take_operand(line, *at);
        }
    }
}

/* The config is the first word that is no `key=value`. A path such as "rate=0.1/a.cntk" looks like
 * one, and is told by its place and its existence. */
static void find_config(command_line *line) {
    arguments *parsed = &line->parsed;
    for (size_t i = 0; i < parsed->n_words; i++) {
        const char *word = parsed->words[i];
        if (strncasecmp(word, "configFile=", strlen("configFile=")) == 0) return;
        if (strchr(word, '=') && (i > 0 || access(word, F_OK) != 0)) continue;
        if (asprintf(&line->config_word, "configFile=%s", word) < 0) {
            line->config_word = NULL;
            break;
        }
        parsed->words[i] = line->config_word;
        return;
    }
    refuse(line, "no config is named; use `tutti %s CONFIG`", line->command->name);
}

static void check_operands(command_line *line) {
    const command *chosen = line->command;
    size_t count = line->parsed.n_words;
    if (chosen->kind == CONFIG_OPERANDS && count + chosen->least_operands > 0) find_config(line);
    if (count < chosen->least_operands || count > chosen->most_operands)
        refuse(line, "use `tutti %s %s`; see `tutti %s --help`", chosen->name, chosen->operands,
               chosen->name);
}

/* Options may come before it. */
static const char *find_first_operand(command_line *line) {
    for (char **at = line->parsed.given; *at; at++) {
        option found;
        if (!is_option(*at)) return *at;
        if (take_request(line, *at) || !find_owner(*at, &found)) continue;
        if (found.value_name && !*after_name(*at, found.name) && at[1]) at++;
    }
    return NULL;
}

static void refuse_command(command_line *line, const char *name) {
    tt_suggestion near = {.word = name};
    for (const command *const *each = commands; *each; each++)
        tt_suggestion_offer(&near, (*each)->name);
    if (strchr(name, '.') && access(name, F_OK) == 0)
        refuse(line, "unknown command '%s'; did you mean `tutti run %s`?", name, name);
    else if (is(name, "train") || near.distance <= 2)
        refuse(line, "unknown command '%s'; did you mean `tutti %s`?", name,
               is(name, "train") ? "run" : near.nearest);
    else
        refuse(line, "unknown command '%s'; `tutti --help` lists the commands", name);
}

void command_line_parse(command_line *line, int argc, char **argv) {
    *line = (command_line){
        .parsed = {.words = calloc((size_t)argc + 1, sizeof(char *)), .given = argv + (argc > 0)}};
    const char *first = find_first_operand(line);
    bool is_cntks_spelling = first && strchr(first, '=');
    if (first) line->command = find_command(is_cntks_spelling ? "run" : first);
    if (!line->parsed.words)
        refuse(line, "out of memory");
    else if (line->command)
        take_words(line, is_cntks_spelling ? NULL : first);
    else if (first)
        refuse_command(line, first);
    if (*line->problem || line->wants_help || line->wants_version) return;
    if (line->command)
        check_operands(line);
    else
        refuse(line, "no command is given; see `tutti --help`");
}

void command_line_free(command_line *line) {
    free(line->parsed.words);
    free(line->config_word);
}
