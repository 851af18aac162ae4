#include "api/check.h"
#include "store/variable.h"

static bool is_real(tutti_type type) {
    return type == TUTTI_FLOAT32 || type == TUTTI_FLOAT64;
}

static tt_values values_of(const void *values, size_t count, tutti_type type) {
    return (tt_values){(void *)values, count, type == TUTTI_FLOAT32 ? TT_FLOAT : TT_DOUBLE};
}

tutti_status tutti_model_get(tutti_model *model, tutti_node node, void *values, size_t count,
                             tutti_type type) {
    TT_REQUIRE(model && values && is_real(type));
    return tt_model_get(model, node, values_of(values, count, type));
}

tutti_status tutti_model_set(tutti_model *model, tutti_node node, const void *values, size_t count,
                             tutti_type type) {
    TT_REQUIRE(model && values && is_real(type));
    return tt_model_set(model, node, values_of(values, count, type));
}

tutti_status tutti_variable_create(const tutti_graph *graph, tutti_node node, uint64_t seed,
                                   tutti_variable **variable) {
    TT_REQUIRE(graph && variable);
    *variable = NULL;
    return tt_variable_create(graph, node, seed, variable);
}

void tutti_variable_destroy(tutti_variable *variable) {
    tt_variable_destroy(variable);
}

tutti_status tutti_variable_get(tutti_variable *variable, void *values, size_t count,
                                tutti_type type) {
    TT_REQUIRE(variable && values && is_real(type));
    return tt_variable_get(variable, values_of(values, count, type));
}

tutti_status tutti_variable_set(tutti_variable *variable, const void *values, size_t count,
                                tutti_type type) {
    TT_REQUIRE(variable && values && is_real(type));
    return tt_variable_set(variable, values_of(values, count, type));
}

tutti_status tutti_model_tie(tutti_model *model, tutti_node node, tutti_variable *variable) {
    TT_REQUIRE(model && variable);
    return tt_model_tie(model, node, variable);
}
