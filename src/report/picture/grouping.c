/* Nodes are grouped by their names where those tell of layers, and else by how they are wired. */
#include "report/picture/grouping.h"

#include <string.h>

#include "graph/names.h"
#include "graph/queries.h"

/* A group is known by one of its nodes, at whose number the arrays describe it. */
typedef struct grouper {
    const tutti_graph *graph;
    tt_arena *arena;
    tutti_node size;
    tutti_node *group;
    const char **name;
    bool *chosen, *after, *before; /* of groups: to be merged; and what they lead to, come from */
} grouper;

static const tt_node *node_at(const grouper *g, tutti_node number) {
    return tt_graph_node(g->graph, number);
}

tutti_node tt_flows_from(const tutti_graph *graph, const tt_node *node, size_t input) {
    bool only_lends_its_axis = node->op->kind == TT_OP_PLACEHOLDER && input != TT_BOUND_TO;
    tutti_node from = input < node->n_inputs ? node->inputs[input] : TUTTI_NO_NODE;
    if (from == TUTTI_NO_NODE || only_lends_its_axis || node->shape.rows) return TUTTI_NO_NODE;
    return tt_graph_node(graph, from)->shape.rows ? TUTTI_NO_NODE : from;
}

/* Inputs and scores keep boxes of their own, and fixed values join their readers in the end. */
static bool may_join(const tt_node *node) {
    return !node->shape.rows && node->op->kind != TT_OP_INPUT &&
           !(node->roles & (TUTTI_ROLE_LOSS | TUTTI_ROLE_METRIC));
}

static bool spread(bool *to, bool from) {
    bool is_new = from && !*to;
    *to |= from;
    return is_new;
}

/* Finds the groups that lie after the chosen ones, and those before them. */
static void trace(grouper *g) {
    memset(g->after, 0, (size_t)g->size);
    memset(g->before, 0, (size_t)g->size);
    for (bool changed = true; changed;) {
        changed = false;
        for (tutti_node up = 0, down = g->size - 1; up < g->size; up++, down--) {
            for (size_t i = 0; i < TT_MAX_INPUTS; i++) {
                tutti_node from = tt_flows_from(g->graph, node_at(g, up), i), own = g->group[up];
                if (from != TUTTI_NO_NODE)
                    changed |= spread(&g->after[own],
                                      g->after[g->group[from]] || g->chosen[g->group[from]]);
                from = tt_flows_from(g->graph, node_at(g, down), i), own = g->group[down];
                if (from != TUTTI_NO_NODE)
                    changed |= spread(&g->before[g->group[from]], g->before[own] || g->chosen[own]);
            }
        }
    }
}

/* Chooses what lies between chosen groups too. False if there was no such group. */
static bool choose_between(grouper *g) {
    bool any = false;
    trace(g);
    for (tutti_node i = 0; i < g->size; i++)
        any |= spread(&g->chosen[i], g->after[i] && g->before[i]);
    return any;
}

static void merge_chosen(grouper *g, const char *name) {
    tutti_node merged = TUTTI_NO_NODE;
    for (tutti_node i = 0; i < g->size; i++) {
        if (!g->chosen[g->group[i]]) continue;
        if (merged == TUTTI_NO_NODE) merged = g->group[i];
        g->group[i] = merged;
    }
    if (merged != TUTTI_NO_NODE) g->name[merged] = name;
    memset(g->chosen, 0, (size_t)g->size);
}

static void merge_loops(grouper *g) {
    for (tutti_node i = 0; i < g->size; i++) {
        tutti_node meaning = tt_bound_to(node_at(g, i));
        if (meaning == TUTTI_NO_NODE) continue;
        g->chosen[g->group[i]] = g->chosen[g->group[meaning]] = true;
        choose_between(g);
        merge_chosen(g, NULL);
    }
}

static bool holds_every_parameter(const grouper *g, const char *scope) {
    for (tutti_node i = 0; i < g->size; i++)
        if (node_at(g, i)->op->kind == TT_OP_PARAMETER && !tt_is_within(node_at(g, i)->name, scope))
            return false;
    return true;
}

static size_t count_products(const grouper *g) {
    size_t count = 0;
    for (tutti_node i = 0; i < g->size; i++)
        count += g->chosen[g->group[i]] && strcmp(node_at(g, i)->op->name, "times") == 0;
    return count;
}

/* A loop may hold several scopes, and is called by the innermost that holds them all. */
static const char *common_scope(grouper *g, const char *scope) {
    for (tutti_node i = 0; i < g->size; i++) {
        while (scope && g->chosen[i] && g->name[i] && !tt_is_within(g->name[i], scope)) {
            const char *dot = strrchr(scope, '.');
            scope = dot ? tt_arena_substring(g->arena, scope, (size_t)(dot - scope)) : NULL;
        }
    }
    return scope;
}

/* A scope is no layer if it is the whole network, or if its samples leave it and come back. */
static void merge_scope(grouper *g, const char *const *scopes, const char *scope) {
    for (tutti_node i = 0; i < g->size; i++)
        g->chosen[g->group[i]] |= scopes[i] && strcmp(scopes[i], scope) == 0;
    if ((count_products(g) > 1 && holds_every_parameter(g, scope)) || choose_between(g))
        memset(g->chosen, 0, (size_t)g->size);
    merge_chosen(g, common_scope(g, scope));
}

/* A node of no layer takes that of the weights that it reads. */
static tutti_status find_scope(grouper *g, const tt_node *node, size_t most_parts,
                               const char **scope) {
    TT_TRY(tt_layer_name(g->graph, node->name, g->arena, scope));
    for (size_t i = 0; i < node->n_inputs && !*scope && tt_has_made_up_name(node); i++)
        if (node->inputs[i] != TUTTI_NO_NODE && tt_is_stored(node_at(g, node->inputs[i])))
            TT_TRY(tt_layer_name(g->graph, node_at(g, node->inputs[i])->name, g->arena, scope));
    for (size_t at = 0, parts = 0; *scope && (*scope)[at]; at++) {
        if ((*scope)[at] != '.' || ++parts < most_parts) continue;
        *scope = tt_arena_substring(g->arena, *scope, at);
        return *scope ? TUTTI_OK : TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

static tutti_status merge_scopes(grouper *g, size_t most_parts) {
    const char **scopes = TT_ARENA_NEW(g->arena, const char *, (size_t)g->size + 1);
    if (!scopes) return TT_NO_MEMORY();
    for (tutti_node i = 0; i < g->size; i++)
        if (may_join(node_at(g, i))) TT_TRY(find_scope(g, node_at(g, i), most_parts, &scopes[i]));
    for (tutti_node i = 0; i < g->size; i++) {
        bool is_first = scopes[i] != NULL;
        for (tutti_node j = i - 1; j >= 0 && is_first; j--)
            is_first = !scopes[j] || strcmp(scopes[j], scopes[i]) != 0;
        if (is_first) merge_scope(g, scopes, scopes[i]);
    }
    return TUTTI_OK;
}

enum { SEVERAL = -2 };

/* The only other group that this one reads, or that reads it; or TUTTI_NO_NODE, or SEVERAL. */
static tutti_node only_neighbour(const grouper *g, tutti_node group, bool is_reader) {
    tutti_node found = TUTTI_NO_NODE;
    for (tutti_node number = 0; number < g->size; number++) {
        for (size_t i = 0; i < node_at(g, number)->n_inputs; i++) {
            tutti_node from = tt_flows_from(g->graph, node_at(g, number), i);
            if (from == TUTTI_NO_NODE || g->group[from] == g->group[number]) continue;
            if (g->group[is_reader ? from : number] != group) continue;
            tutti_node other = g->group[is_reader ? number : from];
            if (found != TUTTI_NO_NODE && found != other) return SEVERAL;
            found = other;
        }
    }
    return found;
}

static bool any_member(const grouper *g, tutti_node group, bool (*test)(const tt_node *)) {
    for (tutti_node i = 0; i < g->size; i++)
        if (g->group[i] == group && test(node_at(g, i))) return true;
    return false;
}

static bool starts_a_layer(const tt_node *node) {
    return !may_join(node) || tt_is_op(node, "times") || tt_is_op(node, "embedding") ||
           node->op->kind == TT_OP_PLACEHOLDER;
}

static bool ends_a_layer(const tt_node *node) {
    return !may_join(node) || node->roles;
}

static bool is_placeholder(const tt_node *node) {
    return node->op->kind == TT_OP_PLACEHOLDER;
}

static bool is_more_than_affine(const tt_node *node) {
    return ends_a_layer(node) || !(tt_is_op(node, "times") || tt_is_op(node, "plus"));
}

static void merge_pair(grouper *g, tutti_node kept, tutti_node joining) {
    g->chosen[kept] = g->chosen[joining] = true;
    merge_chosen(g, g->name[kept]);
}

/* A bias, an activation or a dropout goes with the only box that feeds it, and feeds only it. */
static void merge_chains(grouper *g) {
    for (tutti_node i = 0; i < g->size; i++) {
        if (g->group[i] != i || g->name[i] || any_member(g, i, starts_a_layer)) continue;
        tutti_node source = only_neighbour(g, i, false);
        if (source >= 0 && only_neighbour(g, source, true) == i &&
            !any_member(g, source, ends_a_layer))
            merge_pair(g, source, i);
    }
}

/* The products that feed a loop's gates are a part of its layer. */
static void merge_gates(grouper *g) {
    for (tutti_node i = 0; i < g->size; i++) {
        if (g->group[i] != i || g->name[i] || any_member(g, i, is_more_than_affine)) continue;
        tutti_node reader = only_neighbour(g, i, true);
        if (reader >= 0 && any_member(g, reader, is_placeholder)) merge_pair(g, reader, i);
    }
}

static size_t count_groups(const grouper *g) {
    size_t count = 0;
    for (tutti_node i = 0; i < g->size; i++)
        count += g->group[i] == i && !node_at(g, i)->shape.rows;
    return count;
}

/* The last resort: neighbours in the order of their adding, `run` at a time. */
static void merge_runs(grouper *g, size_t run, bool spares_ends) {
    size_t count = 0;
    for (tutti_node i = 0; i < g->size; i++) {
        if (g->group[i] != i || node_at(g, i)->shape.rows) continue;
        if (spares_ends && !may_join(node_at(g, i))) continue;
        g->chosen[i] = true;
        if (++count % run) continue;
        choose_between(g);
        merge_chosen(g, NULL);
    }
    memset(g->chosen, 0, (size_t)g->size);
}

static tutti_status merge_all(grouper *g) {
    enum { MOST_PARTS = 4 };
    merge_loops(g);
    TT_TRY(merge_scopes(g, SIZE_MAX));
    merge_chains(g);
    merge_gates(g);
    for (size_t parts = MOST_PARTS; parts > 0 && count_groups(g) > TT_MOST_BOXES; parts--)
        TT_TRY(merge_scopes(g, parts));
    for (bool is_first = true; count_groups(g) > TT_MOST_BOXES; is_first = false)
        merge_runs(g, tt_divide_up(count_groups(g), TT_MOST_BOXES / 2), is_first);
    return TUTTI_OK;
}

/* A fixed value goes with its first reader. Those that nothing reads share one box. */
static void place_fixed_values(grouper *g) {
    tutti_node unread = TUTTI_NO_NODE;
    for (tutti_node number = g->size - 1; number >= 0; number--) {
        const tt_node *node = node_at(g, number);
        if (node->shape.rows && g->group[number] == number) {
            if (unread == TUTTI_NO_NODE) unread = number;
            g->group[number] = unread;
        }
        for (size_t i = 0; i < node->n_inputs; i++)
            if (node->inputs[i] != TUTTI_NO_NODE && node_at(g, node->inputs[i])->shape.rows)
                g->group[node->inputs[i]] = g->group[number];
    }
}

tutti_status tt_group_nodes(const tutti_graph *graph, tt_arena *arena, tt_grouping *grouping) {
    size_t room = graph->nodes.count + 1;
    grouper g = {graph,
                 arena,
                 tt_graph_size(graph),
                 TT_ARENA_NEW(arena, tutti_node, room),
                 TT_ARENA_NEW(arena, const char *, room),
                 TT_ARENA_NEW(arena, bool, 3 * room)};
    *grouping = (tt_grouping){0, TT_ARENA_NEW(arena, size_t, room),
                              TT_ARENA_NEW(arena, const char *, room)};
    if (!g.group || !g.name || !g.chosen || !grouping->box_of || !grouping->names)
        return TT_NO_MEMORY();
    g.after = g.chosen + room;
    g.before = g.after + room;
    for (tutti_node i = 0; i < g.size; i++)
        g.group[i] = i;
    TT_TRY(merge_all(&g));
    place_fixed_values(&g);
    for (tutti_node i = 0; i < g.size; i++) {
        if (g.group[i] != i) continue;
        grouping->names[grouping->n_boxes] = g.name[i];
        grouping->box_of[i] = grouping->n_boxes++;
    }
    for (tutti_node i = 0; i < g.size; i++)
        grouping->box_of[i] = grouping->box_of[g.group[i]];
    return TUTTI_OK;
}
