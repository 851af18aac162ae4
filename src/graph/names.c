#include "graph/names.h"

#include <string.h>
#include <strings.h>

bool tt_is_within(const char *name, const char *scope) {
    size_t length = strlen(scope);
    return strncasecmp(name, scope, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

/* The library's layers have these scopes inside them. */
static size_t without_inner_scope(const tutti_graph *graph, const char *name, size_t length) {
    static const char *const inner[] = {".forwards", ".backwards", ".query",
                                        ".key",      ".value",     ".output"};
    for (size_t i = 0; i < TT_COUNT(inner); i++) {
        size_t tail = strlen(inner[i]);
        if (length <= tail || strncmp(name + length - tail, inner[i], tail) != 0) continue;
        /* Unlike a layer that is called "output", such a scope has no node of its own name. */
        for (tutti_node node = 0; node < tt_graph_size(graph); node++) {
            const char *other = tt_graph_node(graph, node)->name;
            if (strncasecmp(other, name, length) == 0 && !other[length]) return length;
        }
        return length - tail;
    }
    return length;
}

static size_t layer_length(const tutti_graph *graph, const char *name) {
    size_t length = strlen(name);
    for (tutti_node node = 0; node < tt_graph_size(graph); node++) {
        const char *other = tt_graph_node(graph, node)->name;
        if (strncasecmp(other, name, length) == 0 && other[length] == '.') return length;
    }
    const char *dot = strrchr(name, '.');
    return dot ? without_inner_scope(graph, name, (size_t)(dot - name)) : 0;
}

/* Where two layers would be "lstm1", Python calls the second "lstm1_2", with "lstm1.W_2". */
tutti_status tt_layer_name(const tutti_graph *graph, const char *name, tt_arena *arena,
                           const char **layer) {
    size_t length = layer_length(graph, name);
    const char *number = strrchr(name + length, '_');
    *layer = NULL;
    if (!length) return TUTTI_OK;
    if (number && number[1] && !number[1 + strspn(number + 1, "0123456789")]) {
        const char *first = tt_arena_substring(arena, name, (size_t)(number - name));
        *layer = tt_arena_format(arena, "%.*s%s", (int)length, name, number);
        if (!first || !*layer) return TT_NO_MEMORY();
        if (tt_graph_find(graph, first) != TUTTI_NO_NODE) return TUTTI_OK;
    }
    *layer = tt_arena_substring(arena, name, length);
    return *layer ? TUTTI_OK : TT_NO_MEMORY();
}
