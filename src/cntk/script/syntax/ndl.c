/* NDL, CNTK's older language: variables, calls and macros. A macro's body is a record that also
 * stands for one of its variables. */
#include <string.h>
#include <strings.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/source.h"
#include "cntk/script/syntax/parser.h"

/* Older recipes leave these without quotes, as in tag=Output. */
static const char *const bare_words[] = {
    "feature", "label",      "criterion", "criteria", "evaluation",    "eval",
    "output",  "fixedValue", "uniform",   "gaussian", "glorotUniform", "glorotNormal",
    "xavier",  "heUniform",  "heNormal",  "fromFile", "multiSeq",      "zero"};

static tt_expr *value(tt_parser *p, const char *argument_name);

static bool is_bare_word(const tt_expr *atom, const char *argument_name) {
    if (!argument_name ||
        (strcasecmp(argument_name, "tag") != 0 && strcasecmp(argument_name, "init") != 0))
        return false;
    for (size_t i = 0; i < TT_COUNT(bare_words); i++)
        if (strcasecmp(atom->text, bare_words[i]) == 0) return true;
    return false;
}

/* NDL has no types, so "false" and False are both false. */
static void read_as_truth(tt_expr *atom) {
    bool is_true = strcasecmp(atom->text, "true") == 0;
    if (!is_true && strcasecmp(atom->text, "false") != 0) return;
    atom->kind = TT_EXPR_TRUTH;
    atom->number = is_true;
}

/* RowStack takes any number of nodes, where the library takes an array. */
static void gather_arguments(tt_parser *p, tt_expr *call) {
    tt_expr *array = tt_parser_new(p, TT_EXPR_JOIN, NULL);
    if (!array) return;
    const tt_expr_item *item = call->items;
    *call = (tt_expr){TT_EXPR_CALL, true, .origin = call->origin, .parts = {call->parts[0]}};
    tt_parser_add(p, call, (tt_expr_item){NULL, call->origin, array});
    for (; item; item = item->next)
        tt_parser_add(p, item->name ? call : array, *item);
}

static tt_expr *call_of(tt_parser *p, tt_expr *name) {
    name->kind = TT_EXPR_MACRO;
    tt_expr *call = tt_parser_new(p, TT_EXPR_CALL, name);
    tt_parser_expect(p, "(");
    tt_parser_arguments(p, call, ")", value);
    if (call && strcasecmp(name->text, "RowStack") == 0) gather_arguments(p, call);
    return call;
}

static tt_expr *reference(tt_parser *p, const char *argument_name) {
    bool is_negative = tt_parser_accept(p, "-");
    if (is_negative && p->word.kind != TT_WORD_NUMBER) tt_parser_fail_expecting(p, "a number");
    tt_expr *result = tt_parser_take_atom(p);
    if (result && is_negative) result->number = -result->number;
    if (result) read_as_truth(result);
    if (!result || result->kind != TT_EXPR_NAME) return result;
    if (tt_parser_sees(p, "(")) return call_of(p, result);
    if (is_bare_word(result, argument_name)) result->kind = TT_EXPR_STRING;
    while (result && tt_parser_accept(p, ".")) {
        result = tt_parser_new(p, TT_EXPR_MEMBER, result);
        if (result) result->text = tt_parser_take_name(p);
    }
    return result;
}

/* (a, b) or (a:b) */
static tt_expr *list(tt_parser *p) {
    tt_expr *array = tt_parser_new(p, TT_EXPR_JOIN, NULL);
    while (!tt_parser_accept(p, ")") && !tt_document_failed(p->document)) {
        tt_parser_add(p, array, (tt_expr_item){NULL, array ? array->origin : NULL, value(p, NULL)});
        if (!tt_parser_accept(p, ",")) tt_parser_accept(p, ";");
    }
    return array;
}

/* a, or a:b:c */
static tt_expr *references(tt_parser *p, const char *argument_name) {
    tt_expr *first = reference(p, argument_name);
    if (!first || !tt_parser_sees(p, ":")) return first;
    tt_expr *array = tt_parser_new(p, TT_EXPR_JOIN, NULL);
    tt_parser_add(p, array, (tt_expr_item){NULL, first->origin, first});
    while (tt_parser_accept(p, ":"))
        tt_parser_add(p, array, (tt_expr_item){NULL, first->origin, reference(p, NULL)});
    return array;
}

static tt_expr *value(tt_parser *p, const char *argument_name) {
    tt_expr *result = NULL;
    if (tt_parser_descend(p))
        result = tt_parser_accept(p, "(") ? list(p) : references(p, argument_name);
    p->depth--;
    return result;
}

static void statements(tt_parser *p, tt_expr *record);

static bool sees_block(const tt_parser *p) {
    return tt_parser_sees(p, "[") || tt_parser_sees(p, "{");
}

static tt_expr *block(tt_parser *p) {
    const char *closing = tt_parser_sees(p, "[") ? "]" : "}";
    tt_expr *record = tt_parser_new(p, TT_EXPR_RECORD, NULL);
    tt_parser_advance(p);
    if (tt_parser_descend(p)) statements(p, record);
    p->depth--;
    if (!tt_parser_accept(p, closing))
        tt_parser_fail_expecting(p, tt_document_format(p->document, "a name or '%s'", closing));
    return record;
}

/* A macro stands for its variable of the same name, or else for its last. */
static tt_expr *macro_body(tt_parser *p, const char *name) {
    if (!sees_block(p)) return value(p, NULL);
    tt_expr *body = block(p);
    if (!body || !body->last_item) return body;
    body->text = body->last_item->name;
    for (const tt_expr_item *item = body->items; item; item = item->next)
        if (strcasecmp(item->name, name) == 0) body->text = item->name;
    return body;
}

/* The definition of a macro, or a call whose result gets no name. */
static void macro_statement(tt_parser *p, tt_expr *record, tt_expr_item item) {
    tt_expr *name = tt_parser_take_atom(p), *call = name ? call_of(p, name) : NULL;
    if (!call) return;
    item.value = call;
    if (tt_parser_accept(p, "=") || sees_block(p)) {
        item.name = name->text;
        tt_parser_define(p, call, name->text, macro_body(p, name->text));
    } else {
        item.name = tt_document_format(p->document, "_%zu", record->n_items);
    }
    tt_parser_add(p, record, item);
}

static void statements(tt_parser *p, tt_expr *record) {
    while (!tt_document_failed(p->document)) {
        if (tt_parser_accept(p, ";")) continue;
        if (p->word.kind != TT_WORD_NAME) return;
        tt_expr_item item = {.origin = tt_parser_origin(p)};
        if (tt_parser_sees_name_before(p, "(")) {
            macro_statement(p, record, item);
            continue;
        }
        item.name = tt_parser_take_name(p);
        tt_parser_expect(p, "=");
        item.value = sees_block(p) ? block(p) : value(p, NULL);
        tt_parser_add(p, record, item);
    }
}

static const tt_expr *read_script(const char *path, const tt_setting *named_by) {
    tt_setting file = tt_document_read_more(named_by->document, path, named_by->origin);
    tt_parser p = tt_parser_open(&file, true);
    tt_expr *script = tt_parser_new(&p, TT_EXPR_RECORD, NULL);
    statements(&p, script);
    if (p.word.kind != TT_WORD_END) tt_parser_fail_expecting(&p, "a name");
    return tt_document_failed(p.document) ? NULL : script;
}

/* Collects the statements that are in force. Later ones replace earlier ones. */
typedef struct assembly {
    tt_parser p;
    tt_block *builder;
    const tt_expr *file; /* networkDescription, or NULL */
    tt_expr *all;
} assembly;

static const tt_expr_item *find(const tt_expr *script, const char *name) {
    for (const tt_expr_item *item = script ? script->items : NULL; item; item = item->next)
        if (strcasecmp(item->name, name) == 0) return item;
    return NULL;
}

static void take_statements(assembly *a, const tt_expr *script) {
    for (const tt_expr_item *item = script ? script->items : NULL; item; item = item->next)
        if (item->value->kind != TT_EXPR_RECORD && strcasecmp(item->name, "run") != 0 &&
            strcasecmp(item->name, "load") != 0)
            tt_parser_replace(&a->p, a->all, *item);
}

/* A block of the config, after those that it is merged into. */
static void take_block(assembly *a, tt_setting *setting) {
    if (tt_parser_descend(&a->p) && setting->earlier) take_block(a, setting->earlier);
    a->p.depth--;
    tt_parser p = tt_parser_open(setting, true);
    if (!sees_block(&p)) tt_parser_fail_expecting(&p, "a block of NDL");
    const tt_expr *section = block(&p);
    if (!tt_document_failed(p.document)) take_statements(a, section);
}

static void take_section(assembly *a, const char *name, const char *origin) {
    const tt_expr_item *section = find(a->file, name);
    tt_setting *in_config = section ? NULL : tt_block_get(a->builder, name);
    if (section && section->value->kind == TT_EXPR_RECORD)
        take_statements(a, section->value);
    else if (in_config)
        take_block(a, in_config);
    else
        tt_document_fail(a->p.document, TUTTI_ERR_USAGE, origin, "there is no section %s = [ ]",
                         name);
}

static void take_named(assembly *a, const tt_expr *names) {
    if (names->kind == TT_EXPR_NAME || names->kind == TT_EXPR_STRING)
        take_section(a, names->text, names->origin);
    else if (names->kind != TT_EXPR_JOIN)
        tt_document_fail(a->p.document, TUTTI_ERR_USAGE, names->origin,
                         "expected the names of sections");
    else
        for (const tt_expr_item *item = names->items; item; item = item->next)
            take_named(a, item->value);
}

/* The builder's key wins over the file's. */
static bool take_sections(assembly *a, const char *key) {
    tt_setting_list names = tt_setting_array(tt_block_get_own(a->builder, key));
    for (size_t i = 0; i < names.count; i++)
        take_section(a, names.items[i].text, names.items[i].origin);
    const tt_expr_item *in_file = names.count ? NULL : find(a->file, key);
    if (in_file) take_named(a, in_file->value);
    return names.count || in_file;
}

/* Paths joined by '+' */
static void take_macro_files(assembly *a, const tt_setting *setting) {
    for (const char *at = tt_setting_text(setting, ""); *at; at += *at == '+') {
        size_t length = strcspn(at, "+");
        take_statements(a, read_script(tt_document_substring(a->p.document, at, length), setting));
        at += length;
    }
}

const tt_expr *tt_parse_ndl(tt_block *builder) {
    assembly a = {{builder->document, .line = builder->setting->line, .is_ndl = true}, builder};
    a.all = tt_parser_new(&a.p, TT_EXPR_RECORD, NULL);
    take_macro_files(&a, tt_block_get(builder, "ndlMacros"));
    const tt_setting *description = tt_block_get(builder, "networkDescription");
    if (description) a.file = read_script(description->text, description);
    take_statements(&a, a.file);
    take_sections(&a, "load");
    if (!take_sections(&a, "run") && !description)
        tt_block_fail_missing(builder, "networkDescription", "networkDescription, or run");
    return tt_document_failed(builder->document) ? NULL : a.all;
}
