/* A network as a script describes it. Unlike a graph's nodes, sketches may form cycles, leave sizes
 * open and get their names late. Building turns them into calls of the public graph API. */
#ifndef TUTTI_CNTK_SCRIPT_NETWORK_SKETCH_H
#define TUTTI_CNTK_SCRIPT_NETWORK_SKETCH_H

#include "cntk/language/document.h"
#include "tutti/graph.h"

enum { TT_MAX_SKETCHES = 10000, TT_MAX_SKETCH_INPUTS = 8 };

/* The chain of the user's calls. Those that the library makes are left out. */
typedef struct tt_caller {
    const char *function, *origin;
    const struct tt_caller *outer;
} tt_caller;

typedef struct tt_script_place {
    const char *origin; /* NULL in the library */
    const tt_caller *caller;
} tt_script_place;

/* The place as a file and line of the user's; NULL if there is none. */
const char *tt_script_place_origin(tt_script_place place);
/* Adds the place and its chain of calls to this thread's error. Passes TUTTI_OK through. */
tutti_status tt_script_error_at(tt_script_place place, tutti_status status);

/* A dotted name, from its last label back. NULL is the empty one. */
typedef struct tt_name_path {
    const char *label;
    const struct tt_name_path *outer;
    size_t length; /* of the whole name */
    bool is_weak;  /* a node that is no parameter drops it from the end of its name */
} tt_name_path;

/* In CNTK's order, where the first runs fastest. 0 is yet to be inferred. */
typedef struct tt_dims {
    size_t rank, sizes[TUTTI_MAX_RANK];
} tt_dims;

/* The product of the sizes from `first` on, which stops growing before it could overflow. */
size_t tt_dims_product(tt_dims dims, size_t first);
/* As the setting "shape" of an op. */
tutti_setting tt_dims_setting(tt_dims dims);

typedef enum tt_sketch_kind {
    TT_SKETCH_OP,
    TT_SKETCH_INPUT,
    TT_SKETCH_PARAMETER,
    TT_SKETCH_DELAY,  /* every cycle passes through the first input of one */
    TT_SKETCH_PRODUCT /* CNTK's Times, whose op depends on the shapes */
} tt_sketch_kind;

typedef struct tt_initializer {
    const char *name;
    tutti_init_kind kind;
    double numerator; /* of the scale; or, with any of the weights below, of its square */
    double by_inputs, by_outputs;
} tt_initializer;

extern const tt_initializer tt_initializers[]; /* ends with a NULL name */

typedef struct tt_sketch {
    tt_sketch_kind kind;
    const char *op;
    const tt_name_path *path;
    tt_script_place place;
    size_t n_inputs;
    struct tt_sketch *inputs[TT_MAX_SKETCH_INPUTS]; /* NULL for one that is left out */
    const tutti_setting *settings;
    size_t n_settings;

    tt_dims dims;     /* as given for an input, a parameter or a delay */
    const char *axis; /* of an input */
    const tt_initializer *init;
    double init_scale, rate_multiplier;
    struct tt_thunk *late_input; /* of a delay: what becomes its first */
    struct tt_sketch *shapes;    /* the input that it only gives its dimensions */

    size_t number;
    bool is_fixed;
    bool is_named;    /* by the whole of its path */
    bool is_on_top;   /* of the network's record, so others give way to its name */
    bool is_root;     /* the graph has it, whether or not another node needs it */
    unsigned roles;   /* a set of tutti_role */
    unsigned search;  /* the last that came by */
    const char *name; /* once all are known */
} tt_sketch;

/* In the order of their making, in which each follows its inputs but for that of a delay. */
typedef struct tt_sketchbook {
    tt_sketch *items[TT_MAX_SKETCHES];
    size_t count;
} tt_sketchbook;

/* names.c */
/* Names it by the path, unless it has a name. */
void tt_sketch_claim(tt_sketch *sketch, const tt_name_path *path);
/* The name that it would like, which may be another's too. */
void tt_sketch_write_name(const tt_sketch *sketch, tt_text *text);
/* Gives each a `name` of its own. */
void tt_sketchbook_name(tt_sketchbook *book, tt_document *document);

/* build.c */
typedef struct tt_graph_builder tt_graph_builder;

/* Into the caller's graph; or, for NULL, into one of its own. */
TT_MUST_USE tutti_status tt_graph_builder_open(tutti_graph *graph, tt_graph_builder **builder);
void tt_graph_builder_close(tt_graph_builder *builder);
bool tt_graph_builder_has(const tt_graph_builder *builder, const tt_sketch *sketch);
/* Adds the sketch with all that it needs, unless they are there. Delays must have their inputs. */
TT_MUST_USE tutti_status tt_graph_builder_add(tt_graph_builder *builder, const tt_sketch *sketch,
                                              tutti_node_info *info);
/* Adds the roots. */
TT_MUST_USE tutti_status tt_sketchbook_build(const tt_sketchbook *book, tutti_graph *graph);

#endif
