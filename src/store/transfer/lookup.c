#include "store/transfer/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "graph/names.h"
#include "graph/op.h"

static bool covers(const char *scope, const char *name) {
    return !*scope || tt_is_within(name, scope);
}

static const char *rename_by(tt_lookup *l, const tutti_renaming *renaming, const char *name) {
    const char *rest = name + strlen(renaming->to);
    rest += *renaming->to && *rest;
    const char *renamed = tt_arena_format(&l->arena, "%s%s%s", renaming->from,
                                          *renaming->from && *rest ? "." : "", rest);
    return renamed ? renamed : name;
}

/* The longest that fits decides. */
const char *tt_lookup_rename(tt_lookup *l, const char *name) {
    const tutti_renaming *best = NULL;
    for (size_t i = 0; i < l->renamings.count; i++) {
        const tutti_renaming *next = &l->renamings.items[i];
        if (covers(next->to, name) && (!best || strlen(next->to) > strlen(best->to))) best = next;
    }
    return best ? rename_by(l, best, name) : name;
}

/* "lstm_l1" stands for the second layer of PyTorch's stack "lstm", so "lstm_l1.weight_ih_l0" is
 * also sought as "lstm.weight_ih_l1". */
static const char *find_tensor(tt_lookup *l, const char *name) {
    const char *found = tt_weight_file_find(&l->source, name), *dot = strrchr(name, '.');
    const char *level = dot, *own_level = dot ? strstr(dot, "_l0") : NULL;
    if (found || !own_level) return found;
    while (level > name && level[-1] >= '0' && level[-1] <= '9')
        level--;
    if (level == dot || level - name < 3 || strncmp(level - 2, "_l", 2) != 0) return NULL;
    const char *stacked =
        tt_arena_format(&l->arena, "%.*s%.*s_l%.*s%s", (int)(level - 2 - name), name,
                        (int)(own_level - dot), dot, (int)(dot - level), level, own_level + 3);
    return stacked ? tt_weight_file_find(&l->source, stacked) : NULL;
}

static const char *twin_name(tt_lookup *l, const tt_piece *piece) {
    return tt_lookup_rename(l, l->twins.tensors.items[piece->twin].name);
}

/* Builders name statistics as they like, so another model's are known by what they measure. */
static const char *find_statistic(tt_lookup *l, const tt_node *wanted) {
    const tutti_graph *other = l->source.graph;
    if (!other || wanted->op->kind != TT_OP_STATISTIC) return NULL;
    const char *input = tt_lookup_rename(l, tt_graph_node(l->graph, wanted->inputs[0])->name);
    for (tutti_node i = 0; i < tt_graph_size(other); i++) {
        const tt_node *node = tt_graph_node(other, i);
        if (node->op == wanted->op &&
            strcasecmp(tt_graph_node(other, node->inputs[0])->name, input) == 0)
            return tt_weight_file_find(&l->source, node->name);
    }
    return NULL;
}

/* NULL unless the file has the node under tutti's name. */
static const char *find_own(tt_lookup *l, const tt_node *node) {
    const char *found = find_statistic(l, node);
    return found ? found : tt_weight_file_find(&l->source, tt_lookup_rename(l, node->name));
}

const char *tt_lookup_seek(tt_lookup *l, tutti_node number, bool *is_there) {
    const tt_node *node = tt_graph_node(l->graph, number);
    const char *found = find_own(l, node), *expected = NULL;
    for (size_t i = 0; i < l->twins.pieces.count && !found && !expected; i++) {
        if (l->twins.pieces.items[i].node != number) continue;
        expected = twin_name(l, &l->twins.pieces.items[i]);
        found = find_tensor(l, expected);
    }
    *is_there = found != NULL;
    return found ? found : expected ? expected : tt_lookup_rename(l, node->name);
}

/* Dimensions of size 1 do not count: a Conv1d of one tap serves as a Linear. */
static bool same_sizes(tt_sizes a, tt_sizes b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.rank && a.of[i] == 1)
            i++;
        while (j < b.rank && b.of[j] == 1)
            j++;
        if (i == a.rank || j == b.rank) return i == a.rank && j == b.rank;
        if (a.of[i] != b.of[j]) return false;
    }
}

static tt_shape_words word_sizes(tt_sizes sizes) {
    tt_shape_words words = {"1"};
    for (size_t i = 0, used = 0; i < sizes.rank; i++)
        used += (size_t)snprintf(words.text + used, sizeof words.text - used, "%s%zu",
                                 i ? " x " : "", sizes.of[i]);
    return words;
}

static tutti_status add_piece(tt_lookup *l, const char *name, tt_sizes wanted,
                              const tt_piece *piece, double *values) {
    tt_weights weights;
    TT_TRY(tt_weight_file_get(&l->source, name, &weights));
    if (!same_sizes(weights.sizes, wanted))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s: '%s' is %s, but the network's '%s' needs %s; give the layer the same "
                       "size, or name it among those to replace (replaceLayers)",
                       l->source.file.path, name, word_sizes(weights.sizes).text,
                       tt_graph_node(l->graph, piece->node)->name, word_sizes(wanted).text);
    for (size_t i = 0; i < piece->count; i++) {
        double value = tt_weight_at(&weights, tt_twin_place(piece, i));
        values[piece->first + i] = piece->is_addend ? values[piece->first + i] + value : value;
    }
    return json_object_set_new(l->used, name, json_true()) == 0 ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_lookup_read(tt_lookup *l, tutti_node number, double *values) {
    const tt_node *node = tt_graph_node(l->graph, number);
    const char *own = find_own(l, node);
    if (own)
        return add_piece(l, own, tt_sizes_of(node->shape.rows, node->shape.dim),
                         &(tt_piece){number, .count = tt_node_elements(node)}, values);
    for (size_t i = 0; i < l->twins.pieces.count; i++) {
        const tt_piece *piece = &l->twins.pieces.items[i];
        if (piece->node != number) continue;
        const char *name = find_tensor(l, twin_name(l, piece));
        if (!name)
            return TT_FAIL(TUTTI_ERR_DATA, "%s has a part of '%s', but lacks '%s'",
                           l->source.file.path, node->name, twin_name(l, piece));
        TT_TRY(add_piece(l, name, l->twins.tensors.items[piece->twin].sizes, piece, values));
    }
    return TUTTI_OK;
}

size_t tt_lookup_list_unused(const tt_lookup *l, tt_text *names) {
    json_t *header = l->source.file.header;
    size_t count = 0;
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const char *name = json_object_iter_key(at);
        if (json_object_get(l->used, name) || !tt_weight_file_offers(&l->source, name)) continue;
        tt_list_name(names, name);
        count++;
    }
    return count;
}

static tutti_status check_renaming(tt_lookup *l, const tutti_renaming *renaming) {
    const tutti_graph *other = l->source.graph;
    const char *path = l->source.file.path, *sought = NULL;
    for (size_t i = 0; i < l->twins.tensors.count + l->graph->nodes.count; i++) {
        bool is_twin = i < l->twins.tensors.count;
        const char *name = is_twin ? l->twins.tensors.items[i].name
                                   : l->graph->nodes.items[i - l->twins.tensors.count].name;
        if (!covers(renaming->to, name)) continue;
        name = rename_by(l, renaming, name);
        if (find_tensor(l, name) || (other && tt_graph_find(other, name) != TUTTI_NO_NODE))
            return TUTTI_OK;
        if (!sought) sought = name;
    }
    if (!sought)
        return TT_FAIL(TUTTI_ERR_USAGE, "cannot rename '%s' to '%s': the network has no '%s'",
                       renaming->from, renaming->to, renaming->to);
    tt_text names = {0};
    tt_lookup_list_unused(l, &names);
    tt_error_set("cannot rename '%s' to '%s': %s has nothing like '%s', but only %s",
                 renaming->from, renaming->to, path, sought, tt_text_string(&names));
    tt_text_free(&names);
    return TUTTI_ERR_USAGE;
}

/* PyTorch's users write a prefix with its dot. */
static const char *without_last_dot(tt_lookup *l, const char *name) {
    size_t length = strlen(name);
    return tt_arena_substring(&l->arena, name, length - (length && name[length - 1] == '.'));
}

static tutti_status add_renaming(tt_lookup *l, tutti_renaming given) {
    tutti_renaming added = {without_last_dot(l, given.from), without_last_dot(l, given.to)};
    if (!added.from || !added.to) return TT_NO_MEMORY();
    for (size_t i = 0; i < l->renamings.count; i++)
        if (strcasecmp(l->renamings.items[i].to, added.to) == 0)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "both '%s' and '%s' are renamed to '%s'; name the layers within them",
                           l->renamings.items[i].from, added.from, added.to);
    TT_TRY(check_renaming(l, &added));
    return TT_PUSH(&l->renamings, added);
}

tutti_status tt_lookup_open(tt_lookup *l, const tutti_graph *graph, const char *path,
                            const tutti_load_options *options) {
    *l = (tt_lookup){graph, .used = json_object()};
    TT_TRY(tt_weight_file_open(&l->source, path));
    if (!l->source.graph) TT_TRY(tt_twins_find(graph, &l->twins));
    for (size_t i = 0; i < options->n_rename; i++)
        TT_TRY(add_renaming(l, options->rename[i]));
    return TUTTI_OK;
}

void tt_lookup_close(tt_lookup *l) {
    tt_weight_file_close(&l->source);
    tt_twins_free(&l->twins);
    json_decref(l->used);
    free(l->renamings.items);
    tt_arena_free(&l->arena);
}
