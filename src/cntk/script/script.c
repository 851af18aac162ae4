/* From the record that a script gives to a network: its nodes, their names and their roles. */
#include "cntk/script/script.h"

#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "cntk/script/evaluation/evaluator.h"

enum { MAX_WARNINGS = 20, MOST_SLIPS = 2 };

static const struct {
    const char *field;
    unsigned role;
} role_lists[] = {
    {"criterionNodes", TUTTI_ROLE_LOSS},
    {"criteriaNodes", TUTTI_ROLE_LOSS},
    {"evaluationNodes", TUTTI_ROLE_METRIC},
    {"evalNodes", TUTTI_ROLE_METRIC},
    {"outputNodes", TUTTI_ROLE_OUTPUT},
    {"featureNodes", 0},
    {"labelNodes", 0},
};

typedef struct summary {
    tt_evaluator *e;
    const tt_scope *record;
    const char *origin;
    bool is_ndl;
    TT_ARRAY(tt_sketch *) scores; /* listed ones in their order, then tagged ones */
} summary;

static bool is_role_list(const char *name) {
    for (size_t i = 0; i < TT_COUNT(role_lists); i++)
        if (strcasecmp(name, role_lists[i].field) == 0) return true;
    return false;
}

/* The node that a field holds, or NULL. */
static tt_sketch *node_in(const summary *s, tt_thunk *field) {
    if (is_role_list(field->name)) return NULL;
    tt_value value = tt_script_plain(s->e, tt_script_force(s->e, field));
    if (value.kind != TT_A_NODE) return NULL;
    return value.node->shapes ? value.node->shapes : value.node;
}

static void name_after_field(const summary *s, tt_sketch *node, const char *name) {
    bool keeps_name = node->is_named && (s->is_ndl || node->kind == TT_SKETCH_PARAMETER);
    if (node->is_on_top || keeps_name || *name == '_') return;
    node->path = tt_script_extend(s->e, NULL, name, false);
    node->is_named = node->is_on_top = true;
}

/* Where several fields hold one node, the one that made it names it. */
static void take_fields(const summary *s) {
    for (size_t i = 0; i < s->record->n_fields; i++) {
        tt_thunk *field = &s->record->fields[i];
        tt_sketch *node = node_in(s, field);
        if (!node) continue;
        node->is_root |= !node->is_fixed;
        if (node->is_named && node->path == field->context.path)
            name_after_field(s, node, field->name);
    }
    for (size_t i = 0; i < s->record->n_fields; i++) {
        tt_sketch *node = node_in(s, &s->record->fields[i]);
        if (node) name_after_field(s, node, s->record->fields[i].name);
    }
}

static void add_score(summary *s, tt_sketch *node) {
    if (!(node->roles & (TUTTI_ROLE_LOSS | TUTTI_ROLE_METRIC))) return;
    for (size_t i = 0; i < s->scores.count; i++)
        if (s->scores.items[i] == node) return;
    tt_document_check(s->e->document, NULL, TT_PUSH(&s->scores, node));
}

static void take_list(summary *s, const char *name, unsigned role) {
    tt_evaluator *e = s->e;
    tt_thunk *field = tt_script_field(e, s->record, name, true);
    const tt_elements *list = field ? tt_script_as_array(e, tt_script_force(e, field)) : NULL;
    const char *what = tt_document_format(e->document, "each of %s", name);
    for (size_t i = 0; list && i < list->count; i++) {
        tt_value value = tt_script_expect(e, tt_script_force(e, &list->items[i]), TT_A_NODE, what,
                                          (tt_script_place){s->origin});
        if (value.kind == TT_FAILED || !tt_script_work(e, s->scores.count, value.node->place))
            return;
        value.node->roles |= role;
        add_score(s, value.node);
    }
}

/* Completing a delay may make further nodes, which this reaches too. */
static void complete_all(summary *s) {
    tt_sketchbook *book = s->e->book;
    for (size_t i = 0; i < book->count; i++)
        if (book->items[i]->late_input && !book->items[i]->inputs[0])
            tt_script_complete(s->e, book->items[i]);
    for (size_t i = 0; i < book->count; i++) {
        book->items[i]->is_root |= book->items[i]->roles != 0;
        add_score(s, book->items[i]);
    }
}

static tt_sketch *first_with(const summary *s, tutti_role role) {
    for (size_t i = 0; i < s->scores.count; i++)
        if (s->scores.items[i]->roles & role) return s->scores.items[i];
    return NULL;
}

/* A model's loss is the first in its graph. So only the first criterion keeps that role. */
static void rank_scores(const summary *s, tt_scripted_network *network) {
    tt_document *document = s->e->document;
    const tt_sketch *loss = first_with(s, TUTTI_ROLE_LOSS),
                    *metric = first_with(s, TUTTI_ROLE_METRIC);
    if (!loss)
        tt_document_fail(document, TUTTI_ERR_USAGE, s->origin,
                         "the network has no criterion; name its loss in criterionNodes = (NAME)");
    for (size_t i = 0; i < s->scores.count; i++) {
        tt_sketch *score = s->scores.items[i];
        if (score == loss) continue;
        score->roles = (score->roles & ~(unsigned)TUTTI_ROLE_LOSS) | TUTTI_ROLE_METRIC;
    }
    network->metric = metric ? metric->name : NULL;
}

/* Functions and records may be spare, and a field that makes or names a node has an effect. */
static bool is_idle(const tt_thunk *field) {
    tt_value value = field->value;
    if (field->was_sought || value.kind == TT_A_FUNCTION || value.kind == TT_A_RECORD) return false;
    if (value.kind != TT_A_NODE) return value.kind != TT_FAILED;
    const char *name = value.node->name;
    return field->expr->kind == TT_EXPR_NAME && name && strcmp(name, field->name) != 0;
}

/* Such as a misspelt override, or list of nodes. */
static void warn_of_idle_fields(const summary *s) {
    tt_document *document = s->e->document;
    for (size_t i = 0, n_warnings = 0; i < s->record->n_fields && n_warnings < MAX_WARNINGS; i++) {
        const tt_thunk *field = &s->record->fields[i];
        if (!is_idle(field)) continue;
        n_warnings++;
        tt_suggestion list = {.word = field->name};
        for (size_t k = 0; k < TT_COUNT(role_lists); k++)
            tt_suggestion_offer(&list, role_lists[k].field);
        const char *hint = list.distance > MOST_SLIPS
                               ? ""
                               : tt_document_format(document, "; did you mean '%s'?", list.nearest);
        tt_document_tell(document, TUTTI_EVENT_WARNING, field->expr->origin,
                         "%.80s has no effect: the network does not use it%s", field->name, hint);
    }
}

static void summarize(summary *s, tt_scripted_network *network) {
    tt_sketchbook *book = s->e->book;
    take_fields(s);
    for (size_t i = 0; i < TT_COUNT(role_lists); i++)
        take_list(s, role_lists[i].field, role_lists[i].role);
    complete_all(s);
    tt_sketchbook_name(book, s->e->document);
    rank_scores(s, network);
    warn_of_idle_fields(s);
    for (size_t i = 0; i < book->count; i++)
        network->has_dropout |= strcmp(book->items[i]->op, "dropout") == 0;
    network->book = book;
}

static tt_value evaluate_with_library(tt_evaluator *e, const tt_expr *script) {
    const tt_expr *definitions = tt_parse_library(e->document);
    if (!script || !definitions || !e->book) return (tt_value){TT_FAILED};
    tt_value library = tt_script_evaluate(e, definitions, (tt_context){tt_script_builtins(e)});
    if (library.kind == TT_FAILED) return library;
    e->library = library.record;
    return tt_script_evaluate(e, script, (tt_context){e->library});
}

tt_scripted_network tt_script_run(tt_document *document, const tt_expr *script,
                                  const char *origin) {
    tt_scripted_network network = {0};
    tt_evaluator e = {document, TT_DOCUMENT_NEW(document, tt_sketchbook, 1)};
    tt_value value = evaluate_with_library(&e, script);
    if (value.kind == TT_A_MODEL) network.loaded = value.text;
    if (value.kind != TT_A_MODEL)
        value = tt_script_expect(&e, value, TT_A_RECORD, "the network", (tt_script_place){origin});
    if (value.kind == TT_A_RECORD) {
        summary s = {&e, value.record, origin, script->is_ndl};
        summarize(&s, &network);
        free((void *)s.scores.items);
    }
    tt_graph_builder_close(e.probe);
    return tt_document_failed(document) ? (tt_scripted_network){0} : network;
}
