#include "export/exporter.h"

tt_ints tt_sizes_of(tt_shape shape, tt_sizes *memory) {
    for (size_t i = 0; i < shape.rank; i++)
        memory->items[i] = (int64_t)shape.sizes[i];
    return (tt_ints){memory->items, shape.rank};
}

tt_form tt_batch_form(const char *time, size_t dim) {
    tt_form form = {ONNX__ELEMENT__FLOAT, 1, .names = {TT_BATCH}};
    if (time) form.names[form.rank++] = time;
    if (dim) form.sizes[form.rank++] = (int64_t)dim;
    return form;
}

tt_wire tt_flat_wire(tt_exporter *x, const tt_value *value) {
    if (value->shape.rank == 1) return value->wire;
    return tt_onnx_reshape(x->o, value->wire, value->n_leading, TT_INTS(value->shape.dim));
}

tt_value tt_shaped_value(tt_exporter *x, tt_wire flat, tt_shape shape, const tt_track *track) {
    tt_value value = {flat, shape, track ? 2 : 1};
    if (track) value.track = *track;
    if (shape.rank > 1)
        value.wire =
            tt_onnx_reshape(x->o, flat, value.n_leading, tt_sizes_of(shape, &(tt_sizes){{0}}));
    return value;
}

tt_wire tt_repeated(tt_exporter *x, tt_wire flat, size_t dim, const tt_track *track) {
    tt_wire last = tt_onnx_int(x->o, (int64_t)dim);
    tt_wire sizes = track ? tt_onnx_concat(x->o, 0, TT_WIRES(x->batch, track->count, last))
                          : tt_onnx_concat(x->o, 0, TT_WIRES(x->batch, last));
    return TT_ONNX(x->o, "Expand", flat, sizes);
}
