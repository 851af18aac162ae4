/* A lazy evaluator for the tree of either language. It makes sketches of nodes, and touches a graph
 * only to learn a size.
 *
 * The document keeps the first failure. After one, every function here returns at once, with
 * TT_FAILED, NULL or 0. */
#ifndef TUTTI_CNTK_SCRIPT_EVALUATION_EVALUATOR_H
#define TUTTI_CNTK_SCRIPT_EVALUATION_EVALUATOR_H

#include "cntk/script/network/sketch.h"
#include "cntk/script/syntax/tree.h"

typedef struct tt_thunk tt_thunk;
typedef struct tt_closure tt_closure;

/* The fields of a record, or the arguments of a call. */
typedef struct tt_scope {
    tt_thunk *fields;
    size_t n_fields;
    const struct tt_scope *outer;
    tt_thunk *result; /* what the body of an NDL macro stands for; otherwise NULL */
} tt_scope;

typedef struct tt_elements {
    tt_thunk *items;
    size_t count;
    double first_index;
} tt_elements;

typedef enum tt_value_kind {
    TT_FAILED,
    TT_A_NUMBER,
    TT_A_TRUTH,
    TT_A_STRING,
    TT_AN_ARRAY,
    TT_A_RECORD,
    TT_A_FUNCTION,
    TT_A_NODE,
    TT_A_MODEL /* the path that BS.Network.Load was given */
} tt_value_kind;

typedef struct tt_value {
    tt_value_kind kind;
    union {
        double number;
        bool truth;
        const char *text;
        const tt_elements *array;
        const tt_scope *record;
        const tt_closure *function;
        tt_sketch *node;
    };
} tt_value;

/* Where an expression is evaluated: what it sees, what its nodes are named after, who called it. */
typedef struct tt_context {
    const tt_scope *scope;
    const tt_name_path *path;
    const tt_caller *caller;
} tt_context;

/* A value that is worked out when it is first needed. */
struct tt_thunk {
    const char *name; /* of a field or an argument, or NULL */
    const tt_expr *expr;
    tt_context context;
    enum { TT_WAITING, TT_UNDER_WAY, TT_DONE } state;
    bool names_node; /* a node that has no name yet gets the context's path */
    bool is_default; /* of an optional argument, so that in `n = 2 * n` it does not see itself */
    bool was_sought;
    tt_value value;
};

typedef struct tt_evaluator {
    tt_document *document;
    tt_sketchbook *book;
    const tt_scope *library;
    tt_graph_builder *probe; /* the graph in which sizes are found; NULL until one is needed */
    const tt_script_place *size_wanted; /* where, while a size is being found; or NULL */
    int depth;
    uintptr_t stack_top;  /* the address of the outermost level */
    uint64_t work, bytes; /* so far; both are limited */
    unsigned n_searches;
} tt_evaluator;

/* A call of a function that is written in C. Its arguments are in the order of the call. */
typedef struct tt_builtin_call {
    tt_evaluator *e;
    tt_context context;
    tt_script_place place;
    tt_thunk *arguments;
    size_t n_arguments;
} tt_builtin_call;

typedef struct tt_builtin {
    const char *name;
    size_t n_positional;
    tt_value (*run)(const tt_builtin_call *call);
    bool takes_named;
} tt_builtin;

extern const tt_builtin tt_builtins[]; /* ends with a NULL name */

struct tt_closure {
    const tt_builtin *builtin; /* or else: */
    const tt_expr *definition;
    const tt_scope *scope;
    /* A layer's nodes are named after the place where it was made, and its errors point there. */
    bool is_layer;
    tt_context home;
};

/* evaluate.c */
tt_value tt_script_evaluate(tt_evaluator *e, const tt_expr *expr, tt_context context);
tt_value tt_script_force(tt_evaluator *e, tt_thunk *thunk);
/* The value that an NDL macro stands for, and any other as it is. */
tt_value tt_script_plain(tt_evaluator *e, tt_value value);

/* lookup.c */
tt_value tt_script_look_up(tt_evaluator *e, const tt_expr *name, tt_context context);
tt_value tt_script_member(tt_evaluator *e, const tt_expr *member, tt_value of,
                          tt_script_place place);
/* NULL if there is none. NDL's macros are passed over. */
tt_thunk *tt_script_field(tt_evaluator *e, const tt_scope *scope, const char *name, bool is_ndl);
/* The outermost scope, with the builtins. */
const tt_scope *tt_script_builtins(tt_evaluator *e);

/* calls.c */
tt_value tt_script_call(tt_evaluator *e, const tt_expr *call, tt_context context);
/* The context for a part of a larger expression. A call adds the name of its function to the path,
 * which keeps the parameters of several calls apart. */
tt_context tt_script_inside(tt_evaluator *e, const tt_expr *part, tt_context context);

/* operators.c */
tt_value tt_script_operate(tt_evaluator *e, const tt_expr *expr, tt_context context);

/* nodes.c */
tt_sketch *tt_script_new_node(tt_evaluator *e, tt_sketch sketch);
/* An op with at most one setting. */
tt_sketch *tt_script_new_op(tt_evaluator *e, tt_sketch sketch, const char *setting, double value);
/* Evaluates the inputs of the delays that a node depends on. */
void tt_script_complete(tt_evaluator *e, tt_sketch *node);
/* Its dimensions, in CNTK's order. */
tt_dims tt_script_shape(tt_evaluator *e, tt_sketch *node, tt_script_place place);

/* values.c */
#define TT_SCRIPT_FAIL(e, place, ...)                                                              \
    tt_script_fail(e, place, TT_FAIL(TUTTI_ERR_USAGE, __VA_ARGS__))
/* Records this thread's error, with the place and its chain of calls. */
tt_value tt_script_fail(tt_evaluator *e, tt_script_place place, tutti_status status);
/* False after a failure, such as having done too much. */
bool tt_script_work(tt_evaluator *e, uint64_t amount, tt_script_place place);
void *tt_script_alloc(tt_evaluator *e, size_t count, size_t size);
#define TT_SCRIPT_NEW(e, type, count) ((type *)tt_script_alloc(e, count, sizeof(type)))

/* A label that starts with '_' adds nothing. */
const tt_name_path *tt_script_extend(tt_evaluator *e, const tt_name_path *path, const char *label,
                                     bool is_weak);
tt_elements *tt_script_new_array(tt_evaluator *e, size_t count);
/* Such as "the number 3" or "a record". */
const char *tt_script_describe(tt_evaluator *e, tt_value value);
/* The plain value, if it is of that kind. `what` names it in the failure. */
tt_value tt_script_expect(tt_evaluator *e, tt_value value, tt_value_kind kind, const char *what,
                          tt_script_place place);
/* A single value counts as an array of one. */
const tt_elements *tt_script_as_array(tt_evaluator *e, tt_value value);
/* A number counts as a constant. */
tt_sketch *tt_script_as_node(tt_evaluator *e, tt_value value, const tt_name_path *path,
                             tt_script_place place);

static inline bool tt_script_failed(const tt_evaluator *e) {
    return tt_document_failed(e->document);
}

static inline tt_script_place tt_place_of(const tt_expr *expr, tt_context context) {
    return (tt_script_place){expr->origin, context.caller};
}

static inline tt_value tt_number_value(double number) {
    return (tt_value){TT_A_NUMBER, .number = number};
}

static inline tt_value tt_truth_value(bool truth) {
    return (tt_value){TT_A_TRUTH, .truth = truth};
}

static inline tt_value tt_string_value(const char *text) {
    return (tt_value){TT_A_STRING, .text = text};
}

static inline tt_value tt_array_value(const tt_elements *array) {
    return (tt_value){array ? TT_AN_ARRAY : TT_FAILED, .array = array};
}

static inline tt_value tt_node_value(tt_sketch *node) {
    return (tt_value){node ? TT_A_NODE : TT_FAILED, .node = node};
}

static inline tt_thunk tt_ready(const char *name, tt_value value) {
    return (tt_thunk){name, .state = TT_DONE, .value = value};
}

#endif
