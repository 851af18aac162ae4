/* Calling functions. An argument is evaluated where it was written, and only if it is needed. */
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "cntk/script/evaluation/evaluator.h"

static const tt_value failed = {TT_FAILED};

static const struct {
    const char *word;
    unsigned role;
} tags[] = {
    {"criterion", TUTTI_ROLE_LOSS},
    {"criteria", TUTTI_ROLE_LOSS},
    {"evaluation", TUTTI_ROLE_METRIC},
    {"eval", TUTTI_ROLE_METRIC},
    {"output", TUTTI_ROLE_OUTPUT},
    {"feature", 0},
    {"label", 0},
    {"", 0},
};

/* The F of F(x), a.F(x) and F{1}(x); NULL if there is none. */
static const char *function_name(const tt_expr *call) {
    while (call->kind == TT_EXPR_CALL || call->kind == TT_EXPR_INDEX)
        call = call->parts[0];
    bool is_named =
        call->kind == TT_EXPR_NAME || call->kind == TT_EXPR_MACRO || call->kind == TT_EXPR_MEMBER;
    return is_named ? call->text : NULL;
}

tt_context tt_script_inside(tt_evaluator *e, const tt_expr *part, tt_context context) {
    if (part->kind == TT_EXPR_CALL && part->origin)
        context.path = tt_script_extend(e, context.path, function_name(part), true);
    return context;
}

typedef struct invocation {
    tt_evaluator *e;
    const tt_expr *expr;
    const char *name;
    tt_context context; /* of the caller */
    tt_script_place place;
    const tt_expr_item *tag; /* an argument that the function itself does not take */
} invocation;

static tt_thunk argument_of(const invocation *call, const char *name, const tt_expr_item *given) {
    return (tt_thunk){name, given->value, tt_script_inside(call->e, given->value, call->context)};
}

static bool is_called(const invocation *call, const char *given, const char *name) {
    return (call->expr->is_ndl ? strcasecmp(given, name) : strcmp(given, name)) == 0;
}

/* The library marks with '_' an optional argument that may also be given by position. */
static bool is_either_way(const tt_expr_item *parameter) {
    return !parameter->origin && parameter->value && *parameter->name == '_';
}

static const char *public_name(const tt_expr_item *parameter) {
    return parameter->name + is_either_way(parameter);
}

static void fail_count(const invocation *call, size_t wanted) {
    size_t given = 0;
    for (const tt_expr_item *item = call->expr->items; item; item = item->next)
        given += !item->name;
    TT_SCRIPT_FAIL(call->e, call->place, "%s takes %zu argument%s by position, but is given %zu",
                   call->name, wanted, wanted == 1 ? "" : "s", given);
}

static void bind_positional(const invocation *call, const tt_expr *definition, tt_thunk *fields) {
    const tt_expr_item *given = call->expr->items;
    size_t wanted = 0;
    bool is_short = false;
    for (const tt_expr_item *own = definition->items; own; own = own->next, fields++) {
        if (own->value && !is_either_way(own)) continue;
        wanted += !own->value;
        while (given && given->name)
            given = given->next;
        is_short |= !given && !own->value;
        if (!given) continue;
        *fields = argument_of(call, own->name, given);
        given = given->next;
    }
    while (given && given->name)
        given = given->next;
    if (given || is_short) fail_count(call, wanted);
}

static void fail_named(const invocation *call, const tt_expr *definition, const char *name) {
    tt_suggestion suggestion = {.word = name};
    for (const tt_expr_item *own = definition->items; own; own = own->next)
        if (own->value) tt_suggestion_offer(&suggestion, public_name(own));
    if (suggestion.nearest)
        TT_SCRIPT_FAIL(call->e, call->place,
                       "%s has no optional argument '%.80s'; the nearest is '%s'", call->name, name,
                       suggestion.nearest);
    else
        TT_SCRIPT_FAIL(call->e, call->place, "%s has no optional arguments, but is given '%.80s'",
                       call->name, name);
}

static void bind_named(invocation *call, const tt_expr *definition, const tt_expr_item *given,
                       tt_thunk *fields) {
    if (!tt_script_work(call->e, definition->n_items, call->place)) return;
    for (const tt_expr_item *own = definition->items; own; own = own->next, fields++) {
        if (!own->value || !is_called(call, given->name, public_name(own))) continue;
        if (fields->expr)
            TT_SCRIPT_FAIL(call->e, call->place, "%s is given '%s' twice", call->name, given->name);
        *fields = argument_of(call, own->name, given);
        return;
    }
    if (is_called(call, given->name, "tag"))
        call->tag = given;
    else
        fail_named(call, definition, given->name);
}

static const tt_caller *with_call(tt_evaluator *e, const tt_caller *outer, const char *function,
                                  const char *origin) {
    if (!origin) return outer;
    tt_caller *caller = TT_SCRIPT_NEW(e, tt_caller, 1);
    if (caller) *caller = (tt_caller){function, origin, outer};
    return caller;
}

static tt_context context_of_body(const invocation *call, const tt_closure *function) {
    tt_context inner = call->context;
    inner.caller = with_call(call->e, inner.caller, call->name, call->expr->origin);
    const tt_caller *maker = function->home.caller;
    if (function->is_layer) inner.path = function->home.path;
    if (maker && maker->origin != call->expr->origin)
        inner.caller = with_call(call->e, inner.caller, maker->function, maker->origin);
    return inner;
}

static tt_value call_defined(invocation *call, const tt_closure *function) {
    tt_evaluator *e = call->e;
    const tt_expr *definition = function->definition;
    tt_scope *scope = TT_SCRIPT_NEW(e, tt_scope, 1);
    tt_thunk *fields = TT_SCRIPT_NEW(e, tt_thunk, definition->n_items);
    if (!scope || !fields) return failed;
    *scope = (tt_scope){fields, definition->n_items, function->scope};
    bind_positional(call, definition, fields);
    for (const tt_expr_item *given = call->expr->items; given; given = given->next)
        if (given->name) bind_named(call, definition, given, fields);
    tt_context inner = context_of_body(call, function);
    inner.scope = scope;
    for (const tt_expr_item *own = definition->items; own; own = own->next, fields++)
        if (!fields->expr) *fields = (tt_thunk){own->name, own->value, inner, .is_default = true};
    tt_value result = tt_script_evaluate(e, definition->parts[0], inner);
    if (function->is_layer && result.kind == TT_A_NODE) tt_sketch_claim(result.node, inner.path);
    return result;
}

static tt_value call_builtin(invocation *call, const tt_builtin *builtin) {
    tt_builtin_call own = {call->e, call->context, call->place};
    own.arguments = TT_SCRIPT_NEW(call->e, tt_thunk, call->expr->n_items);
    if (!own.arguments) return failed;
    for (const tt_expr_item *given = call->expr->items; given; given = given->next)
        if (!given->name) own.arguments[own.n_arguments++] = argument_of(call, NULL, given);
    if (own.n_arguments != builtin->n_positional) fail_count(call, builtin->n_positional);
    for (const tt_expr_item *given = call->expr->items; given; given = given->next) {
        if (!given->name) continue;
        if (is_called(call, given->name, "tag"))
            call->tag = given;
        else if (builtin->takes_named)
            own.arguments[own.n_arguments++] = argument_of(call, given->name, given);
        else
            fail_named(call, &(tt_expr){0}, given->name);
    }
    return tt_script_failed(call->e) ? failed : builtin->run(&own);
}

static void apply_tag(const invocation *call, tt_value result) {
    tt_evaluator *e = call->e;
    tt_value tag = tt_script_expect(e, tt_script_evaluate(e, call->tag->value, call->context),
                                    TT_A_STRING, "a tag", call->place);
    result = tt_script_expect(e, result, TT_A_NODE, "what has a tag", call->place);
    if (tag.kind == TT_FAILED || result.kind == TT_FAILED) return;
    for (size_t i = 0; i < TT_COUNT(tags); i++) {
        if (strcasecmp(tag.text, tags[i].word) != 0) continue;
        result.node->roles |= tags[i].role;
        return;
    }
    TT_SCRIPT_FAIL(e, call->place,
                   "there is no tag '%.80s'; use feature, label, criterion, evaluation or output",
                   tag.text);
}

static const char *describe_callee(const tt_expr *callee) {
    if (callee->kind == TT_EXPR_NAME || callee->kind == TT_EXPR_MEMBER) return callee->text;
    return callee->origin ? "what is called" : "each layer";
}

/* The library calls a function of the user's by a name that the user has never seen. */
static const char *name_in_errors(const tt_expr *call, const tt_closure *function) {
    const char *own = function->definition ? function->definition->text : NULL;
    const char *name = !call->origin && own && *own != '_' ? own : function_name(call);
    return name && (call->origin || *name != '_') ? name : "a function";
}

tt_value tt_script_call(tt_evaluator *e, const tt_expr *call, tt_context context) {
    tt_script_place place = tt_place_of(call, context);
    tt_value callee = tt_script_expect(e, tt_script_evaluate(e, call->parts[0], context),
                                       TT_A_FUNCTION, describe_callee(call->parts[0]), place);
    if (callee.kind == TT_FAILED) return failed;
    invocation own = {e, call, name_in_errors(call, callee.function), context, place};
    tt_value result = callee.function->builtin ? call_builtin(&own, callee.function->builtin)
                                               : call_defined(&own, callee.function);
    if (own.tag) apply_tag(&own, result);
    return result;
}
