/* Failures, limits, memory, and values as the kind that something needs. */
#include <string.h>

#include "cntk/script/evaluation/evaluator.h"

/* Some hundred times what the largest network needs. */
enum { MAX_WORK = 100000000, MAX_MIB = 128, MAX_NAME_BYTES = 500 };

tt_value tt_script_fail(tt_evaluator *e, tt_script_place place, tutti_status status) {
    tt_document_check(e->document, NULL, tt_script_error_at(place, status));
    return (tt_value){TT_FAILED};
}

bool tt_script_work(tt_evaluator *e, uint64_t amount, tt_script_place place) {
    e->work += amount;
    if (!tt_script_failed(e) && (e->work > MAX_WORK || e->bytes > (uint64_t)MAX_MIB << 20))
        TT_SCRIPT_FAIL(e, place, "working this out takes too much %s; does a recursion run away?",
                       e->work > MAX_WORK ? "time" : "memory");
    return !tt_script_failed(e);
}

/* The limit is enforced by the next step, which knows its place. */
void *tt_script_alloc(tt_evaluator *e, size_t count, size_t size) {
    if (tt_script_failed(e)) return NULL;
    e->bytes += count * size;
    return tt_document_alloc(e->document, tt_max(count, 1), size);
}

const tt_name_path *tt_script_extend(tt_evaluator *e, const tt_name_path *path, const char *label,
                                     bool is_weak) {
    if (!label || *label == '_') return path;
    size_t length = (path ? path->length + 1 : 0) + strlen(label);
    if (length > MAX_NAME_BYTES) return path;
    tt_name_path *longer = TT_SCRIPT_NEW(e, tt_name_path, 1);
    if (longer) *longer = (tt_name_path){label, path, length, is_weak};
    return longer;
}

tt_elements *tt_script_new_array(tt_evaluator *e, size_t count) {
    tt_elements *array = TT_SCRIPT_NEW(e, tt_elements, 1);
    tt_thunk *items = TT_SCRIPT_NEW(e, tt_thunk, count);
    if (!array || !items) return NULL;
    *array = (tt_elements){items, count};
    return array;
}

static const char *const kind_names[] = {
    [TT_FAILED] = "nothing",        [TT_A_NUMBER] = "a number", [TT_A_TRUTH] = "true or false",
    [TT_A_STRING] = "a string",     [TT_AN_ARRAY] = "an array", [TT_A_RECORD] = "a record",
    [TT_A_FUNCTION] = "a function", [TT_A_NODE] = "a node",     [TT_A_MODEL] = "a loaded model"};

const char *tt_script_describe(tt_evaluator *e, tt_value value) {
    switch (value.kind) {
    case TT_A_NUMBER: return tt_document_format(e->document, "the number %.12g", value.number);
    case TT_A_TRUTH: return value.truth ? "true" : "false";
    case TT_A_STRING: return tt_document_format(e->document, "the string '%.80s'", value.text);
    case TT_AN_ARRAY: return value.array->count ? "an array" : "None";
    case TT_A_FUNCTION:
        return value.function->is_layer ? "a layer that is not applied to anything" : "a function";
    default: return kind_names[value.kind];
    }
}

tt_value tt_script_expect(tt_evaluator *e, tt_value value, tt_value_kind kind, const char *what,
                          tt_script_place place) {
    value = tt_script_plain(e, value);
    if (value.kind == kind || value.kind == TT_FAILED) return value;
    return TT_SCRIPT_FAIL(e, place, "%s must be %s, but is %s", what, kind_names[kind],
                          tt_script_describe(e, value));
}

const tt_elements *tt_script_as_array(tt_evaluator *e, tt_value value) {
    value = tt_script_plain(e, value);
    if (value.kind == TT_AN_ARRAY) return value.array;
    tt_elements *array = tt_script_new_array(e, 1);
    if (array) array->items[0] = tt_ready(NULL, value);
    return array;
}

tt_sketch *tt_script_as_node(tt_evaluator *e, tt_value value, const tt_name_path *path,
                             tt_script_place place) {
    value = tt_script_plain(e, value);
    if (value.kind == TT_A_NUMBER)
        return tt_script_new_op(e, (tt_sketch){TT_SKETCH_OP, "constant", path, place}, "value",
                                value.number);
    value = tt_script_expect(e, value, TT_A_NODE, "the input", place);
    return value.kind == TT_A_NODE ? value.node : NULL;
}
