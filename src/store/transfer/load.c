/* Everything is read and checked once before any value changes. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "graph/names.h"
#include "graph/op.h"
#include "store/transfer/lookup.h"
#include "store/transfer/neighbours.h"
#include "store/transfer/transfer.h"
#include "store/variable.h"

typedef struct loader {
    tutti_model *model;
    const tutti_graph *graph;
    const char *path;
    const tutti_load_options *options;
    tt_lookup lookup;
    tt_notifier notifier;
    bool *asked, *replaced, *loaded, *inherits, *listed; /* by node */
    TT_ARRAY(double) values;
    tt_text names;
} loader;

static const char *unused_names(loader *l) {
    tt_text_clear(&l->names);
    return tt_lookup_list_unused(&l->lookup, &l->names) ? tt_text_string(&l->names) : "nothing";
}

static tutti_status choose(loader *l, tutti_node number) {
    const char *name = tt_lookup_seek(&l->lookup, number, &l->loaded[number]);
    if (l->loaded[number] || !l->asked[number]) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "%s has no '%s' to load into '%s'; it has %s", l->path, name,
                   tt_graph_node(l->graph, number)->name, unused_names(l));
}

static tutti_status choose_layers(loader *l) {
    bool takes_all = l->options->n_load == 0, any = false;
    for (tutti_node i = 0; i < tt_graph_size(l->graph); i++) {
        const tt_node *node = tt_graph_node(l->graph, i);
        if (!tt_is_stored(node) || node->op->kind == TT_OP_STATISTIC || l->replaced[i]) continue;
        if (takes_all || l->asked[i]) TT_TRY(choose(l, i));
        any |= l->loaded[i];
    }
    TT_TRY(tt_find_heirs(l->graph, l->loaded, l->inherits));
    for (tutti_node i = 0; i < tt_graph_size(l->graph); i++) {
        const tt_node *node = tt_graph_node(l->graph, i);
        if (node->op->kind != TT_OP_STATISTIC || l->replaced[i]) continue;
        if (l->inherits[node->inputs[0]] || l->asked[i]) TT_TRY(choose(l, i));
        any |= l->loaded[i];
    }
    if (any) return TUTTI_OK;
    tt_text own = {0};
    tt_list_stored(l->graph, NULL, true, &own);
    tt_error_set("nothing would be loaded from %s, which has %s. The network has %s; rename its "
                 "layers (renameLayers), or replace fewer",
                 l->path, unused_names(l), tt_text_string(&own));
    tt_text_free(&own);
    return TUTTI_ERR_USAGE;
}

static tutti_status read_node(loader *l, tutti_node number, bool changes_model) {
    const tt_node *node = tt_graph_node(l->graph, number);
    size_t count = tt_node_elements(node);
    double largest = l->model->device->type == TT_DOUBLE ? DBL_MAX : FLT_MAX;
    TT_TRY(TT_RESERVE(&l->values, count));
    TT_TRY(tt_lookup_read(&l->lookup, number, l->values.items));
    for (size_t i = 0; i < count; i++)
        if (!(fabs(l->values.items[i]) <= largest))
            return TT_FAIL(TUTTI_ERR_DATA, "%s: the values for '%s' are not all finite", l->path,
                           node->name);
    if (!changes_model) return TUTTI_OK;
    return tt_model_set(l->model, number, (tt_values){l->values.items, count, TT_DOUBLE});
}

/* The file spells an input as its own graph does. */
static tutti_status inherit_input(loader *l, const char *input, bool changes_model) {
    const tt_weight_file *source = &l->lookup.source;
    tutti_node there = tt_graph_find(source->graph, tt_lookup_rename(&l->lookup, input));
    if (there == TUTTI_NO_NODE) return TUTTI_OK;
    const char *name = tt_graph_node(source->graph, there)->name;
    const tutti_tokens *tokens = tt_token_lists_find(&source->token_lists, name);
    const tt_input_front_end *found = tt_front_ends_find(&source->front_ends, name);
    if (tokens)
        TT_TRY(changes_model ? tt_token_lists_add(&l->model->token_lists, input, *tokens)
                             : tt_token_lists_check(&l->model->token_lists, input, *tokens));
    if (!found) return TUTTI_OK;
    tt_input_front_end front_end = *found;
    front_end.input = input;
    return changes_model ? tt_front_ends_add(&l->model->front_ends, front_end)
                         : tt_front_ends_check(&l->model->front_ends, front_end);
}

static tutti_status read_all(loader *l, bool changes_model) {
    for (tutti_node i = 0; i < tt_graph_size(l->graph); i++) {
        if (l->loaded[i]) TT_TRY(read_node(l, i, changes_model));
        if (l->inherits[i] && l->lookup.source.graph)
            TT_TRY(inherit_input(l, tt_graph_node(l->graph, i)->name, changes_model));
    }
    return TUTTI_OK;
}

static bool is_loaded(const loader *l, tutti_node node) {
    return l->loaded[node];
}

static bool is_fresh(const loader *l, tutti_node node) {
    return !l->loaded[node] && tt_graph_node(l->graph, node)->op->kind != TT_OP_STATISTIC;
}

static bool is_to_measure(const loader *l, tutti_node node) {
    return tt_is_stored(tt_graph_node(l->graph, node)) && !tt_model_has_value(l->model, node);
}

/* From PyTorch's file, and not by the user's choice. */
static bool lacks_twin(const loader *l, tutti_node node) {
    return is_fresh(l, node) && !l->lookup.source.graph && !l->lookup.twins.has_twin[node] &&
           !l->replaced[node] && !l->options->n_load;
}

/* Leaves their names in `l->names`. False if there are none. */
static bool list(loader *l, bool (*test)(const loader *, tutti_node)) {
    for (tutti_node i = 0; i < tt_graph_size(l->graph); i++)
        l->listed[i] = test(l, i);
    tt_text_clear(&l->names);
    return tt_list_stored(l->graph, l->listed, true, &l->names) && !l->names.out_of_memory;
}

static void report(loader *l) {
    if (list(l, is_loaded))
        tt_note(l->notifier, "Loaded from %s (%" PRIu64 " of %" PRIu64 " parameters): %s", l->path,
                tt_count_parameters(l->graph, l->loaded), tt_model_parameter_count(l->model),
                l->names.bytes);
    if (list(l, is_fresh)) tt_note(l->notifier, "Left fresh: %s", l->names.bytes);
    if (list(l, is_to_measure))
        tt_note(l->notifier, "To be measured on the new data: %s", l->names.bytes);
    if (list(l, lacks_twin))
        tt_warn(l->notifier,
                "PyTorch's modules have nothing like %s, so the network will not compute what they "
                "did. They have no peepholes or stabilisers, and their GRU resets after the matrix",
                l->names.bytes);
    tt_twins_warn_of_start(&l->lookup.twins, l->notifier);
    tt_text_clear(&l->names);
    if (tt_lookup_list_unused(&l->lookup, &l->names))
        tt_note(l->notifier, "Not used of that file: %s", tt_text_string(&l->names));
}

static tutti_status load(loader *l) {
    const tutti_load_options *options = l->options;
    TT_TRY(tt_lookup_open(&l->lookup, l->graph, l->path, options));
    bool **sets[] = {&l->asked, &l->replaced, &l->loaded, &l->inherits, &l->listed};
    for (size_t i = 0; i < TT_COUNT(sets); i++) {
        *sets[i] = TT_ARENA_NEW(&l->lookup.arena, bool, l->graph->nodes.count + 1);
        if (!*sets[i]) return TT_NO_MEMORY();
    }
    TT_TRY(tt_error_at("the layers to load",
                       tt_match(l->graph, options->load, options->n_load, l->asked)));
    TT_TRY(tt_error_at("the layers to replace",
                       tt_match(l->graph, options->replace, options->n_replace, l->replaced)));
    TT_TRY(choose_layers(l));
    TT_TRY(read_all(l, false));
    TT_TRY(read_all(l, true));
    l->model->has_loaded_layers = true;
    report(l);
    return TUTTI_OK;
}

tutti_status tt_load_layers(tutti_model *model, const char *path,
                            const tutti_load_options *options) {
    loader l = {model, model->graph, path, options, .notifier = {options->listener, options->user}};
    tutti_status status = load(&l);
    tt_lookup_close(&l.lookup);
    free(l.values.items);
    tt_text_free(&l.names);
    return status;
}
