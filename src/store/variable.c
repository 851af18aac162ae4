#include "store/variable.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"

struct tutti_variable {
    char *name;
    size_t rows, dim;
    uint64_t version;       /* 0 while a statistic is not measured */
    const tt_array *newest; /* in a model; with NULL, `values` is */
    double *values;
    size_t n_holders; /* the caller, and the ties */
};

/* One for each tensor of a model, once any has been tied or set. */
typedef struct tt_tie {
    tutti_variable *variable; /* may be NULL */
    uint64_t version;         /* of the model's copy; 0 if that was never given a value */
} tt_tie;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of all variables and ties */

tutti_status tt_check_stored(const tutti_graph *graph, tutti_node node) {
    TT_TRY(tt_graph_check_node(graph, node));
    const tt_node *found = tt_graph_node(graph, node);
    if (tt_is_stored(found)) return TUTTI_OK;
    return tt_node_fails(found, "it is no parameter or statistic, so it has no value of its own");
}

static tutti_status check_count(const char *name, size_t rows, size_t dim, size_t count) {
    if (count == rows * dim) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "'%s' is %zu x %zu, but the array has %zu values", name, rows,
                   dim, count);
}

static tutti_status refuse_unmeasured(const char *name) {
    return TT_FAIL(TUTTI_ERR_USAGE, "the statistic '%s' is not measured yet", name);
}

static void let_go(tutti_variable *variable) {
    if (--variable->n_holders > 0) return;
    free(variable->name);
    free(variable->values);
    free(variable);
}

tutti_status tt_variable_create(const tutti_graph *graph, tutti_node node, uint64_t seed,
                                tutti_variable **variable) {
    TT_TRY(tt_check_stored(graph, node));
    const tt_node *like = tt_graph_node(graph, node);
    tutti_variable *made = malloc(sizeof *made);
    if (!made) return TT_NO_MEMORY();
    *made = (tutti_variable){strdup(like->name),
                             like->shape.rows,
                             like->shape.dim,
                             like->op->kind != TT_OP_STATISTIC,
                             .values = calloc(tt_node_elements(like), sizeof(double)),
                             .n_holders = 1};
    if (!made->name || !made->values) {
        let_go(made);
        return TT_NO_MEMORY();
    }
    tt_draw_weights(like, seed, made->values);
    *variable = made;
    return TUTTI_OK;
}

void tt_variable_destroy(tutti_variable *variable) {
    if (!variable) return;
    pthread_mutex_lock(&lock);
    let_go(variable);
    pthread_mutex_unlock(&lock);
}

/* A device that has failed leaves `to` alone, so a variable keeps the last value that it knew. */
static tutti_status download(const tt_array *array, void *to, tt_type type) {
    TT_TRY(tt_device_finish(array->device));
    tt_view all = tt_device_span(array->device, array->data, 0, array->rows * array->cols);
    array->device->backend->download(array->device, all, to, type);
    return tt_device_status(array->device);
}

static tutti_status copy_out(const tutti_variable *variable, tt_values to) {
    if (variable->newest) return download(variable->newest, to.data, to.type);
    tt_convert(to.data, to.type, variable->values, TT_DOUBLE, to.count);
    return TUTTI_OK;
}

tutti_status tt_variable_get(tutti_variable *variable, tt_values to) {
    TT_TRY(check_count(variable->name, variable->rows, variable->dim, to.count));
    pthread_mutex_lock(&lock);
    tutti_status status =
        variable->version > 0 ? copy_out(variable, to) : refuse_unmeasured(variable->name);
    pthread_mutex_unlock(&lock);
    return status;
}

tutti_status tt_variable_set(tutti_variable *variable, tt_values from) {
    TT_TRY(check_count(variable->name, variable->rows, variable->dim, from.count));
    pthread_mutex_lock(&lock);
    tt_convert(variable->values, TT_DOUBLE, from.data, from.type, from.count);
    variable->newest = NULL;
    variable->version++;
    pthread_mutex_unlock(&lock);
    return TUTTI_OK;
}

static bool is_measured(const tutti_model *model, size_t tensor) {
    const tt_layout *layout = &model->layout;
    return tensor >= layout->n_parameters && tensor < layout->n_parameters + layout->n_measured;
}

static bool has_value(const tutti_model *model, size_t tensor) {
    return !is_measured(model, tensor) || model->history.has_statistics ||
           (model->ties && model->ties[tensor].version > 0);
}

bool tt_model_has_value(const tutti_model *model, tutti_node node) {
    const tt_layout *layout = &model->layout;
    return has_value(model, (size_t)(tt_layout_find(layout, node) - layout->tensors.items));
}

static void note_statistics(tutti_model *model) {
    for (size_t i = 0; i < model->layout.tensors.count; i++)
        if (!has_value(model, i)) return;
    if (!model->history.has_statistics) model->history.has_statistics = true;
}

void tt_model_refresh(tutti_model *model) {
    if (!model->ties) return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < model->layout.tensors.count; i++) {
        tutti_variable *variable = model->ties[i].variable;
        if (!variable || variable->version == model->ties[i].version) continue;
        if (variable->newest) download(variable->newest, variable->values, TT_DOUBLE);
        tt_array_set(&model->tensors.arrays.items[i], variable->values, TT_DOUBLE);
        model->ties[i].version = variable->version;
    }
    note_statistics(model);
    pthread_mutex_unlock(&lock);
}

static void publish(tutti_model *model, size_t tensor) {
    tt_tie *tie = &model->ties[tensor];
    tie->version = tie->variable ? ++tie->variable->version : 1;
    if (tie->variable) tie->variable->newest = &model->tensors.arrays.items[tensor];
}

/* A variable that was set while the model was at work, as by a listener, keeps that value. */
void tt_model_publish(tutti_model *model) {
    if (!model->ties) return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < model->layout.tensors.count; i++) {
        const tt_tie *tie = &model->ties[i];
        if (tie->variable && tie->variable->version == tie->version && has_value(model, i))
            publish(model, i);
    }
    pthread_mutex_unlock(&lock);
}

void tt_model_untie(tutti_model *model) {
    if (!model->ties) return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < model->layout.tensors.count; i++) {
        tutti_variable *variable = model->ties[i].variable;
        if (!variable) continue;
        if (variable->newest == &model->tensors.arrays.items[i]) {
            download(variable->newest, variable->values, TT_DOUBLE);
            variable->newest = NULL;
        }
        let_go(variable);
    }
    pthread_mutex_unlock(&lock);
    free(model->ties);
    model->ties = NULL;
}

static tutti_status find_tensor(const tutti_model *model, tutti_node node, size_t *tensor) {
    TT_TRY(tt_check_stored(model->graph, node));
    *tensor = (size_t)(tt_layout_find(&model->layout, node) - model->layout.tensors.items);
    return TUTTI_OK;
}

static tutti_status make_ties(tutti_model *model) {
    if (!model->ties) model->ties = calloc(model->layout.tensors.count, sizeof(tt_tie));
    return model->ties ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_model_get(tutti_model *model, tutti_node node, tt_values to) {
    size_t tensor = 0;
    TT_TRY(find_tensor(model, node, &tensor));
    const tt_array *array = &model->tensors.arrays.items[tensor];
    TT_TRY(check_count(array->name, array->rows, array->cols, to.count));
    tt_model_refresh(model);
    if (!has_value(model, tensor)) return refuse_unmeasured(array->name);
    return download(array, to.data, to.type);
}

tutti_status tt_model_set(tutti_model *model, tutti_node node, tt_values from) {
    size_t tensor = 0;
    TT_TRY(find_tensor(model, node, &tensor));
    const tt_array *array = &model->tensors.arrays.items[tensor];
    TT_TRY(check_count(array->name, array->rows, array->cols, from.count));
    TT_TRY(make_ties(model));
    pthread_mutex_lock(&lock);
    tt_array_set(array, from.data, from.type);
    publish(model, tensor);
    note_statistics(model);
    pthread_mutex_unlock(&lock);
    return TUTTI_OK;
}

static tutti_status check_can_tie(const tutti_model *model, size_t tensor,
                                  const tutti_variable *variable) {
    const tt_array *array = &model->tensors.arrays.items[tensor];
    if (array->rows != variable->rows || array->cols != variable->dim)
        return TT_FAIL(TUTTI_ERR_USAGE, "'%s' is %zu x %zu, but the variable is %zu x %zu",
                       array->name, array->rows, array->cols, variable->rows, variable->dim);
    for (size_t i = 0; i < model->layout.tensors.count; i++)
        if (i == tensor ? model->ties[i].variable != NULL : model->ties[i].variable == variable)
            return TT_FAIL(TUTTI_ERR_USAGE, "'%s' is already tied to %s variable",
                           model->tensors.arrays.items[i].name, i == tensor ? "a" : "this");
    return TUTTI_OK;
}

/* A variable without a value takes the model's. */
tutti_status tt_model_tie(tutti_model *model, tutti_node node, tutti_variable *variable) {
    size_t tensor = 0;
    TT_TRY(find_tensor(model, node, &tensor));
    TT_TRY(make_ties(model));
    TT_TRY(check_can_tie(model, tensor, variable));
    pthread_mutex_lock(&lock);
    bool gives = variable->version == 0 && has_value(model, tensor);
    model->ties[tensor] = (tt_tie){variable};
    variable->n_holders++;
    if (gives) publish(model, tensor);
    pthread_mutex_unlock(&lock);
    return TUTTI_OK;
}
