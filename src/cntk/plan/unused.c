/* CNTK says nothing about a key that it never reads. Here each gets a warning that says why. */
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "cntk/language/syntax.h"
#include "cntk/language/variables.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

#define WARN(setting, ...)                                                                         \
    tt_document_tell((setting)->document, TUTTI_EVENT_WARNING, (setting)->origin, __VA_ARGS__)

enum { MAX_WARNINGS = 100 };

/* The scopes in which the table has that key, or those in which it has it as one to ignore. */
static unsigned scopes_of(const char *name, bool ignored) {
    unsigned scopes = 0;
    for (const tt_key *key = tt_keys; key->name; key++)
        if ((!ignored || key->use == TT_KEY_IGNORED) && strcasecmp(key->name, name) == 0)
            scopes |= key->scopes;
    return scopes;
}

bool tt_keys_include(const char *name) {
    return scopes_of(name, false) != 0;
}

static bool is_from_arguments(const tt_setting *setting) {
    while (setting->earlier)
        setting = setting->earlier;
    return setting->document->lines.items[setting->line].is_argument;
}

/* What a top-level block would be if `command` named it. Its text may be anything, so it is parsed
 * into a scratch document, whose failures and warnings go nowhere. */
static unsigned idle_command_scopes(const tt_setting *setting) {
    if (setting->read || scopes_of(setting->key, false)) return 0;
    tt_document scratch = {.name = "", .top.document = &scratch};
    for (const tt_setting *layer = setting; layer; layer = layer->earlier) {
        tt_setting copy = {.document = &scratch, .text = layer->text};
        if (tt_syntax_is_block(copy.text)) tt_syntax_parse_block(&scratch.top, &copy);
    }
    tt_setting *action = tt_block_find(&scratch.top, "action");
    unsigned scopes = action ? tt_cntk_action_scopes(action) : 0;
    if (!action && scratch.top.first && !is_from_arguments(setting)) scopes = TT_IN_TRAIN;
    tt_document_free(&scratch);
    return scopes;
}

/* An override may also misspell one of the config's own variables or commands. */
static tt_suggestion nearest_key(const tt_setting *setting) {
    tt_suggestion suggestion = {.word = setting->key};
    unsigned own = setting->owner->scopes, inherited = tt_keys_reach(own);
    for (const tt_key *key = tt_keys; key->name; key++)
        if (key->scopes & own) tt_suggestion_offer(&suggestion, key->name);
    for (const tt_key *key = tt_keys; key->name; key++)
        if (key->scopes & inherited) tt_suggestion_offer(&suggestion, key->name);
    if (setting->owner->setting) return suggestion;
    for (const tt_setting *other = setting->owner->first; other; other = other->next)
        if (other->read || other->variables == TT_EXPANDED)
            tt_suggestion_offer(&suggestion, other->key);
    return suggestion;
}

/* The argument that sets this key where it stands: train=[SGD=[maxEpochs=VALUE]]. */
static const char *override_of(const tt_setting *setting) {
    const char *text = tt_document_format(setting->document, "%s=VALUE", setting->key);
    for (const tt_block *block = setting->owner; block && block->setting; block = block->parent)
        text = tt_document_format(setting->document, "%s=[%s]", block->setting->key, text);
    return text;
}

static void warn_known(const tt_setting *setting, unsigned idle_scopes) {
    unsigned homes = scopes_of(setting->key, false);
    unsigned reach = tt_keys_reach(setting->owner->scopes);
    bool is_defeated_override = setting->hidden_by && is_from_arguments(setting);
    if (scopes_of(setting->key, true) & reach) return;
    if (!setting->owner->setting && (homes & idle_scopes) && !is_defeated_override) return;
    if (setting->hidden_by)
        WARN(setting,
             "%s has no effect, because %s sets it in an inner block; to change that one, "
             "write %s",
             setting->key, setting->hidden_by->origin, override_of(setting->hidden_by));
    else if (setting->owner->scopes & homes)
        WARN(setting, "%s has no effect with the other settings of this run", setting->key);
    else
        WARN(setting, "%s has no effect here; it belongs in %s", setting->key,
             tt_keys_scope_name(homes));
}

/* Configs keep commands and second networks that are not in use. */
static bool is_set_aside(const tt_setting *setting) {
    if (setting->owner->setting) return strcasestr(setting->key, "NetworkBuilder");
    return idle_command_scopes(setting) != 0;
}

/* Three fifths of the longer word must agree; any two words are within some distance. */
static bool is_plausible(tt_suggestion suggestion) {
    return suggestion.nearest && 5 * suggestion.distance <= 2 * tt_max(strlen(suggestion.word),
                                                                       strlen(suggestion.nearest));
}

/* The block's first key that was cut short, or else the nearest if that is plausible, or NULL. */
static const char *likely_key(const tt_setting *setting, tt_suggestion suggestion) {
    enum { SHORTEST_STEM = 5 };
    size_t length = strlen(setting->key);
    for (const tt_key *key = tt_keys; key->name && length >= SHORTEST_STEM; key++)
        if (key->scopes & setting->owner->scopes &&
            strncasecmp(key->name, setting->key, length) == 0)
            return key->name;
    return is_plausible(suggestion) ? suggestion.nearest : NULL;
}

static void warn_unknown(const tt_setting *setting) {
    const char *key = setting->key;
    tt_suggestion suggestion = nearest_key(setting);
    bool is_close =
        suggestion.nearest && suggestion.distance <= 3 && suggestion.distance * 3 <= strlen(key);
    const char *likely = likely_key(setting, suggestion);
    bool is_like_block = is_close && scopes_of(suggestion.nearest, false);
    bool is_fragment = setting->cut_from && strcmp(setting->text, "true") == 0;
    if (is_set_aside(setting) && (!is_like_block || strcasestr(setting->text, "action"))) return;
    if (strncmp(key, "//", 2) == 0)
        WARN(setting, "'//' starts no comment outside BrainScript; use '#'");
    else if (is_close && !is_fragment)
        WARN(setting, "unknown key '%.80s'; did you mean '%s'?", key, suggestion.nearest);
    else if (is_fragment)
        WARN(setting,
             "unknown key '%.80s'; if it is part of the value of %.80s, put that whole "
             "value in quotes",
             key, setting->cut_from->key);
    else if (tt_variables_mention(setting->document, key))
        WARN(setting, "%s has no effect: only a top-level key defines $%s$", key, key);
    else if (!likely)
        WARN(setting, "'%.80s' is neither a known key nor used as a variable", key);
    else
        WARN(setting,
             "'%.80s' is neither a known key nor used as a variable; the nearest known "
             "key is '%s'",
             key, likely);
}

static void check_block(const tt_block *block, unsigned idle_scopes) {
    tt_document *document = block->document;
    for (const tt_setting *setting = block->first; setting; setting = setting->next) {
        if (setting->read || (!block->setting && tt_variables_mention(document, setting->key)))
            continue;
        if (document->notices.count >= MAX_WARNINGS) {
            tt_document_tell(document, TUTTI_EVENT_WARNING, document->name,
                             "further unused keys are not listed");
            return;
        }
        if (scopes_of(setting->key, false))
            warn_known(setting, idle_scopes);
        else
            warn_unknown(setting);
    }
}

void tt_keys_warn_unused(tt_document *document) {
    if (tt_document_failed(document)) return;
    unsigned idle_scopes = 0;
    for (const tt_setting *setting = document->top.first; setting; setting = setting->next)
        idle_scopes |= idle_command_scopes(setting);
    for (const tt_block *block = &document->top; block; block = block->next)
        check_block(block, tt_keys_reach(idle_scopes));
}
