/* The few functions that are written in C. library/ makes all others from them. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "cntk/script/evaluation/evaluator.h"

enum { LARGEST_SIZE = 1 << 24 };

static tt_value argument(const tt_builtin_call *call, size_t index) {
    return tt_script_plain(call->e, tt_script_force(call->e, &call->arguments[index]));
}

static const char *text_of(const tt_builtin_call *call, size_t index, const char *what) {
    tt_value value =
        tt_script_expect(call->e, argument(call, index), TT_A_STRING, what, call->place);
    return value.kind == TT_A_STRING ? value.text : "";
}

static double number_of(const tt_builtin_call *call, tt_value value, const char *what) {
    value = tt_script_plain(call->e, value);
    if (value.kind == TT_A_TRUTH) return value.truth;
    value = tt_script_expect(call->e, value, TT_A_NUMBER, what, call->place);
    return value.kind == TT_A_NUMBER ? value.number : 0;
}

/* One number, or an array of a few. */
static tutti_setting numbers_of(const tt_builtin_call *call, size_t index, const char *name) {
    const tt_elements *array = tt_script_as_array(call->e, argument(call, index));
    tutti_setting setting = {name, array ? tt_min(array->count, TUTTI_MAX_RANK) : 0};
    if (array && array->count > TUTTI_MAX_RANK)
        TT_SCRIPT_FAIL(call->e, call->place, "%s has more than %d numbers", name, TUTTI_MAX_RANK);
    for (size_t i = 0; i < setting.count; i++)
        setting.values[i] = number_of(call, tt_script_force(call->e, &array->items[i]), name);
    return setting;
}

static tt_dims dims_of(const tt_builtin_call *call, size_t index) {
    tutti_setting given = numbers_of(call, index, "a size");
    tt_dims dims = {tt_max(given.count, 1)};
    for (size_t i = 0; i < given.count; i++) {
        double size = given.values[i];
        if (size >= 0 && size <= LARGEST_SIZE && size == floor(size))
            dims.sizes[i] = (size_t)size;
        else
            TT_SCRIPT_FAIL(call->e, call->place,
                           "a size must be a whole number from 1 to %d, but is %.12g", LARGEST_SIZE,
                           size);
    }
    return dims;
}

static tt_sketch sketch_of(const tt_builtin_call *call, tt_sketch_kind kind, const char *op) {
    return (tt_sketch){kind, op, call->context.path, call->place};
}

/* NULL for None. */
static tt_sketch *input_of(const tt_builtin_call *call, tt_value value) {
    if (value.kind == TT_AN_ARRAY && value.array->count == 0) return NULL;
    return tt_script_as_node(call->e, value, call->context.path, call->place);
}

/* The named arguments from `first` on. One that is None is left to the op's default. */
static void take_settings(const tt_builtin_call *call, size_t first, tt_sketch *op) {
    tutti_setting *settings = TT_SCRIPT_NEW(call->e, tutti_setting, call->n_arguments - first);
    op->settings = settings;
    for (size_t i = first; settings && i < call->n_arguments; i++) {
        settings[op->n_settings] = numbers_of(call, i, call->arguments[i].name);
        op->n_settings += settings[op->n_settings].count > 0;
    }
}

/* Op (name, inputs, setting = value, ...) */
static tt_value apply_op(const tt_builtin_call *call) {
    tt_sketch op = sketch_of(call, TT_SKETCH_OP, text_of(call, 0, "the op's name"));
    const tt_elements *inputs = tt_script_as_array(call->e, argument(call, 1));
    if (inputs && inputs->count > TT_MAX_SKETCH_INPUTS)
        return TT_SCRIPT_FAIL(call->e, call->place, "an op takes at most %d inputs",
                              TT_MAX_SKETCH_INPUTS);
    for (; inputs && op.n_inputs < inputs->count; op.n_inputs++)
        op.inputs[op.n_inputs] =
            input_of(call, tt_script_force(call->e, &inputs->items[op.n_inputs]));
    take_settings(call, 2, &op);
    return tt_node_value(tt_script_new_node(call->e, op));
}

/* _Delay (op, dims, x, initial, setting = value, ...) leaves x for later, as it may need this. */
static tt_value delay(const tt_builtin_call *call) {
    tt_sketch op = sketch_of(call, TT_SKETCH_DELAY, text_of(call, 0, "the op's name"));
    op.dims = dims_of(call, 1);
    op.late_input = &call->arguments[2];
    op.inputs[1] = input_of(call, argument(call, 3));
    op.n_inputs = op.inputs[1] ? 2 : 1;
    take_settings(call, 4, &op);
    return tt_node_value(tt_script_new_node(call->e, op));
}

/* _Input (dims, axis). A reader feeds flat samples. */
static tt_value input(const tt_builtin_call *call) {
    tt_sketch flat = sketch_of(call, TT_SKETCH_INPUT, "input");
    tt_dims dims = dims_of(call, 0);
    flat.dims = (tt_dims){1, {tt_dims_product(dims, 0)}};
    flat.axis = text_of(call, 1, "dynamicAxis");
    if (!*flat.axis) flat.axis = TUTTI_TIME;
    tt_sketch *node = tt_script_new_node(call->e, flat);
    tutti_setting *shape = TT_SCRIPT_NEW(call->e, tutti_setting, 1);
    if (!shape || dims.rank == 1) return tt_node_value(node);
    *shape = tt_dims_setting(dims);
    tt_sketch shaped = {TT_SKETCH_OP, "reshape", flat.path, flat.place, 1, {node}, shape, 1, dims};
    shaped.shapes = node;
    return tt_node_value(tt_script_new_node(call->e, shaped));
}

static const tt_initializer *find_initializer(const tt_builtin_call *call, const char *name) {
    tt_suggestion suggestion = {.word = name};
    for (const tt_initializer *init = tt_initializers; init->name; init++) {
        if (strcasecmp(init->name, name) == 0) return init;
        tt_suggestion_offer(&suggestion, init->name);
    }
    TT_SCRIPT_FAIL(call->e, call->place, "there is no init '%.80s'; the nearest is '%s'", name,
                   suggestion.nearest);
    return NULL;
}

/* _Parameter (dims, init, scale, value, rate multiplier) */
static tt_value parameter(const tt_builtin_call *call) {
    tt_sketch own = sketch_of(call, TT_SKETCH_PARAMETER, "parameter");
    own.dims = dims_of(call, 0);
    own.init = find_initializer(call, text_of(call, 1, "init"));
    own.init_scale = own.init && own.init->kind == TUTTI_INIT_CONSTANT
                         ? number_of(call, argument(call, 3), "the initial value")
                         : number_of(call, argument(call, 2), "initValueScale");
    own.rate_multiplier = number_of(call, argument(call, 4), "learningRateMultiplier");
    return tt_node_value(tt_script_new_node(call->e, own));
}

static bool only_moves_values(const tt_sketch *x) {
    static const char *const ops[] = {"reshape", "transpose", "slice", "splice"};
    for (size_t i = 0; i < TT_COUNT(ops); i++)
        if (strcmp(x->op, ops[i]) == 0) return true;
    return false;
}

/* Only inputs are measured. But the mean of a slice is that slice of the mean. */
static tt_sketch *statistic_of(const tt_builtin_call *call, const char *op, tt_sketch *x,
                               int depth) {
    enum { MOST_MOVES = 32 };
    if (!x || !tt_script_work(call->e, 1, call->place)) return NULL;
    tt_sketch own = {TT_SKETCH_OP, op, call->context.path, call->place, 1, {x}, .is_fixed = true};
    if (only_moves_values(x) && depth < MOST_MOVES) {
        own = (tt_sketch){TT_SKETCH_OP,
                          x->op,
                          own.path,
                          own.place,
                          x->n_inputs,
                          .settings = x->settings,
                          .n_settings = x->n_settings};
        for (size_t i = 0; i < x->n_inputs; i++)
            own.inputs[i] = statistic_of(call, op, x->inputs[i], depth + 1);
    }
    return tt_script_new_node(call->e, own);
}

/* _Statistic (op, x) */
static tt_value statistic(const tt_builtin_call *call) {
    const char *op = text_of(call, 0, "the op's name");
    tt_sketch *x = tt_script_as_node(call->e, argument(call, 1), call->context.path, call->place);
    return tt_node_value(statistic_of(call, op, x, 0));
}

/* _Layer (f) ties a function to the place where it is made. */
static tt_value layer(const tt_builtin_call *call) {
    tt_value f =
        tt_script_expect(call->e, argument(call, 0), TT_A_FUNCTION, "a layer", call->place);
    tt_closure *tied = TT_SCRIPT_NEW(call->e, tt_closure, 1);
    if (!tied || f.kind == TT_FAILED) return (tt_value){TT_FAILED};
    const tt_name_path *path = call->context.path;
    *tied = *f.function;
    tied->is_layer = true;
    tied->home = call->context;
    if (path) tied->home.path = tt_script_extend(call->e, path->outer, path->label, false);
    return (tt_value){TT_A_FUNCTION, .function = tied};
}

/* _FieldName () is the last label of the path. */
static tt_value field_name(const tt_builtin_call *call) {
    const tt_name_path *path = call->context.path;
    while (path && path->is_weak)
        path = path->outer;
    return tt_string_value(path ? path->label : "axis");
}

static tt_value load(const tt_builtin_call *call) {
    return (tt_value){TT_A_MODEL, .text = text_of(call, 0, "the model's path")};
}

static tt_value length(const tt_builtin_call *call) {
    tt_value value = argument(call, 0);
    if (value.kind == TT_A_STRING) return tt_number_value((double)strlen(value.text));
    return tt_number_value(value.kind == TT_AN_ARRAY ? (double)value.array->count : 1);
}

static tt_value is_array(const tt_builtin_call *call) {
    return tt_truth_value(argument(call, 0).kind == TT_AN_ARRAY);
}

static tt_value is_number(const tt_builtin_call *call) {
    return tt_truth_value(argument(call, 0).kind == TT_A_NUMBER);
}

static tt_value is_layer(const tt_builtin_call *call) {
    tt_value value = argument(call, 0);
    return tt_truth_value(value.kind == TT_A_FUNCTION && value.function->is_layer);
}

/* _Count (x, name) is x, if that is a whole number from 1 up. */
static tt_value count(const tt_builtin_call *call) {
    const char *name = text_of(call, 1, "the name");
    tt_value x = tt_script_expect(call->e, argument(call, 0), TT_A_NUMBER, name, call->place);
    if (x.kind == TT_FAILED || (x.number >= 1 && x.number == floor(x.number))) return x;
    return TT_SCRIPT_FAIL(call->e, call->place, "%s must be a whole number from 1 up, but is %.12g",
                          name, x.number);
}

static tt_value fail(const tt_builtin_call *call) {
    const char *why = text_of(call, 0, "the message");
    return TT_SCRIPT_FAIL(call->e, call->place, "%s", why);
}

static tt_value refuse(const tt_builtin_call *call) {
    const char *why = text_of(call, 0, "the message");
    return tt_script_fail(call->e, call->place, TT_FAIL(TUTTI_ERR_UNSUPPORTED, "%s", why));
}

/* _Warn (message, x) is x. */
static tt_value warn(const tt_builtin_call *call) {
    enum { MOST_NOTICES = 100 };
    const char *message = text_of(call, 0, "the message");
    if (call->e->document->notices.count < MOST_NOTICES)
        tt_document_tell(call->e->document, TUTTI_EVENT_WARNING,
                         tt_script_place_origin(call->place), "%s", message);
    return argument(call, 1);
}

const tt_builtin tt_builtins[] = {
    {"Op", 2, apply_op, true},
    {"Length", 1, length},
    {"IsArray", 1, is_array},
    {"IsDouble", 1, is_number},
    {"Fail", 1, fail},
    {"_Count", 2, count},
    {"_Delay", 4, delay, true},
    {"_FieldName", 0, field_name},
    {"_Input", 2, input},
    {"_Layer", 1, layer},
    {"_Load", 1, load},
    {"_Parameter", 5, parameter},
    {"_Refuse", 1, refuse},
    {"_Statistic", 2, statistic},
    {"_Warn", 2, warn},
    {"_IsLayer", 1, is_layer},
    {NULL},
};
