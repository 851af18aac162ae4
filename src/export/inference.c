#include "export/inference.h"

#include <string.h>

#include "train/arrays/inference.h"

static tt_result_floats keep(tt_onnx *o, const tutti_array *array) {
    size_t count = array->n_rows * array->dim;
    size_t *lengths = array->lengths ? tt_onnx_alloc(o, array->n_sequences, sizeof *lengths) : NULL;
    if (lengths) memcpy(lengths, array->lengths, array->n_sequences * sizeof *lengths);
    float *values = tt_onnx_alloc(o, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = array->type == TUTTI_FLOAT32 ? ((const float *)array->data)[i]
                                                 : (float)((const double *)array->data)[i];
    return (tt_result_floats){values, lengths};
}

void tt_infer_floats(tt_exporter *x, tt_inputs nodes, const tutti_batch *batch,
                     tt_result_floats *results) {
    if (x->o->status != TUTTI_OK) return;
    tutti_inference *inference = NULL;
    const tutti_array *arrays = NULL;
    tutti_inference_options options = {nodes.items, nodes.count, .threads = 1};
    if (tt_onnx_check(x->o, tt_inference_create(x->model, &options, &inference)))
        tt_onnx_check(x->o, tt_inference_run(inference, batch, &arrays));
    for (size_t i = 0; arrays && i < nodes.count; i++)
        results[i] = keep(x->o, &arrays[i]);
    tt_inference_destroy(inference);
}
