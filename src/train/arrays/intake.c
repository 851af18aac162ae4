/* Checking a batch. Taking its parts is in portion.c. */
#include "train/arrays/intake.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "graph/op.h"

/* Until a batch says otherwise. A worker without data compiles its empty steps this way. */
static bool must_hold_classes(const tutti_graph *graph, tutti_node input) {
    for (tutti_node i = input; i < tt_graph_size(graph); i++) {
        const tt_node *node = tt_graph_node(graph, i);
        if (strcmp(node->op->name, "ctc") == 0 && node->inputs[1] == input) return true;
    }
    return false;
}

tutti_status tt_intake_open(tt_intake *in, const tutti_graph *graph, tt_inputs nodes) {
    *in = (tt_intake){.form = 1};
    size_t most = 1;
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        most += tt_graph_node(graph, i)->op->kind == TT_OP_INPUT;
    bool *needed = TT_ARENA_NEW(&in->arena, bool, graph->nodes.count + 1);
    in->inlets = TT_ARENA_NEW(&in->arena, tt_inlet, most);
    in->columns = TT_ARENA_NEW(&in->arena, tt_column_info, most);
    in->data = TT_ARENA_NEW(&in->arena, const void *, most);
    in->starts = TT_ARENA_NEW(&in->arena, const uint32_t *, most);
    if (!needed || !in->inlets || !in->columns || !in->data || !in->starts) return TT_NO_MEMORY();
    TT_TRY(tt_graph_mark_needed(graph, nodes, needed));
    for (tutti_node i = 0; i < tt_graph_size(graph); i++) {
        const tt_node *node = tt_graph_node(graph, i);
        in->needs_statistics |= needed[i] && node->op->kind == TT_OP_STATISTIC;
        if (!needed[i] || node->op->kind != TT_OP_INPUT) continue;
        in->columns[in->count] =
            (tt_column_info){node->name, node->shape.dim, must_hold_classes(graph, i)};
        in->inlets[in->count++].input = node;
    }
    return TUTTI_OK;
}

void tt_intake_close(tt_intake *in) {
    for (size_t i = 0; i < in->count; i++) {
        free(in->inlets[i].offsets.items);
        free(in->inlets[i].rows.items);
        free(in->inlets[i].starts.items);
    }
    free(in->samples_before.items);
    free(in->keys.items);
    free(in->sequences.items);
    free(in->names.items);
    tt_arena_free(&in->arena);
    *in = (tt_intake){0};
}

tutti_status tt_find_array(const tutti_batch *batch, const char *name, const tutti_array **array) {
    *array = NULL;
    for (size_t i = 0; i < batch->n_arrays; i++) {
        if (strcasecmp(batch->arrays[i].name, name) != 0) continue;
        if (*array) return TT_FAIL(TUTTI_ERR_USAGE, "the batch has two arrays for '%s'", name);
        *array = &batch->arrays[i];
    }
    return TUTTI_OK;
}

static tutti_status refuse_missing(const tutti_batch *batch, const tt_node *input) {
    tt_text names = {0};
    for (size_t i = 0; i < batch->n_arrays; i++)
        tt_text_format(&names, "%s'%s'", i ? ", " : "", batch->arrays[i].name);
    tt_error_set("the batch has no array for the input '%s' (%s), only for %s", input->name,
                 tt_shape_text(input->shape).text, tt_text_string(&names));
    tt_text_free(&names);
    return TUTTI_ERR_USAGE;
}

static tutti_status check_shape(const tt_inlet *inlet) {
    const tutti_array *array = inlet->array;
    const tt_node *input = inlet->input;
    bool is_whole = tt_type_is_whole(array->type);
    if (array->dim != (is_whole ? 1 : input->shape.dim))
        return TT_FAIL(TUTTI_ERR_USAGE, "the input '%s' is %s, but its array is %zu x %zu%s",
                       input->name, tt_shape_text(input->shape).text, array->n_rows, array->dim,
                       is_whole ? " integers; give real numbers, or one class for each row" : "");
    if (inlet->is_broadcast && (array->n_rows != 1 || array->lengths))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the input '%s' is broadcast, so it is 1 x %zu, but its array is %zu x %zu",
                       input->name, input->shape.dim, array->n_rows, array->dim);
    return TUTTI_OK;
}

static tutti_status find_offsets(tt_inlet *inlet) {
    const tutti_array *array = inlet->array;
    TT_TRY(TT_RESERVE(&inlet->offsets, array->n_sequences + 1));
    size_t *offsets = inlet->offsets.items, i = 0;
    for (offsets[0] = 0; i < array->n_sequences && array->lengths[i] <= array->n_rows - offsets[i];
         i++)
        offsets[i + 1] = offsets[i] + array->lengths[i];
    if (i == array->n_sequences && offsets[i] == array->n_rows) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the array for '%s' has %zu rows, but its lengths add up to %s",
                   inlet->input->name, array->n_rows, i < array->n_sequences ? "more" : "fewer");
}

static tutti_status connect(tt_intake *in, tt_inlet *inlet) {
    TT_TRY(tt_find_array(in->given, inlet->input->name, &inlet->array));
    if (!inlet->array) return refuse_missing(in->given, inlet->input);
    TT_TRY(check_shape(inlet));
    in->has_sequences |= inlet->array->lengths != NULL;
    return inlet->array->lengths ? find_offsets(inlet) : TUTTI_OK;
}

static size_t items_of(const tt_inlet *inlet) {
    return inlet->array->lengths ? inlet->array->n_sequences : inlet->array->n_rows;
}

/* With indices the arrays may differ in their items, so long as each has those that are named. */
static tutti_status check_items(const tt_intake *in, const tt_inlet *inlet, const tt_inlet *first) {
    const char *name = inlet->input->name, *unit = in->has_sequences ? "sequences" : "rows";
    if (in->has_sequences && !inlet->array->lengths && !tt_is_per_sequence(inlet->input->shape))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the batch holds sequences, but the array for '%s' (%s) has no lengths",
                       name, tt_shape_text(inlet->input->shape).text);
    if (inlet->is_broadcast) return TUTTI_OK;
    for (size_t i = 0; in->given->indices && i < in->given->n_indices; i++)
        if (in->given->indices[i] >= items_of(inlet))
            return TT_FAIL(TUTTI_ERR_USAGE, "the batch's index %zu lies beyond the %zu %s of '%s'",
                           in->given->indices[i], items_of(inlet), unit, name);
    if (in->given->indices || items_of(inlet) == items_of(first)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "'%s' has %zu %s and '%s' has %zu, but they need as many each",
                   first->input->name, items_of(first), unit, name, items_of(inlet));
}

tt_range tt_intake_rows(const tt_intake *in, const tt_inlet *inlet, size_t position) {
    if (inlet->is_broadcast) return (tt_range){0, 1};
    size_t item = in->given->indices ? in->given->indices[position] : position;
    if (!inlet->array->lengths) return (tt_range){item, item + 1};
    return (tt_range){inlet->offsets.items[item], inlet->offsets.items[item + 1]};
}

static size_t length_at(const tt_intake *in, const tt_inlet *inlet, size_t position) {
    tt_range rows = tt_intake_rows(in, inlet, position);
    return rows.end - rows.begin;
}

static tutti_status check_lengths(const tt_intake *in, const tt_inlet *inlet) {
    const tt_inlet *mate = in->inlets;
    while (!tt_same_timeline(mate->input->shape.along, inlet->input->shape.along))
        mate++;
    for (size_t i = 0; mate != inlet && i < in->n_items; i++)
        if (length_at(in, mate, i) != length_at(in, inlet, i))
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "sequence %zu of the batch has %zu rows of '%s' and %zu of '%s', but "
                           "needs as many of each, since both inputs lie along the axis '%s'",
                           i, length_at(in, mate, i), mate->input->name, length_at(in, inlet, i),
                           inlet->input->name, inlet->input->shape.along.name);
    return TUTTI_OK;
}

static tutti_status check_classes(const tt_intake *in, const tt_inlet *inlet) {
    size_t n_classes = inlet->input->shape.dim;
    for (size_t i = 0; i < in->n_items; i++) {
        tt_range rows = tt_intake_rows(in, inlet, i);
        for (size_t row = rows.begin; row < rows.end; row++)
            if ((uint64_t)tt_class_at(inlet->array, row) >= n_classes)
                return TT_FAIL(
                    TUTTI_ERR_DATA,
                    "row %zu of '%s' is class %" PRId64 ", but that input has the classes 0 to %zu",
                    row, inlet->input->name, tt_class_at(inlet->array, row), n_classes - 1);
    }
    return TUTTI_OK;
}

static tutti_status count_samples(tt_intake *in) {
    TT_TRY(TT_RESERVE(&in->samples_before, in->n_items + 1));
    size_t *before = in->samples_before.items;
    before[0] = 0;
    for (size_t i = 0; i < in->n_items; i++) {
        size_t longest = 0;
        for (const tt_inlet *inlet = in->inlets; inlet < in->inlets + in->count; inlet++)
            longest = tt_max(longest, length_at(in, inlet, i));
        before[i + 1] = before[i] + longest;
    }
    return TUTTI_OK;
}

static tutti_status check_inlets(tt_intake *in) {
    tt_inlet *end = in->inlets + in->count, *first = in->inlets;
    for (tt_inlet *inlet = in->inlets; inlet < end; inlet++) {
        TT_TRY(connect(in, inlet));
        if (first->is_broadcast) first = inlet;
    }
    for (const tt_inlet *inlet = in->inlets; inlet < end; inlet++)
        TT_TRY(check_items(in, inlet, first));
    in->n_items = in->given->indices ? in->given->n_indices : items_of(first);
    for (const tt_inlet *inlet = in->inlets; inlet < end; inlet++) {
        if (in->has_sequences) TT_TRY(check_lengths(in, inlet));
        if (tt_type_is_whole(inlet->array->type)) TT_TRY(check_classes(in, inlet));
    }
    return in->has_sequences ? count_samples(in) : TUTTI_OK;
}

tutti_status tt_intake_check(tt_intake *in, const tutti_batch *batch) {
    in->given = batch;
    in->n_items = 0;
    in->has_sequences = false;
    if (batch->n_arrays == 0 || in->count == 0) return TUTTI_OK;
    TT_TRY(check_inlets(in));
    for (size_t i = 0; i < in->count; i++) {
        const tutti_array *array = in->inlets[i].array;
        if (array->n_rows == 0 || in->columns[i].holds_classes == tt_type_is_whole(array->type))
            continue;
        in->columns[i].holds_classes = tt_type_is_whole(array->type);
        in->form++;
    }
    return TUTTI_OK;
}

static tutti_status check_finite(const tt_inlet *inlet, tt_range rows) {
    const tutti_array *array = inlet->array;
    for (size_t i = rows.begin * array->dim; i < rows.end * array->dim; i++) {
        double value = array->type == TUTTI_FLOAT32 ? ((const float *)array->data)[i]
                                                    : ((const double *)array->data)[i];
        if (!isfinite((float)value))
            return TT_FAIL(TUTTI_ERR_DATA, "row %zu of '%s' holds %g, which is no finite float",
                           i / array->dim, inlet->input->name, value);
    }
    return TUTTI_OK;
}

tutti_status tt_intake_check_finite(const tt_intake *in) {
    for (size_t i = 0; i < in->n_items; i++)
        for (const tt_inlet *inlet = in->inlets; inlet < in->inlets + in->count; inlet++)
            if (!tt_type_is_whole(inlet->array->type))
                TT_TRY(check_finite(inlet, tt_intake_rows(in, inlet, i)));
    return TUTTI_OK;
}

tutti_status tt_adaptive_fit(tt_adaptive *adaptive, tutti_model *model, tt_goal goal,
                             const tt_intake *in) {
    if (adaptive->form == in->form) return TUTTI_OK;
    adaptive->form = 0;
    tt_runner_close(&adaptive->runner);
    TT_TRY(tt_runner_open(&adaptive->runner, model, goal, tt_intake_columns(in)));
    adaptive->form = in->form;
    return TUTTI_OK;
}
