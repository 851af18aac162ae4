/* The making of expressions and their items. */
#include <string.h>
#include <strings.h>

#include "cntk/script/syntax/parser.h"

enum { MAX_NESTING = 200, MAX_ITEMS = 5000 };

bool tt_parser_descend(tt_parser *p) {
    if (++p->depth > MAX_NESTING)
        tt_document_fail(p->document, TUTTI_ERR_USAGE, tt_parser_origin(p),
                         "expressions and includes nest more than %d deep", MAX_NESTING);
    return !tt_document_failed(p->document);
}

tt_expr *tt_parser_new(tt_parser *p, tt_expr_kind kind, const tt_expr *first) {
    if (tt_document_failed(p->document)) return NULL;
    tt_expr *expr = TT_DOCUMENT_NEW(p->document, tt_expr, 1);
    if (expr) *expr = (tt_expr){kind, p->is_ndl, .origin = tt_parser_origin(p), .parts = {first}};
    return expr;
}

static bool is_macro(const tt_expr_item *item) {
    return item->value && item->value->kind == TT_EXPR_FUNCTION;
}

/* NDL keeps its macros apart from its variables. */
static tt_expr_item *find_namesake(const tt_expr *in, const tt_expr_item *item) {
    for (tt_expr_item *other = in->items; other && item->name; other = other->next) {
        if (!other->name) continue;
        if (in->is_ndl
                ? strcasecmp(other->name, item->name) == 0 && is_macro(other) == is_macro(item)
                : strcmp(other->name, item->name) == 0)
            return other;
    }
    return NULL;
}

static void append(tt_parser *p, tt_expr *to, tt_expr_item item) {
    if (to->n_items == MAX_ITEMS)
        tt_document_fail(p->document, TUTTI_ERR_USAGE, item.origin,
                         "a record or list has at most %d items", MAX_ITEMS);
    tt_expr_item *added = TT_DOCUMENT_NEW(p->document, tt_expr_item, 1);
    if (!added) return;
    *added = (tt_expr_item){item.name, item.origin, item.value};
    *(to->last_item ? &to->last_item->next : &to->items) = added;
    to->last_item = added;
    to->n_items++;
}

void tt_parser_add(tt_parser *p, tt_expr *to, tt_expr_item item) {
    if (tt_document_failed(p->document)) return;
    const tt_expr_item *namesake = find_namesake(to, &item);
    if (namesake)
        tt_document_fail(p->document, TUTTI_ERR_USAGE, item.origin,
                         "'%s' is defined twice, also at %s", item.name,
                         namesake->origin ? namesake->origin : "another place");
    append(p, to, item);
}

void tt_parser_replace(tt_parser *p, tt_expr *in, tt_expr_item item) {
    if (tt_document_failed(p->document)) return;
    tt_expr_item *namesake = find_namesake(in, &item);
    if (namesake)
        *namesake = (tt_expr_item){item.name, item.origin, item.value, namesake->next};
    else
        append(p, in, item);
}

void tt_parser_arguments(tt_parser *p, tt_expr *call, const char *closing,
                         tt_argument_parser *value) {
    if (tt_parser_accept(p, closing)) return;
    do {
        tt_expr_item item = {.origin = tt_parser_origin(p)};
        if (tt_parser_sees_name_before(p, "=")) {
            item.name = tt_parser_take_name(p);
            tt_parser_advance(p);
        }
        item.value = value(p, item.name);
        tt_parser_add(p, call, item);
    } while (tt_parser_accept(p, ","));
    if (!tt_parser_accept(p, closing))
        tt_parser_fail_expecting(p, tt_document_format(p->document, "',' or '%s'", closing));
}

void tt_parser_define(tt_parser *p, tt_expr *call, const char *name, const tt_expr *body) {
    if (tt_document_failed(p->document)) return;
    const tt_expr_item *item = call->items;
    *call = (tt_expr){TT_EXPR_FUNCTION, p->is_ndl, .origin = call->origin, .text = name,
                      .parts = {body}};
    for (; item; item = item->next) {
        if (item->name)
            tt_parser_add(p, call, *item);
        else if (item->value->kind == TT_EXPR_NAME)
            tt_parser_add(p, call, (tt_expr_item){item->value->text, item->origin});
        else
            tt_document_fail(p->document, TUTTI_ERR_USAGE, item->origin,
                             "a definition's arguments must be names");
    }
}
