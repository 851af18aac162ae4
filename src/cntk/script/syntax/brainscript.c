/* BrainScript's grammar. As in CNTK, line breaks mean nothing: a field ends where its expression
 * cannot go on. */
#include <string.h>

#include "base/file.h"
#include "cntk/language/source.h"
#include "cntk/script/syntax/parser.h"

enum { ANY, JOINING, COMPOSING, EITHER, BOTH, COMPARING, ADDING, MULTIPLYING, SINGLE };

static const struct {
    const char *symbol;
    int precedence;
} operators[] = {
    {":", JOINING},     {">>", COMPOSING},  {"||", EITHER},      {"&&", BOTH},
    {"==", COMPARING},  {"!=", COMPARING},  {"<", COMPARING},    {"<=", COMPARING},
    {">", COMPARING},   {">=", COMPARING},  {"+", ADDING},       {"-", ADDING},
    {"*", MULTIPLYING}, {"/", MULTIPLYING}, {".*", MULTIPLYING}, {"**", MULTIPLYING},
    {"%", MULTIPLYING},
};

extern const char tt_nodes_bs[], tt_layers_bs[], tt_recurrent_bs[]; /* the files of library/ */

static tt_expr *expression(tt_parser *p, int least_precedence);
static void fields(tt_parser *p, tt_expr *record);

static tt_expr *argument(tt_parser *p, const char *name) {
    (void)name;
    return expression(p, ANY);
}

static const char *closing_of_call(const tt_parser *p) {
    if (tt_parser_sees(p, "(")) return ")";
    return tt_parser_sees(p, "{") ? "}" : NULL;
}

static tt_expr *call_of(tt_parser *p, const tt_expr *callee) {
    const char *closing = closing_of_call(p);
    tt_expr *call = tt_parser_new(p, TT_EXPR_CALL, callee);
    tt_parser_advance(p);
    tt_parser_arguments(p, call, closing, argument);
    return call;
}

static tt_expr *name_of(tt_parser *p, const char *text) {
    tt_expr *name = tt_parser_new(p, TT_EXPR_NAME, NULL);
    if (name) name->text = text;
    return name;
}

static tt_expr *applied(tt_parser *p, const tt_expr *callee, const tt_expr *to) {
    tt_expr *call = tt_parser_new(p, TT_EXPR_CALL, callee);
    tt_parser_add(p, call, (tt_expr_item){.value = to});
    if (call && to) call->origin = to->origin;
    return call;
}

/* first..last] */
static tt_expr *range(tt_parser *p, const char *index) {
    tt_expr *array = tt_parser_new(p, TT_EXPR_RANGE, NULL);
    if (!array) return NULL;
    array->text = index;
    array->parts[0] = expression(p, ANY);
    tt_parser_expect(p, "..");
    array->parts[1] = expression(p, ANY);
    tt_parser_expect(p, "]");
    return array;
}

static tt_expr *array_by_function(tt_parser *p) {
    static const char index[] = "the index"; /* which no name of the user's can hide */
    tt_parser_advance(p);
    tt_parser_expect(p, "[");
    tt_expr *array = range(p, index);
    tt_parser_expect(p, "(");
    const tt_expr *function = expression(p, ANY);
    if (array) array->parts[2] = applied(p, function, name_of(p, index));
    tt_parser_expect(p, ")");
    return array;
}

static tt_expr *list(tt_parser *p) {
    tt_expr *array = tt_parser_new(p, TT_EXPR_LIST, NULL);
    tt_parser_advance(p);
    while (!tt_parser_accept(p, "|]") && !tt_document_failed(p->document)) {
        tt_parser_add(p, array, (tt_expr_item){NULL, tt_parser_origin(p), expression(p, ANY)});
        if (!tt_parser_accept(p, ";")) tt_parser_accept(p, ",");
    }
    return array;
}

static tt_expr *record(tt_parser *p, const char *closing) {
    tt_expr *result = tt_parser_new(p, TT_EXPR_RECORD, NULL);
    tt_parser_advance(p);
    fields(p, result);
    if (!tt_parser_accept(p, closing))
        tt_parser_fail_expecting(p, tt_document_format(p->document, "a field or '%s'", closing));
    return result;
}

static bool is_bare_array(const tt_expr *expr) {
    return expr && expr->kind == TT_EXPR_JOIN && !expr->is_bracketed;
}

static tt_expr *choice(tt_parser *p) {
    tt_expr *result = tt_parser_new(p, TT_EXPR_IF, NULL);
    if (!result) return NULL;
    tt_parser_advance(p);
    result->parts[0] = expression(p, ANY);
    tt_parser_expect(p, "then");
    result->parts[1] = expression(p, ANY);
    tt_parser_expect(p, "else");
    result->parts[2] = expression(p, ANY);
    if (is_bare_array(result->parts[2]) && !is_bare_array(result->parts[1]))
        tt_document_tell(p->document, TUTTI_EVENT_WARNING, result->origin,
                         "all that follows this ':' belongs to the else, as in CNTK; for one "
                         "element of an array, write (if ... then ... else ...) : ...");
    return result;
}

static tt_expr *lambda(tt_parser *p) {
    tt_expr *function = tt_parser_new(p, TT_EXPR_FUNCTION, NULL);
    if (!function) return NULL;
    tt_parser_add(p, function, (tt_expr_item){tt_parser_take_name(p), function->origin});
    tt_parser_advance(p);
    function->parts[0] = expression(p, ANY);
    return function;
}

static tt_expr *prefixed(tt_parser *p, const char *symbol) {
    tt_expr *result = tt_parser_new(p, TT_EXPR_UNARY, NULL);
    if (!result) return NULL;
    tt_parser_advance(p);
    result->text = symbol;
    result->parts[0] = expression(p, SINGLE);
    return result;
}

/* `new ComputationNetwork RECORD` is that record, so that overrides reach its fields. */
static tt_expr *object(tt_parser *p) {
    tt_parser_advance(p);
    if (tt_parser_accept(p, "ComputationNetwork")) return expression(p, SINGLE);
    tt_expr *result = tt_parser_new(p, TT_EXPR_NEW, NULL);
    if (!result) return NULL;
    result->text = tt_parser_take_name(p);
    result->parts[0] = expression(p, SINGLE);
    return result;
}

static tt_expr *bracketed(tt_parser *p) {
    tt_parser_advance(p);
    tt_expr *inside = expression(p, ANY);
    if (inside) inside->is_bracketed = true;
    tt_parser_expect(p, ")");
    return inside;
}

static tt_expr *operand(tt_parser *p) {
    static const char *const signs[] = {"-", "+", "!"};
    for (size_t i = 0; i < TT_COUNT(signs); i++)
        if (tt_parser_sees(p, signs[i])) return prefixed(p, signs[i]);
    if (tt_parser_sees(p, "(")) return bracketed(p);
    if (tt_parser_sees(p, "{")) return record(p, "}");
    if (tt_parser_sees(p, "[")) return record(p, "]");
    if (tt_parser_sees(p, "[|")) return list(p);
    if (tt_parser_sees(p, "if")) return choice(p);
    if (tt_parser_sees(p, "new")) return object(p);
    if (tt_parser_sees(p, "array")) return array_by_function(p);
    if (tt_parser_sees(p, "then") || tt_parser_sees(p, "else"))
        tt_parser_fail_expecting(p, "a value");
    return tt_parser_sees_name_before(p, "=>") ? lambda(p) : tt_parser_take_atom(p);
}

static tt_expr *with_suffixes(tt_parser *p, tt_expr *left) {
    while (left) {
        if (closing_of_call(p)) {
            left = call_of(p, left);
        } else if (tt_parser_accept(p, ".")) {
            left = tt_parser_new(p, TT_EXPR_MEMBER, left);
            if (left) left->text = tt_parser_take_name(p);
        } else if (tt_parser_accept(p, "[")) {
            left = tt_parser_new(p, TT_EXPR_INDEX, left);
            if (left) left->parts[1] = expression(p, ANY);
            tt_parser_expect(p, "]");
        } else {
            break;
        }
    }
    return left;
}

/* All the operands of `a : b : c` at once. `f >> g >> h` is Sequential of such an array. */
static tt_expr *chain(tt_parser *p, const tt_expr *first, const char *symbol, int precedence) {
    tt_expr *array = tt_parser_new(p, TT_EXPR_JOIN, NULL);
    tt_parser_add(p, array, (tt_expr_item){NULL, first->origin, first});
    while (tt_parser_accept(p, symbol)) {
        tt_expr_item item = {.origin = tt_parser_origin(p)};
        item.value = expression(p, precedence + 1);
        tt_parser_add(p, array, item);
    }
    return precedence == JOINING ? array : applied(p, name_of(p, "Sequential"), array);
}

static void refuse_lacking_operator(tt_parser *p) {
    if (tt_parser_sees(p, "with") || tt_parser_sees(p, "<<"))
        tt_document_fail(p->document, TUTTI_ERR_UNSUPPORTED, tt_parser_origin(p),
                         "tutti has no operator '%.*s'", (int)p->word.length, p->word.start);
}

static tt_expr *with_operators(tt_parser *p, tt_expr *left, int least_precedence) {
    while (left) {
        refuse_lacking_operator(p);
        size_t i = 0;
        while (i < TT_COUNT(operators) && !tt_parser_sees(p, operators[i].symbol))
            i++;
        if (i == TT_COUNT(operators) || operators[i].precedence < least_precedence) break;
        if (operators[i].precedence <= COMPOSING) {
            left = chain(p, left, operators[i].symbol, operators[i].precedence);
        } else if ((left = tt_parser_new(p, TT_EXPR_BINARY, left))) {
            tt_parser_advance(p);
            left->text = operators[i].symbol;
            left->parts[1] = expression(p, operators[i].precedence + 1);
        }
    }
    return left;
}

static tt_expr *expression(tt_parser *p, int least_precedence) {
    tt_expr *result = NULL;
    if (tt_parser_descend(p))
        result = with_operators(p, with_suffixes(p, operand(p)), least_precedence);
    p->depth--;
    return result;
}

static void field(tt_parser *p, tt_expr *record) {
    tt_expr_item item = {.origin = tt_parser_origin(p)};
    item.name = tt_parser_take_name(p);
    tt_expr *array = NULL, *function = NULL;
    if (tt_parser_accept(p, "[")) {
        const char *index = tt_parser_take_name(p);
        tt_parser_expect(p, ":");
        array = range(p, index);
    }
    if (closing_of_call(p)) function = call_of(p, NULL);
    if (!tt_parser_accept(p, "="))
        tt_parser_fail_expecting(p, tt_document_format(p->document, "'=' after '%s'", item.name));
    item.value = expression(p, ANY);
    if (function) tt_parser_define(p, function, item.name, item.value);
    if (function) item.value = function;
    if (array) array->parts[2] = item.value;
    if (array) item.value = array;
    tt_parser_add(p, record, item);
}

static void all_fields(tt_parser *p, tt_expr *record) {
    fields(p, record);
    if (p->word.kind != TT_WORD_END) tt_parser_fail_expecting(p, "a field");
}

static void include(tt_parser *p, tt_expr *record) {
    if (p->word.kind != TT_WORD_STRING) tt_parser_fail_expecting(p, "a path in quotes");
    const char *path =
        tt_document_beside(p->document, tt_parser_origin(p),
                           tt_document_substring(p->document, p->word.start, p->word.length));
    tt_setting file = tt_document_read_more(p->document, path, tt_parser_origin(p));
    tt_parser inner = tt_parser_open(&file, false);
    inner.depth = p->depth;
    if (tt_parser_descend(&inner)) all_fields(&inner, record);
    tt_parser_advance(p);
}

static void fields(tt_parser *p, tt_expr *record) {
    while (!tt_document_failed(p->document)) {
        if (tt_parser_accept(p, ";")) continue;
        if (tt_parser_accept(p, "include"))
            include(p, record);
        else if (p->word.kind == TT_WORD_NAME)
            field(p, record);
        else
            return;
    }
}

static tt_expr *whole_setting(tt_setting *setting) {
    tt_parser p = tt_parser_open(setting, false);
    tt_expr *result = expression(&p, ANY);
    if (p.word.kind != TT_WORD_END) tt_parser_fail_expecting(&p, "the end of the builder");
    return tt_document_failed(p.document) ? NULL : result;
}

const tt_expr *tt_parse_brainscript(tt_setting *builder) {
    tt_parser p = {builder->document};
    tt_expr *merged = whole_setting(builder);
    for (tt_setting *layer = builder->earlier; layer && merged; layer = layer->earlier) {
        tt_expr *earlier = whole_setting(layer);
        if (earlier && (earlier->kind != TT_EXPR_RECORD || merged->kind != TT_EXPR_RECORD)) break;
        for (const tt_expr_item *item = merged->items; item; item = item->next)
            tt_parser_replace(&p, earlier, *item);
        merged = earlier;
    }
    return tt_document_failed(p.document) ? NULL : merged;
}

const tt_expr *tt_parse_library(tt_document *document) {
    const char *const texts[] = {tt_nodes_bs, tt_layers_bs, tt_recurrent_bs};
    tt_parser p = {document, .is_library = true};
    tt_expr *library = tt_parser_new(&p, TT_EXPR_RECORD, NULL);
    for (size_t i = 0; i < TT_COUNT(texts); i++) {
        p.at = texts[i];
        tt_parser_advance(&p);
        all_fields(&p, library);
    }
    return tt_document_failed(document) ? NULL : library;
}
