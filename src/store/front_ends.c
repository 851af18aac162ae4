#include "store/front_ends.h"

#include <stdlib.h>
#include <string.h>

#include "data/audio/settings.h"

static const char *const cmvn_names[] = {"none", "mean", "meanVariance"};

const tt_input_front_end *tt_front_ends_find(const tt_front_ends *set, const char *input) {
    for (size_t i = 0; i < set->all.count; i++)
        if (strcmp(set->all.items[i].input, input) == 0) return &set->all.items[i];
    return NULL;
}

static tutti_status compare(const tt_input_front_end *trained, const tt_input_front_end *other) {
    if (!trained->settings || !other->settings) return TUTTI_OK;
    tt_audio_settings of_model, of_other;
    TT_TRY(tt_audio_parse(trained->settings, &of_model));
    TT_TRY(tt_audio_parse(other->settings, &of_other));
    TT_TRY(tt_audio_inherit(&of_other, &of_model));
    if (trained->cmvn != other->cmvn)
        return TT_FAIL(TUTTI_ERR_USAGE, "cmvn is %s, but the network is trained with %s",
                       cmvn_names[other->cmvn], cmvn_names[trained->cmvn]);
    if (trained->context_left == other->context_left &&
        trained->context_right == other->context_right)
        return TUTTI_OK;
    return TT_FAIL(
        TUTTI_ERR_USAGE, "the context is %zu:%zu, but the network is trained with %zu:%zu",
        other->context_left, other->context_right, trained->context_left, trained->context_right);
}

tutti_status tt_front_ends_check(const tt_front_ends *set, tt_input_front_end other) {
    const tt_input_front_end *trained = tt_front_ends_find(set, other.input);
    tutti_status status = trained ? compare(trained, &other) : TUTTI_OK;
    if (status == TUTTI_OK) return TUTTI_OK;
    return TT_FAIL(status, "stream '%s': %s", other.input, tt_error_message());
}

void tt_front_ends_doubt(const tt_front_ends *set, const char *input, tutti_cmvn_kind cmvn,
                         tt_notifier notifier) {
    const tt_input_front_end *trained = tt_front_ends_find(set, input);
    if (!trained || trained->cmvn == cmvn) return;
    tt_warn(notifier,
            "stream '%s' has cmvn = %s, but the model is trained with %s; make them equal, unless "
            "one table is normalised already",
            input, cmvn_names[cmvn], cmvn_names[trained->cmvn]);
}

static tutti_status keep(tt_front_ends *set, const char **text) {
    if (!*text) return TUTTI_OK;
    *text = tt_arena_string(&set->arena, *text);
    return *text ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_front_ends_add(tt_front_ends *set, tt_input_front_end other) {
    const tt_input_front_end *present = tt_front_ends_find(set, other.input);
    if (present && present->settings) return tt_front_ends_check(set, other);
    TT_TRY(keep(set, &other.input));
    TT_TRY(keep(set, &other.settings));
    TT_TRY(keep(set, &other.policies));
    if (!present) return TT_PUSH(&set->all, other);
    set->all.items[present - set->all.items] = other;
    return TUTTI_OK;
}

void tt_front_ends_free(tt_front_ends *set) {
    free(set->all.items);
    tt_arena_free(&set->arena);
}

bool tt_front_ends_save(const tt_front_ends *set, json_t *metadata) {
    if (set->all.count == 0) return true;
    json_t *all = json_object();
    int failures = 0;
    for (const tt_input_front_end *f = set->all.items; f < set->all.items + set->all.count; f++)
        failures += json_object_set_new(
            all, f->input,
            json_pack("{s:s, s:s*, s:[i, i], s:o*, s:s*}", "cmvn", cmvn_names[f->cmvn], "settings",
                      f->settings, "context", (int)f->context_left, (int)f->context_right,
                      "cmvn_stats", f->has_cmvn_stats ? json_true() : NULL, "policies",
                      f->policies));
    char *text = failures ? NULL : json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS);
    bool is_saved =
        text && json_object_set_new(metadata, TT_FRONT_ENDS_KEY, json_string(text)) == 0;
    free(text);
    json_decref(all);
    return is_saved;
}

/* The file's is the one that was trained with, so a difference is told from its side. */
static tutti_status load_one(tt_front_ends *set, const char *input, json_t *object) {
    const char *settings = NULL, *policies = NULL, *name = "";
    int left = 0, right = 0, has_stats = 0;
    bool is_whole =
        json_unpack(object, "{s:s, s?s, s:[i, i], s?b, s?s}", "cmvn", &name, "settings", &settings,
                    "context", &left, &right, "cmvn_stats", &has_stats, "policies", &policies) == 0;
    size_t cmvn = 0;
    while (cmvn < TT_COUNT(cmvn_names) && strcmp(cmvn_names[cmvn], name) != 0)
        cmvn++;
    if (!is_whole || left < 0 || right < 0 || cmvn == TT_COUNT(cmvn_names))
        return TT_FAIL(TUTTI_ERR_DATA, "the front end of '%s' is damaged", input);
    tt_audio_settings parsed;
    if (tt_audio_parse(settings, &parsed) != TUTTI_OK)
        return TT_FAIL(TUTTI_ERR_DATA, "%s; use a newer tutti", tt_error_message());
    tt_input_front_end trained = {input, settings, left, right, cmvn, has_stats, policies};
    const tt_input_front_end *present = tt_front_ends_find(set, input);
    bool stays = present && (present->settings || !settings);
    return stays ? compare(&trained, present) : tt_front_ends_add(set, trained);
}

tutti_status tt_front_ends_load(tt_front_ends *set, const char *text) {
    if (!*text) return TUTTI_OK;
    json_t *all = json_loads(text, 0, NULL);
    tutti_status status =
        json_is_object(all) ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "its front ends are damaged");
    for (void *at = json_object_iter(all); at && status == TUTTI_OK;
         at = json_object_iter_next(all, at))
        status = load_one(set, json_object_iter_key(at), json_object_iter_value(at));
    json_decref(all);
    return status;
}
