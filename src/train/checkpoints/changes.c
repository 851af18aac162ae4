/* Comparing the settings of settings.h. */
#include <string.h>

#include "base/array.h"
#include "train/checkpoints/settings.h"

/* These decide which samples come when, and so what a position in the data means; or what the
 * network's inputs are. */
static const char *const fixed_keys[] = {
    "the training data",   "seed",         "randomizationSeed", "randomize",     "chunkSizeInBytes",
    "randomizationWindow", "frameMode",    "truncated",         "miniBatchMode", "sampler",
    "samplerLabels",       "labelWeights", "the front end",     "cmvn",          "contextWindow"};

json_t *tt_settings_fixed(json_t *settings) {
    json_t *fixed = json_object();
    for (size_t i = 0; fixed && i < TT_COUNT(fixed_keys); i++) {
        json_t *value = json_object_get(settings, fixed_keys[i]);
        if (!value || json_object_set(fixed, fixed_keys[i], value) == 0) continue;
        json_decref(fixed);
        return NULL;
    }
    return fixed;
}

typedef struct changes {
    json_t *old, *present;
    tt_text safe, refused;
} changes;

static const char *setting_in(json_t *settings, const char *key) {
    const char *text = json_string_value(json_object_get(settings, key));
    return text ? text : "not set";
}

static size_t option_length(const char *at) {
    return strncmp(at, "--", 2) == 0 ? strcspn(at, " ") : 0;
}

static const char *next_option(const char *at) {
    at += option_length(at);
    return at + strspn(at, " ");
}

/* Both lists are in one order, so each option is compared with the one in its place. */
void tt_setting_word(tt_text *text, json_t *settings, json_t *others, const char *key) {
    const char *value = setting_in(settings, key), *other = setting_in(others, key);
    size_t start = text->length;
    for (const char *at = value; option_length(at) && option_length(other);
         at = next_option(at), other = next_option(other)) {
        size_t length = option_length(at);
        if (strncmp(at, other, strcspn(at, "=")) != 0) break;
        if (length != option_length(other) || memcmp(at, other, length) != 0)
            tt_text_format(text, "%s%.*s", text->length > start ? " " : "", (int)length, at);
    }
    if (text->length == start) tt_text_format(text, "%s", value);
}

bool tt_setting_differs(json_t *settings, json_t *others, const char *key) {
    return strcmp(setting_in(settings, key), setting_in(others, key)) != 0;
}

static void compare_key(changes *c, const char *key) {
    if (!tt_setting_differs(c->old, c->present, key)) return;
    tt_text *list = &c->safe;
    for (size_t i = 0; i < TT_COUNT(fixed_keys); i++)
        if (strcmp(key, fixed_keys[i]) == 0) list = &c->refused;
    tt_text_format(list, "%s%s was ", list->length ? "; " : "", key);
    tt_setting_word(list, c->old, c->present, key);
    tt_text_format(list, ", and is now ");
    tt_setting_word(list, c->present, c->old, key);
}

tutti_status tt_settings_compare(const char *saved, json_t *present, const char *path,
                                 tt_notifier notifier) {
    changes c = {json_loads(saved, 0, NULL), present};
    if (!c.old) return TUTTI_OK;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(c.old, key, value) compare_key(&c, key);
    json_object_foreach(present, key, value) {
        if (!json_object_get(c.old, key)) compare_key(&c, key);
    }
    tutti_status status = TUTTI_OK;
    if (c.refused.length)
        status =
            TT_FAIL(TUTTI_ERR_USAGE, "%s was saved under settings that a run cannot change: %s",
                    path, c.refused.bytes);
    else if (c.safe.length)
        tt_note(notifier, "Settings have changed since %s, and the new ones apply: %s.", path,
                c.safe.bytes);
    json_decref(c.old);
    tt_text_free(&c.safe);
    tt_text_free(&c.refused);
    return status;
}
