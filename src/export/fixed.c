/* Fixed values become constants, so the file holds weights with their stabilisers applied. */
#include <string.h>

#include "export/exporter.h"
#include "export/inference.h"

const float *tt_fixed_floats(tt_exporter *x, tutti_node number) {
    tt_export_node *own = &x->nodes[number];
    if (own->floats || !x->model) return own->floats;
    tt_result_floats result = {0};
    tt_infer_floats(x, (tt_inputs){&number, 1}, &(tutti_batch){0}, &result);
    return own->floats = result.values;
}

tt_wire tt_fixed_value(tt_exporter *x, tutti_node number) {
    tt_shape shape = tt_graph_node(x->graph, number)->shape;
    int64_t sizes[TT_ONNX_MAX_RANK] = {(int64_t)shape.rows};
    for (size_t i = 0; i < shape.rank; i++)
        sizes[i + 1] = (int64_t)shape.sizes[i];
    bool is_row = shape.rows == 1;
    return tt_onnx_constant(x->o, ONNX__ELEMENT__FLOAT,
                            (tt_ints){sizes + is_row, shape.rank + !is_row},
                            tt_fixed_floats(x, number));
}

tt_wire tt_fixed_transposed(tt_exporter *x, tutti_node number) {
    if (x->nodes[number].transposed) return x->nodes[number].transposed;
    const tt_node *node = tt_graph_node(x->graph, number);
    size_t rows = node->shape.rows, cols = node->shape.dim;
    const float *from = tt_fixed_floats(x, number);
    float *to = from ? tt_onnx_alloc(x->o, rows * cols, sizeof *to) : NULL;
    for (size_t row = 0; to && row < rows; row++)
        for (size_t col = 0; col < cols; col++)
            to[col * rows + row] = from[row * cols + col];
    const char *label = x->o->label;
    x->o->label = node->name;
    tt_wire wire = tt_onnx_constant(x->o, ONNX__ELEMENT__FLOAT, TT_INTS(cols, rows), to);
    x->o->label = label;
    return x->nodes[number].transposed = wire;
}

tt_wire tt_fixed_parts(tt_exporter *x, const tt_fixed_part *parts, size_t n_parts, tt_ints sizes) {
    size_t count = 1;
    for (size_t i = 0; i < sizes.count; i++)
        count *= (size_t)sizes.items[i];
    float *to = x->model ? tt_onnx_alloc(x->o, count, sizeof *to) : NULL;
    for (size_t i = 0, each = count / n_parts; to && i < n_parts; i++) {
        const float *from =
            parts[i].node == TUTTI_NO_NODE ? NULL : tt_fixed_floats(x, parts[i].node);
        if (from) memcpy(to + i * each, from + parts[i].index * each, each * sizeof *to);
    }
    return tt_onnx_constant(x->o, ONNX__ELEMENT__FLOAT, sizes, to);
}
