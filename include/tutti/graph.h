/* A network, as nodes that are added one by one and never change.
 *
 * A node's value is either *per sample* or *fixed* (a matrix, such as a parameter). Samples lie
 * along an *axis*: the frames of each sequence, or one sample for the whole of it. A sample has up
 * to five dimensions, the last of which runs fastest. No graph knows the size of a minibatch or the
 * length of a sequence.
 *
 * Shapes are checked when a node is added, and a call that fails adds nothing. Names are unique,
 * whatever their case; NULL makes one up. */
#ifndef TUTTI_GRAPH_H
#define TUTTI_GRAPH_H

#include "tutti/status.h"

typedef struct tutti_graph tutti_graph;
typedef int32_t tutti_node; /* nodes are numbered from 0, in the order of their adding */
#define TUTTI_NO_NODE (-1)

enum { TUTTI_MAX_RANK = 5 };

#define TUTTI_TIME "time"         /* the axis of frames that inputs have by default */
#define TUTTI_SEQUENCE "sequence" /* the axis with one sample for each sequence */

typedef enum tutti_init_kind {
    TUTTI_INIT_CONSTANT, /* every value is `scale` */
    TUTTI_INIT_UNIFORM,  /* between -scale and scale */
    TUTTI_INIT_NORMAL    /* with standard deviation `scale` */
} tutti_init_kind;

typedef struct tutti_init {
    tutti_init_kind kind;
    double scale;
} tutti_init;

typedef enum tutti_role {
    TUTTI_ROLE_LOSS = 1,   /* what training minimises: one value per sample */
    TUTTI_ROLE_METRIC = 2, /* reported beside the loss: one value per sample */
    TUTTI_ROLE_OUTPUT = 4  /* what the model computes by default */
} tutti_role;

/* A number or a list of them: {"stride", 1, {2}} or {"shape", 2, {40, 3}}. */
typedef struct tutti_setting {
    const char *name;
    size_t count;
    double values[TUTTI_MAX_RANK];
} tutti_setting;

typedef struct tutti_node_info {
    const char *name;
    const char *op;
    size_t rows;    /* of a fixed value; 0 for a value per sample */
    size_t dim;     /* values in a row */
    unsigned roles; /* a set of tutti_role */
    size_t n_inputs;
    const tutti_node *inputs; /* TUTTI_NO_NODE for one that was left out */
    size_t rank;
    const size_t *sizes; /* of a row's dimensions, whose product is `dim` */
    const char *axis;    /* NULL for a fixed value */
    size_t stride;       /* it has a sample for every so many frames of that axis */
    size_t n_settings;
    const tutti_setting *settings; /* all of the op's; one with a `count` of 0 was left out */
    tutti_init init;               /* of a parameter */
    bool is_stored;                /* a model holds its value: see tutti/values.h */
    double rate_multiplier;        /* of a parameter: see tutti_graph_scale_rate */
} tutti_node_info;

TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_create(tutti_graph **graph);
TUTTI_API void tutti_graph_destroy(tutti_graph *graph);

/* A value per sample, fed by the reader's stream of the same name. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_input(tutti_graph *graph, const char *name,
                                                        size_t dim, tutti_node *node);
/* The same along another axis. Inputs share an axis if, and only if, their lengths always agree:
 * audio may lie along TUTTI_TIME, its transcript along "text", its speaker along TUTTI_SEQUENCE. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_input_along(tutti_graph *graph, const char *name,
                                                              size_t dim, const char *axis,
                                                              tutti_node *node);

/* A trainable matrix. Weights are outputs x inputs; a bias is one row. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_parameter(tutti_graph *graph, const char *name,
                                                            size_t rows, size_t dim,
                                                            tutti_init init, tutti_node *node);

/* Every learner gives this parameter `multiplier` times its rate, and 0 freezes it. Model files
 * keep the multiplier. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_scale_rate(tutti_graph *graph,
                                                             tutti_node parameter,
                                                             double multiplier);

/* Applies an op, such as "times", "relu" or "ctc", to `n_inputs` nodes. docs/networks.md lists the
 * ops with their inputs and settings. An optional input may be TUTTI_NO_NODE, or left off the end.
 */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_apply(tutti_graph *graph, const char *op,
                                                        const char *name, const tutti_node *inputs,
                                                        size_t n_inputs, tutti_node *node);
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_apply_with(
    tutti_graph *graph, const char *op, const char *name, const tutti_node *inputs, size_t n_inputs,
    const tutti_setting *settings, size_t n_settings, tutti_node *node);

/* Closes a loop: the node that the op "placeholder" made stands for `node` from now on. The loop
 * must pass through "past_value" or "future_value", and otherwise work frame by frame:
 *
 *     h = placeholder(x);  y = tanh(plus(x, times(H, past_value(h))));  bind(h, y) */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_bind(tutti_graph *graph, tutti_node placeholder,
                                                       tutti_node node);

TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_mark(tutti_graph *graph, tutti_node node,
                                                       tutti_role role);

/* Copies `roots`, and all that they need, from another graph, in its order and with their names and
 * roles. `map` has an entry for each node of `from`: its number in `graph`, or TUTTI_NO_NODE. A
 * node that has a number is not copied, and the call enters those that it copies. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_import(tutti_graph *graph,
                                                         const tutti_graph *from,
                                                         const tutti_node *roots, size_t n_roots,
                                                         tutti_node *map);

TUTTI_API size_t tutti_graph_size(const tutti_graph *graph);
/* The node of that name, or TUTTI_NO_NODE. */
TUTTI_API tutti_node tutti_graph_find(const tutti_graph *graph, const char *name);
/* All zero for a number that is no node. The pointers are valid until a node is added. */
TUTTI_API tutti_node_info tutti_graph_describe(const tutti_graph *graph, tutti_node node);

#endif
