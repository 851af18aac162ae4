/* Variables: stored values that several models share. Each model keeps a copy in its own flat
 * buffer, and versions tell which copy is the newest. So whatever uses a model refreshes it first,
 * and whatever changes one publishes it afterwards. Both cost nothing without ties. */
#ifndef TUTTI_STORE_VARIABLE_H
#define TUTTI_STORE_VARIABLE_H

#include "store/model.h"
#include "tutti/values.h"

/* The caller's side of a get or a set. */
typedef struct tt_values {
    void *data;
    size_t count;
    tt_type type;
} tt_values;

/* These are as in tutti/values.h. */
TT_MUST_USE tutti_status tt_variable_create(const tutti_graph *graph, tutti_node node,
                                            uint64_t seed, tutti_variable **variable);
void tt_variable_destroy(tutti_variable *variable);
TT_MUST_USE tutti_status tt_variable_get(tutti_variable *variable, tt_values to);
TT_MUST_USE tutti_status tt_variable_set(tutti_variable *variable, tt_values from);
TT_MUST_USE tutti_status tt_model_get(tutti_model *model, tutti_node node, tt_values to);
TT_MUST_USE tutti_status tt_model_set(tutti_model *model, tutti_node node, tt_values from);
TT_MUST_USE tutti_status tt_model_tie(tutti_model *model, tutti_node node,
                                      tutti_variable *variable);

/* False for a statistic that is neither measured nor set. */
bool tt_model_has_value(const tutti_model *model, tutti_node node);
/* Fails unless the node is a stored one. */
TT_MUST_USE tutti_status tt_check_stored(const tutti_graph *graph, tutti_node node);

void tt_model_refresh(tutti_model *model);
void tt_model_publish(tutti_model *model);
/* For a model that is about to go. */
void tt_model_untie(tutti_model *model);

#endif
