/* In a file, an input has {"names": [...], "unit": "words", "end": CLASS}. A name that is not UTF-8
 * cannot be a JSON string, and is a list of its bytes. */
#include "store/token_lists.h"

#include <stdlib.h>
#include <string.h>

static const char *const unit_names[] = {"words", "characters"};

static tt_input_tokens *find(const tt_token_lists *set, const char *input) {
    for (size_t i = 0; i < set->all.count; i++)
        if (strcmp(set->all.items[i].input, input) == 0) return &set->all.items[i];
    return NULL;
}

const tutti_tokens *tt_token_lists_find(const tt_token_lists *set, const char *input) {
    const tt_input_tokens *found = find(set, input);
    return found ? &found->tokens : NULL;
}

static const char *end_of(tutti_tokens tokens) {
    return tokens.end_token ? tokens.end_token : "";
}

static tutti_status compare(const char *input, tutti_tokens trained, tutti_tokens other) {
    for (size_t i = 0; i < tt_min(trained.n_names, other.n_names); i++)
        if (strcmp(trained.names[i], other.names[i]) != 0)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "stream '%s': class %zu is '%s', but the network is trained with '%s'; "
                           "use the list (labelMappingFile) of its training",
                           input, i, other.names[i], trained.names[i]);
    if (trained.unit != other.unit)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "stream '%s': tokenUnit is %s, but the network is trained with %s", input,
                       unit_names[other.unit], unit_names[trained.unit]);
    if (strcmp(end_of(trained), end_of(other)) == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "stream '%s': endToken is \"%s\", but the network is trained with \"%s\"", input,
                   end_of(other), end_of(trained));
}

tutti_status tt_token_lists_check(const tt_token_lists *set, const char *input,
                                  tutti_tokens other) {
    const tutti_tokens *trained = tt_token_lists_find(set, input);
    return trained ? compare(input, *trained, other) : TUTTI_OK;
}

static tutti_status copy_tokens(tt_arena *arena, tutti_tokens from, tutti_tokens *copy) {
    const char **names = TT_ARENA_NEW(arena, const char *, from.n_names);
    if (!names) return TT_NO_MEMORY();
    *copy = (tutti_tokens){names, from.n_names, from.unit};
    for (size_t i = 0; i < from.n_names; i++) {
        names[i] = tt_arena_string(arena, from.names[i]);
        if (!names[i]) return TT_NO_MEMORY();
        if (from.end_token && strcmp(from.end_token, names[i]) == 0) copy->end_token = names[i];
    }
    return TUTTI_OK;
}

tutti_status tt_token_lists_add(tt_token_lists *set, const char *input, tutti_tokens other) {
    TT_TRY(tt_token_lists_check(set, input, other));
    tt_input_tokens *present = find(set, input);
    if (present && present->tokens.n_names >= other.n_names) return TUTTI_OK;
    tt_input_tokens added = {tt_arena_string(&set->arena, input)};
    TT_TRY(added.input ? copy_tokens(&set->arena, other, &added.tokens) : TT_NO_MEMORY());
    if (!present) return TT_PUSH(&set->all, added);
    *present = added;
    return TUTTI_OK;
}

void tt_token_lists_free(tt_token_lists *set) {
    free(set->all.items);
    tt_arena_free(&set->arena);
}

static json_t *name_to_json(const char *name) {
    json_t *value = json_string(name);
    if (value) return value;
    value = json_array();
    for (; *name; name++) {
        if (json_array_append_new(value, json_integer((unsigned char)*name)) == 0) continue;
        json_decref(value);
        return NULL;
    }
    return value;
}

static json_t *tokens_to_json(tutti_tokens tokens) {
    json_t *names = json_array();
    json_t *object = json_pack("{s:o, s:s}", "names", names, "unit", unit_names[tokens.unit]);
    int failures = !object;
    for (size_t i = 0; i < tokens.n_names && !failures; i++) {
        failures += json_array_append_new(names, name_to_json(tokens.names[i]));
        if (tokens.names[i] == tokens.end_token)
            failures += json_object_set_new(object, "end", json_integer((json_int_t)i));
    }
    if (!failures) return object;
    json_decref(object);
    return NULL;
}

bool tt_token_lists_save(const tt_token_lists *set, json_t *metadata) {
    if (set->all.count == 0) return true;
    json_t *all = json_object();
    int failures = 0;
    for (const tt_input_tokens *t = set->all.items; t < set->all.items + set->all.count; t++)
        failures += json_object_set_new(all, t->input, tokens_to_json(t->tokens));
    char *text = failures ? NULL : json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS);
    bool is_saved =
        text && json_object_set_new(metadata, TT_TOKEN_LISTS_KEY, json_string(text)) == 0;
    free(text);
    json_decref(all);
    return is_saved;
}

/* Empty if it is damaged, and NULL if memory runs out. */
static const char *name_from_json(const json_t *value, tt_arena *scratch) {
    if (json_is_string(value)) return json_string_value(value);
    char *name = TT_ARENA_NEW(scratch, char, json_array_size(value) + 1);
    for (size_t i = 0; name && i < json_array_size(value); i++)
        name[i] = (char)json_integer_value(json_array_get(value, i));
    return name;
}

static tutti_status tokens_from_json(json_t *object, tt_arena *scratch, tutti_tokens *tokens) {
    json_t *list = NULL;
    const char *unit = "";
    json_int_t end = -1;
    bool is_whole =
        json_unpack(object, "{s:o, s:s, s?I}", "names", &list, "unit", &unit, "end", &end) == 0;
    size_t n = json_array_size(list);
    const char **names = TT_ARENA_NEW(scratch, const char *, n + 1);
    if (!names) return TT_NO_MEMORY();
    for (size_t i = 0; i < n; i++) {
        names[i] = name_from_json(json_array_get(list, i), scratch);
        if (!names[i]) return TT_NO_MEMORY();
        is_whole = is_whole && *names[i];
    }
    *tokens = (tutti_tokens){names, n, strcmp(unit, unit_names[TUTTI_TOKEN_CHARACTERS]) == 0};
    if (!is_whole || n == 0 || end >= (json_int_t)n || strcmp(unit, unit_names[tokens->unit]) != 0)
        return TT_FAIL(TUTTI_ERR_DATA, "its tokens are damaged, or need a newer tutti");
    if (end >= 0) tokens->end_token = names[end];
    return TUTTI_OK;
}

/* The file's are the ones that were trained with, so a difference is told from their side. */
static tutti_status load_one(tt_token_lists *set, const char *input, json_t *object,
                             tt_arena *scratch) {
    tutti_tokens trained = {0};
    TT_TRY(tokens_from_json(object, scratch, &trained));
    const tutti_tokens *present = tt_token_lists_find(set, input);
    if (present) TT_TRY(compare(input, trained, *present));
    return tt_token_lists_add(set, input, trained);
}

tutti_status tt_token_lists_load(tt_token_lists *set, const char *text) {
    if (!*text) return TUTTI_OK;
    json_t *all = json_loads(text, 0, NULL);
    tt_arena scratch = {0};
    tutti_status status =
        json_is_object(all) ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "its tokens are damaged");
    for (void *at = json_object_iter(all); at && status == TUTTI_OK;
         at = json_object_iter_next(all, at))
        status = load_one(set, json_object_iter_key(at), json_object_iter_value(at), &scratch);
    tt_arena_free(&scratch);
    json_decref(all);
    return status;
}
