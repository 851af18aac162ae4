#include "cntk/language/variables.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "cntk/language/syntax.h"

enum { MAX_DEPTH = 100, MAX_EXPANDED_MIB = 16 };

static void expand(tt_setting *setting, int depth);

/* The first '$' of the next variable, with the length of its name; or NULL. */
static const char *find_variable(const char *text, size_t *length) {
    for (const char *at = strchr(text, '$'); at; at = strchr(at + 1, '$')) {
        *length = strcspn(at + 1, "$ \t\n,/<>?;':\"[]{}\\|!@#%^&*()+=~`");
        if ((isalpha((unsigned char)at[1]) || at[1] == '_') && at[1 + *length] == '$') return at;
    }
    return NULL;
}

static void fail_undefined(tt_document *document, const char *name, const char *origin) {
    tt_suggestion suggestion = {.word = name};
    for (const tt_setting *setting = document->top.first; setting; setting = setting->next)
        tt_suggestion_offer(&suggestion, setting->key);
    const char *hint = "";
    if (suggestion.nearest && suggestion.distance <= 2 && suggestion.distance * 2 < strlen(name))
        hint = tt_document_format(document, " (did you mean $%s$?)", suggestion.nearest);
    tt_document_fail(document, TUTTI_ERR_USAGE, origin,
                     "the variable $%s$ is not defined%s; set it at the top level, or add %s=VALUE "
                     "to the command line",
                     name, hint, name);
}

static const char *value_of(tt_document *document, const char *name, const char *origin,
                            int depth) {
    tt_setting *variable = tt_block_find(&document->top, name);
    if (!variable)
        fail_undefined(document, name, origin);
    else if (variable->variables == TT_EXPANDING)
        tt_document_fail(document, TUTTI_ERR_USAGE, origin,
                         "the variable $%s$ is defined only in terms of itself; add %s=VALUE to "
                         "the command line",
                         name, name);
    else if (strchr(variable->text, '\n') ||
             (variable->earlier && tt_syntax_is_block(variable->earlier->text)))
        tt_document_fail(document, TUTTI_ERR_USAGE, origin,
                         "$%s$ cannot be a variable: its value (%s) is not on one line", name,
                         variable->origin);
    else if (depth == MAX_DEPTH)
        tt_document_fail(document, TUTTI_ERR_USAGE, origin, "variables nest more than %d deep",
                         MAX_DEPTH);
    else
        expand(variable, depth + 1);
    return variable && !tt_document_failed(document) ? variable->text : "";
}

static void substitute(const tt_setting *setting, int depth, tt_text *result) {
    tt_document *document = setting->document;
    const char *at = setting->text, *dollar = NULL;
    size_t line = setting->line, length = 0;
    while (!tt_document_failed(document) && (dollar = find_variable(at, &length))) {
        tt_text_append(result, at, (size_t)(dollar - at));
        for (; at < dollar; at++)
            line += *at == '\n';
        const char *origin = tt_document_origin(document, line);
        const char *name = tt_document_substring(document, dollar + 1, length);
        const char *value = value_of(document, name, origin, depth);
        tt_text_append(result, value, strlen(value));
        document->expanded_bytes += strlen(value);
        if (document->expanded_bytes > (size_t)MAX_EXPANDED_MIB << 20)
            tt_document_fail(document, TUTTI_ERR_USAGE, origin,
                             "variables expand to more than %d MiB", MAX_EXPANDED_MIB);
        at = dollar + length + 2;
    }
    tt_text_append(result, at, strlen(at));
}

static void expand(tt_setting *setting, int depth) {
    if (setting->variables != TT_UNEXPANDED) return;
    setting->variables = TT_EXPANDING;
    tt_text result = {0};
    substitute(setting, depth, &result);
    if (tt_document_check(setting->document, NULL, tt_text_status(&result)))
        setting->text =
            tt_document_substring(setting->document, tt_text_string(&result), result.length);
    tt_text_free(&result);
    setting->variables = TT_EXPANDED;
}

void tt_variables_expand(tt_setting *setting) {
    expand(setting, 0);
}

bool tt_variables_mention_from(const tt_document *document, size_t start, const char *name) {
    size_t length = 0;
    for (const char *at = tt_text_string(&document->text) + start;
         (at = find_variable(at, &length)); at += length + 2)
        if (length == strlen(name) && strncasecmp(at + 1, name, length) == 0) return true;
    return false;
}
