/* Expressions to values. */
#include <math.h>
#include <strings.h>

#include "cntk/script/evaluation/evaluator.h"

/* A layer of Sequential takes about 10 levels. The stack that a level takes depends on the build.
 */
enum { MAX_DEPTH = 4000, MAX_STACK_BYTES = 4 << 20 };
enum { MAX_ELEMENTS = 100000, MAX_INDEX = 1000000000, WORK_OF_A_STEP = 10 };

static const tt_value failed = {TT_FAILED};

tt_value tt_script_force(tt_evaluator *e, tt_thunk *thunk) {
    if (tt_script_failed(e)) return failed;
    if (thunk->state == TT_DONE) return thunk->value;
    if (thunk->state == TT_UNDER_WAY && e->size_wanted)
        return TT_SCRIPT_FAIL(e, *e->size_wanted,
                              "this needs the size of a node inside a loop, which is not known "
                              "until the loop is complete; give the size as a number");
    if (thunk->state == TT_UNDER_WAY)
        return TT_SCRIPT_FAIL(e, tt_place_of(thunk->expr, thunk->context),
                              "'%s' is defined in terms of itself; a loop of nodes must pass "
                              "through PastValue or FutureValue",
                              thunk->name ? thunk->name : "this");
    thunk->state = TT_UNDER_WAY;
    thunk->value = tt_script_evaluate(e, thunk->expr, thunk->context);
    thunk->state = TT_DONE;
    if (thunk->names_node && thunk->value.kind == TT_A_NODE)
        tt_sketch_claim(thunk->value.node, thunk->context.path);
    return thunk->value;
}

tt_value tt_script_plain(tt_evaluator *e, tt_value value) {
    while (value.kind == TT_A_RECORD && value.record->result) {
        tt_thunk *result = value.record->result;
        if (!tt_script_work(e, WORK_OF_A_STEP, tt_place_of(result->expr, result->context)))
            return failed;
        value = tt_script_force(e, result);
    }
    return value;
}

static tt_value make_record(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    tt_scope *record = TT_SCRIPT_NEW(e, tt_scope, 1);
    tt_thunk *field = TT_SCRIPT_NEW(e, tt_thunk, expr->n_items);
    if (!record || !field) return failed;
    *record = (tt_scope){field, expr->n_items, context.scope};
    for (const tt_expr_item *item = expr->items; item; item = item->next, field++) {
        tt_context own = {record, tt_script_extend(e, context.path, item->name, false),
                          context.caller};
        *field = (tt_thunk){item->name, item->value, own, .names_node = *item->name != '_'};
        if (expr->text && strcasecmp(expr->text, item->name) == 0) record->result = field;
    }
    return (tt_value){TT_A_RECORD, .record = record};
}

static tt_value make_function(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    tt_closure *function = TT_SCRIPT_NEW(e, tt_closure, 1);
    if (!function) return failed;
    *function = (tt_closure){.definition = expr, .scope = context.scope};
    return (tt_value){TT_A_FUNCTION, .function = function};
}

static const tt_name_path *with_index(tt_evaluator *e, const tt_name_path *path, double index,
                                      bool is_weak) {
    const char *label =
        tt_document_format(e->document, "%s%.0f", index < 0 ? "m" : "", fabs(index));
    return tt_script_extend(e, path, label, is_weak);
}

/* The library's arrays only gather inputs, so they add nothing to names. */
static tt_elements *make_list(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    tt_elements *array = tt_script_new_array(e, expr->n_items);
    size_t i = 0;
    for (const tt_expr_item *item = expr->items; array && item; item = item->next, i++) {
        array->items[i] = (tt_thunk){NULL, item->value, context};
        if (expr->origin)
            array->items[i].context.path = with_index(e, context.path, (double)i, true);
    }
    return array;
}

static tt_value join(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    tt_elements *parts = make_list(e, expr, context);
    size_t count = 0;
    for (size_t i = 0; parts && i < parts->count; i++) {
        tt_value part = tt_script_force(e, &parts->items[i]);
        count += part.kind == TT_AN_ARRAY ? part.array->count : 1;
    }
    if (count > MAX_ELEMENTS)
        return TT_SCRIPT_FAIL(e, tt_place_of(expr, context), "an array has at most %d elements",
                              MAX_ELEMENTS);
    tt_elements *all = tt_script_new_array(e, count);
    for (size_t i = 0, n = 0; parts && all && i < parts->count; i++) {
        tt_value part = parts->items[i].value;
        if (part.kind != TT_AN_ARRAY) all->items[n++] = parts->items[i];
        for (size_t k = 0; part.kind == TT_AN_ARRAY && k < part.array->count; k++)
            all->items[n++] = tt_ready(NULL, tt_script_force(e, &part.array->items[k]));
    }
    return tt_script_failed(e) ? failed : tt_array_value(all);
}

static double index_of(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    tt_script_place place = tt_place_of(expr, context);
    tt_value index =
        tt_script_expect(e, tt_script_evaluate(e, expr, context), TT_A_NUMBER, "an index", place);
    if (index.kind == TT_FAILED) return 0;
    if (index.number == floor(index.number) && fabs(index.number) <= MAX_INDEX) return index.number;
    TT_SCRIPT_FAIL(e, place, "%.12g cannot be an index", index.number);
    return 0;
}

static tt_value make_range(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    double first = index_of(e, expr->parts[0], context);
    double count = index_of(e, expr->parts[1], context) - first + 1;
    if (count < 0 || count > MAX_ELEMENTS)
        return TT_SCRIPT_FAIL(e, tt_place_of(expr, context),
                              "this array would have %.0f elements, but must have from 0 to %d",
                              count, MAX_ELEMENTS);
    tt_elements *array = tt_script_new_array(e, (size_t)count);
    tt_thunk *indexes = TT_SCRIPT_NEW(e, tt_thunk, (size_t)count);
    tt_scope *scopes = TT_SCRIPT_NEW(e, tt_scope, (size_t)count);
    if (!array || !indexes || !scopes) return failed;
    array->first_index = first;
    for (size_t i = 0; i < array->count; i++) {
        indexes[i] = tt_ready(expr->text, tt_number_value(first + (double)i));
        scopes[i] = (tt_scope){&indexes[i], 1, context.scope};
        tt_context own = {&scopes[i], with_index(e, context.path, first + (double)i, false),
                          context.caller};
        array->items[i] = (tt_thunk){NULL, expr->parts[2], own, .names_node = true};
    }
    return tt_array_value(array);
}

static tt_value element(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    tt_script_place place = tt_place_of(expr, context);
    tt_value of = tt_script_expect(e, tt_script_evaluate(e, expr->parts[0], context), TT_AN_ARRAY,
                                   "what is indexed", place);
    double index = index_of(e, expr->parts[1], context);
    if (of.kind == TT_FAILED || tt_script_failed(e)) return failed;
    double first = of.array->first_index, last = first + (double)of.array->count - 1;
    if (index < first || index > last)
        return TT_SCRIPT_FAIL(e, place, "the index %.0f is outside the array's %.0f..%.0f", index,
                              first, last);
    return tt_script_force(e, &of.array->items[(size_t)(index - first)]);
}

static tt_value choose(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    const tt_expr *test = expr->parts[0];
    tt_value holds = tt_script_expect(e, tt_script_evaluate(e, test, context), TT_A_TRUTH,
                                      test->kind == TT_EXPR_NAME ? test->text : "the condition",
                                      tt_place_of(test, context));
    if (holds.kind == TT_FAILED) return failed;
    return tt_script_evaluate(e, expr->parts[holds.truth ? 1 : 2], context);
}

static tt_value refuse_object(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    return tt_script_fail(e, tt_place_of(expr, context),
                          TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                                  "tutti has no 'new %.80s'; for a node, use the library or Op",
                                  expr->text));
}

static tt_value dispatch(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    switch (expr->kind) {
    case TT_EXPR_NUMBER: return tt_number_value(expr->number);
    case TT_EXPR_TRUTH: return tt_truth_value(expr->number != 0);
    case TT_EXPR_STRING: return tt_string_value(expr->text);
    case TT_EXPR_NAME:
    case TT_EXPR_MACRO: return tt_script_look_up(e, expr, context);
    case TT_EXPR_MEMBER:
        return tt_script_member(e, expr, tt_script_evaluate(e, expr->parts[0], context),
                                tt_place_of(expr, context));
    case TT_EXPR_INDEX: return element(e, expr, context);
    case TT_EXPR_CALL: return tt_script_call(e, expr, context);
    case TT_EXPR_FUNCTION: return make_function(e, expr, context);
    case TT_EXPR_RECORD: return make_record(e, expr, context);
    case TT_EXPR_LIST: return tt_array_value(make_list(e, expr, context));
    case TT_EXPR_JOIN: return join(e, expr, context);
    case TT_EXPR_RANGE: return make_range(e, expr, context);
    case TT_EXPR_IF: return choose(e, expr, context);
    case TT_EXPR_NEW: return refuse_object(e, expr, context);
    default: return tt_script_operate(e, expr, context);
    }
}

static bool is_too_deep(tt_evaluator *e) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (e->depth == 0) e->stack_top = here;
    return e->depth == MAX_DEPTH || here + MAX_STACK_BYTES < e->stack_top;
}

tt_value tt_script_evaluate(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    if (!tt_script_work(e, WORK_OF_A_STEP, tt_place_of(expr, context))) return failed;
    if (is_too_deep(e))
        return TT_SCRIPT_FAIL(e, tt_place_of(expr, context),
                              "evaluation nests too deep; does a recursion run away?");
    e->depth++;
    tt_value value = dispatch(e, expr, context);
    e->depth--;
    return tt_script_failed(e) ? failed : value;
}
