#include "graph/names.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "graph/op.h"

bool tt_is_within(const char *name, const char *scope) {
    size_t length = strlen(scope);
    return strncasecmp(name, scope, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

bool tt_has_made_up_name(const tt_node *node) {
    size_t length = strlen(node->op->name);
    if (strncmp(node->name, node->op->name, length) != 0) return false;
    const char *rest = node->name + length;
    return !*rest || (*rest == '_' && !rest[strspn(rest, "_0123456789")]);
}

/* Whether some node's name starts with so much of `name`, and goes on with `next`. */
static bool has_name(const tutti_graph *graph, const char *name, size_t length, char next) {
    for (tutti_node node = 0; node < tt_graph_size(graph); node++) {
        const char *other = tt_graph_node(graph, node)->name;
        if (strncasecmp(other, name, length) == 0 && other[length] == next) return true;
    }
    return false;
}

/* Whether some node lies in the scope `inner` of so much of `name`. */
static bool has_scope(const tutti_graph *graph, const char *name, size_t length,
                      const char *inner) {
    for (tutti_node node = 0; node < tt_graph_size(graph); node++) {
        const char *other = tt_graph_node(graph, node)->name;
        if (strncasecmp(other, name, length) == 0 && tt_is_within(other + length, inner))
            return true;
    }
    return false;
}

/* The library's layers have these scopes inside them. A sibling tells such a scope from a layer
 * that is just called "output". */
static size_t without_inner_scope(const tutti_graph *graph, const char *name, size_t length) {
    static const struct {
        const char *scope, *sibling;
    } inner[] = {{".forwards", ".backwards"}, {".backwards", ".forwards"}, {".query", ".key"},
                 {".key", ".query"},          {".value", ".query"},        {".output", ".query"}};
    for (size_t i = 0; i < TT_COUNT(inner); i++) {
        size_t tail = strlen(inner[i].scope);
        if (length > tail && strncmp(name + length - tail, inner[i].scope, tail) == 0 &&
            has_scope(graph, name, length - tail, inner[i].sibling))
            return length - tail;
    }
    return length;
}

static size_t layer_length(const tutti_graph *graph, const char *name) {
    const char *end =
        has_name(graph, name, strlen(name), '.') ? strchr(name, '\0') : strrchr(name, '.');
    return end ? without_inner_scope(graph, name, (size_t)(end - name)) : 0;
}

const char *tt_clash_number(const tutti_graph *graph, const char *name) {
    const char *number = strrchr(name, '_');
    bool is_one = number && number[1] && !number[1 + strspn(number + 1, "0123456789")] &&
                  has_name(graph, name, (size_t)(number - name), '\0');
    return is_one ? number : name + strlen(name);
}

tutti_status tt_layer_name(const tutti_graph *graph, const char *name, tt_arena *arena,
                           const char **layer) {
    size_t length = layer_length(graph, name);
    *layer = NULL;
    if (!length) return TUTTI_OK;
    *layer = tt_arena_format(arena, "%.*s%s", (int)length, name,
                             name[length] ? tt_clash_number(graph, name) : "");
    return *layer ? TUTTI_OK : TT_NO_MEMORY();
}

/* `scoped` is the pattern with ".*" after it. A name with brackets also matches itself. */
static bool matches(const char *pattern, const char *scoped, const char *name) {
    return tt_is_within(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0 ||
           fnmatch(scoped, name, FNM_CASEFOLD) == 0;
}

/* A name of Python's second "lstm1" belongs to "lstm1_2". */
static const char *layered_name(const tutti_graph *graph, const char *name, tt_text *room) {
    const char *number = tt_clash_number(graph, name);
    int length = *number ? (int)layer_length(graph, name) : 0;
    if (!length || !name[length]) return name;
    tt_text_clear(room);
    tt_text_format(room, "%.*s%s%.*s", length, name, number, (int)(number - name) - length,
                   name + length);
    return tt_text_string(room);
}

static tutti_status match_one(const tutti_graph *graph, const char *pattern, bool *chosen) {
    tt_text scoped = {0}, text = {0};
    bool any = false;
    tt_text_format(&scoped, "%s.*", pattern);
    for (tutti_node i = 0; i < tt_graph_size(graph); i++) {
        const tt_node *node = tt_graph_node(graph, i);
        if (!tt_is_stored(node)) continue;
        if (strcasecmp(pattern, node->name) != 0 &&
            !matches(pattern, tt_text_string(&scoped), layered_name(graph, node->name, &text)))
            continue;
        any = true;
        if (chosen) chosen[i] = true;
    }
    tutti_status status = scoped.out_of_memory || text.out_of_memory ? TT_NO_MEMORY() : TUTTI_OK;
    if (status == TUTTI_OK && !any) {
        tt_text_clear(&text);
        tt_list_stored(graph, NULL, true, &text);
        status = TT_FAIL(TUTTI_ERR_USAGE, "'%s' matches no layer or parameter; the network has %s",
                         pattern, text.length ? text.bytes : "none");
    }
    tt_text_free(&scoped);
    tt_text_free(&text);
    return status;
}

tutti_status tt_match(const tutti_graph *graph, const char *const *patterns, size_t n_patterns,
                      bool *chosen) {
    for (size_t i = 0; i < n_patterns; i++)
        TT_TRY(match_one(graph, patterns[i], chosen));
    return TUTTI_OK;
}

void tt_list_name(tt_text *list, const char *name) {
    enum { LONGEST = 700 };
    if (list->length < LONGEST)
        tt_text_format(list, "%s%s", list->length ? ", " : "", name);
    else if (strcmp(list->bytes + list->length - 3, "...") != 0)
        tt_text_format(list, ", ...");
}

/* The first stored node of a layer, if all of them are in the set; or TUTTI_NO_NODE. */
static tutti_node first_if_whole(const tutti_graph *graph, const bool *set, const char *layer) {
    tutti_node first = TUTTI_NO_NODE;
    tt_text room = {0};
    for (tutti_node i = tt_graph_size(graph) - 1; i >= 0; i--) {
        const tt_node *node = tt_graph_node(graph, i);
        if (!tt_is_stored(node) || !tt_is_within(layered_name(graph, node->name, &room), layer))
            continue;
        first = !set || set[i] ? i : TUTTI_NO_NODE;
        if (first == TUTTI_NO_NODE) break;
    }
    tt_text_free(&room);
    return first;
}

size_t tt_list_stored(const tutti_graph *graph, const bool *set, bool by_layer, tt_text *list) {
    tt_arena arena = {0};
    size_t count = 0;
    for (tutti_node i = 0; i < tt_graph_size(graph); i++) {
        const char *name = tt_graph_node(graph, i)->name, *layer = NULL;
        if (!tt_is_stored(tt_graph_node(graph, i)) || (set && !set[i])) continue;
        count++;
        if (by_layer && tt_layer_name(graph, name, &arena, &layer) != TUTTI_OK) layer = NULL;
        tutti_node first = layer ? first_if_whole(graph, set, layer) : TUTTI_NO_NODE;
        if (first == TUTTI_NO_NODE || first == i) tt_list_name(list, first == i ? layer : name);
    }
    tt_arena_free(&arena);
    return count;
}

uint64_t tt_count_parameters(const tutti_graph *graph, const bool *set) {
    uint64_t count = 0;
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (set[i] && tt_graph_node(graph, i)->op->kind == TT_OP_PARAMETER)
            count += tt_node_elements(tt_graph_node(graph, i));
    return count;
}
