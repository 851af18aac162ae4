#include "train/arrays/result.h"

#include <stdlib.h>

void tt_result_free(tt_result *result) {
    free(result->rows.items);
    free(result->lengths.items);
}

void tt_result_clear(tt_result *result) {
    result->rows.count = result->lengths.count = 0;
}

tutti_status tt_result_append(tt_result *result, const tt_runner *runner, size_t output) {
    tt_type type = runner->model->device->type;
    tt_operand value = tt_runner_output(runner, output);
    tt_view view = tt_resolve(&runner->frame, value);
    size_t size = view.rows * view.cols * tt_type_size(type);
    TT_TRY(TT_RESERVE(&result->rows, result->rows.count + size + 1));
    tt_runner_download(runner, output, result->rows.items + result->rows.count, type);
    result->rows.count += size;

    size_t n_sequences = value.axis >= TT_TIME ? runner->frame.n_sequences : 0;
    TT_TRY(TT_RESERVE(&result->lengths, result->lengths.count + n_sequences * sizeof(size_t)));
    for (size_t i = 0; i < n_sequences; i++, result->lengths.count += sizeof(size_t)) {
        tt_range rows = tt_sequence_rows(&runner->frame, value.axis, i);
        *(size_t *)(result->lengths.items + result->lengths.count) = rows.end - rows.begin;
    }
    return TUTTI_OK;
}

tutti_array tt_result_array(const tt_result *result, const tutti_model *model, tutti_node node) {
    const tt_node *found = tt_graph_node(model->graph, node);
    tt_type type = model->device->type;
    return (tutti_array){found->name,
                         result->rows.items,
                         result->rows.count / tt_type_size(type) / found->shape.dim,
                         found->shape.dim,
                         type == TT_DOUBLE ? TUTTI_FLOAT64 : TUTTI_FLOAT32,
                         result->lengths.count ? (const size_t *)result->lengths.items : NULL,
                         result->lengths.count / sizeof(size_t)};
}
