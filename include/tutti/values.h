/* The values that a model stores (parameters, statistics, running moments), as arrays; and
 * variables, through which several models share one. Arrays are row-major, and `count` is their
 * rows times their `dim`. They hold TUTTI_FLOAT32 or TUTTI_FLOAT64. Nothing here is collective. */
#ifndef TUTTI_VALUES_H
#define TUTTI_VALUES_H

#include "tutti/array.h"
#include "tutti/model.h"

TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_get(tutti_model *model, tutti_node node,
                                                      void *values, size_t count, tutti_type type);
/* A statistic that is set counts as measured. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_set(tutti_model *model, tutti_node node,
                                                      const void *values, size_t count,
                                                      tutti_type type);

/* A stored value that belongs to no model, so it can exist before any and outlive all. Whatever
 * changes it in one model that is tied to it, such as a trainer, changes it for all. It is copied
 * only when another model is used than the one that changed it last. */
typedef struct tutti_variable tutti_variable;

/* With the shape and initialiser of a stored node. The seeds 1, 2, 3... give what a model with the
 * seed 0 draws for its first, second, third... random parameter. A statistic starts unmeasured. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_variable_create(const tutti_graph *graph,
                                                            tutti_node node, uint64_t seed,
                                                            tutti_variable **variable);
/* Models that are tied to it stay tied to each other. */
TUTTI_API void tutti_variable_destroy(tutti_variable *variable);

TUTTI_API TUTTI_MUST_USE tutti_status tutti_variable_get(tutti_variable *variable, void *values,
                                                         size_t count, tutti_type type);
TUTTI_API TUTTI_MUST_USE tutti_status tutti_variable_set(tutti_variable *variable,
                                                         const void *values, size_t count,
                                                         tutti_type type);

/* From now on the node has the variable's value. A node is tied once at most. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_tie(tutti_model *model, tutti_node node,
                                                      tutti_variable *variable);

#endif
