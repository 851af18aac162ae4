/* Operators, on plain values and on nodes. */
#include <math.h>
#include <string.h>

#include "cntk/script/evaluation/evaluator.h"

enum { MAX_STRING_BYTES = 4096 };

typedef struct operation {
    tt_evaluator *e;
    const char *symbol;
    const tt_name_path *path;
    tt_script_place place;
} operation;

static bool is(const operation *o, const char *symbol) {
    return strcmp(o->symbol, symbol) == 0;
}

static tt_value fail_operands(const operation *o, tt_value a, tt_value b) {
    return TT_SCRIPT_FAIL(o->e, o->place, "'%s' cannot take %s and %s", o->symbol,
                          tt_script_describe(o->e, a), tt_script_describe(o->e, b));
}

static tt_value scaled(const operation *o, tt_sketch *x, double factor) {
    tt_sketch scale = {TT_SKETCH_OP, "scale", o->path, o->place, 1, {x}};
    return tt_node_value(tt_script_new_op(o->e, scale, "factor", factor));
}

static tt_value on_nodes(const operation *o, tt_value a, tt_value b) {
    static const char *const ops[][2] = {
        {"+", "plus"}, {"-", "minus"}, {".*", "multiply"}, {"/", "divide"}, {"*", "times"}};
    bool multiplies = is(o, "*") || is(o, ".*");
    if (multiplies && a.kind == TT_A_NUMBER) return scaled(o, b.node, a.number);
    if (multiplies && b.kind == TT_A_NUMBER) return scaled(o, a.node, b.number);
    for (size_t i = 0; i < TT_COUNT(ops); i++) {
        if (!is(o, ops[i][0])) continue;
        tt_sketch op = {is(o, "*") ? TT_SKETCH_PRODUCT : TT_SKETCH_OP, ops[i][1], o->path, o->place,
                        2};
        op.inputs[0] = tt_script_as_node(o->e, a, o->path, o->place);
        op.inputs[1] = tt_script_as_node(o->e, b, o->path, o->place);
        return tt_node_value(tt_script_new_node(o->e, op));
    }
    return fail_operands(o, a, b);
}

static tt_value on_numbers(const operation *o, double a, double b) {
    if (is(o, "==") || is(o, "!=")) return tt_truth_value((a == b) == is(o, "=="));
    if (is(o, "<") || is(o, ">=")) return tt_truth_value((a < b) == is(o, "<"));
    if (is(o, ">") || is(o, "<=")) return tt_truth_value((a > b) == is(o, ">"));
    double result = a * b;
    if (is(o, "+")) result = a + b;
    if (is(o, "-")) result = a - b;
    if (is(o, "/")) result = a / b;
    if (is(o, "%")) result = fmod(a, b);
    if (is(o, "**")) result = pow(a, b);
    if (isfinite(result)) return tt_number_value(result);
    return TT_SCRIPT_FAIL(o->e, o->place, "%.12g %s %.12g is no finite number", a, o->symbol, b);
}

static tt_value joined(const operation *o, const char *a, const char *b) {
    size_t length = strlen(a) + strlen(b);
    if (length > MAX_STRING_BYTES)
        return TT_SCRIPT_FAIL(o->e, o->place, "a string has at most %d bytes", MAX_STRING_BYTES);
    o->e->bytes += length;
    return tt_string_value(tt_document_format(o->e->document, "%s%s", a, b));
}

static tt_value on_others(const operation *o, tt_value a, tt_value b) {
    if (a.kind != b.kind) return fail_operands(o, a, b);
    if (a.kind == TT_A_STRING && is(o, "+")) return joined(o, a.text, b.text);
    if (!is(o, "==") && !is(o, "!=")) return fail_operands(o, a, b);
    switch (a.kind) {
    case TT_A_STRING:
        o->e->work += strlen(a.text) / 16;
        return tt_truth_value((strcmp(a.text, b.text) == 0) == is(o, "=="));
    case TT_A_TRUTH: return tt_truth_value((a.truth == b.truth) == is(o, "=="));
    case TT_A_FUNCTION: return tt_truth_value((a.function == b.function) == is(o, "=="));
    default: return fail_operands(o, a, b);
    }
}

static tt_value on_one(const operation *o, tt_value a) {
    if (is(o, "!") && a.kind == TT_A_TRUTH) return tt_truth_value(!a.truth);
    double sign = is(o, "-") ? -1 : 1;
    if (!is(o, "!") && a.kind == TT_A_NUMBER) return tt_number_value(sign * a.number);
    if (!is(o, "!") && a.kind == TT_A_NODE) return scaled(o, a.node, sign);
    return TT_SCRIPT_FAIL(o->e, o->place, "'%s' cannot take %s", o->symbol,
                          tt_script_describe(o->e, a));
}

static tt_value operand(tt_evaluator *e, const tt_expr *part, tt_context context) {
    return tt_script_plain(e, tt_script_evaluate(e, part, tt_script_inside(e, part, context)));
}

static bool serves_as_node(tt_value value) {
    return value.kind == TT_A_NODE || value.kind == TT_A_NUMBER;
}

tt_value tt_script_operate(tt_evaluator *e, const tt_expr *expr, tt_context context) {
    const operation o = {e, expr->text, context.path, tt_place_of(expr, context)};
    tt_value a = operand(e, expr->parts[0], context);
    if (a.kind == TT_FAILED) return a;
    if (expr->kind == TT_EXPR_UNARY) return on_one(&o, a);
    bool is_logical = is(&o, "&&") || is(&o, "||");
    if (is_logical && a.kind == TT_A_TRUTH && a.truth == is(&o, "||")) return a;
    tt_value b = operand(e, expr->parts[1], context);
    if (b.kind == TT_FAILED) return b;
    if (is_logical) return a.kind == TT_A_TRUTH && b.kind == a.kind ? b : fail_operands(&o, a, b);
    if (a.kind == TT_A_NUMBER && b.kind == TT_A_NUMBER) return on_numbers(&o, a.number, b.number);
    return serves_as_node(a) && serves_as_node(b) ? on_nodes(&o, a, b) : on_others(&o, a, b);
}
