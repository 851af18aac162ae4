/* Nodes and constants. */
#include "export/onnx.h"

#include <string.h>

#include "export/wires.h"

void tt_onnx_free(tt_onnx *o) {
    free(o->nodes.items);
    free(o->constants.items);
    tt_arena_free(&o->arena);
}

bool tt_onnx_check(tt_onnx *o, tutti_status status) {
    if (o->status == TUTTI_OK) o->status = status;
    return o->status == TUTTI_OK;
}

void *tt_onnx_alloc(tt_onnx *o, size_t count, size_t size) {
    if (o->status != TUTTI_OK) return NULL;
    void *memory = tt_arena_alloc(&o->arena, tt_max(1, count), size);
    if (!memory) o->status = TT_NO_MEMORY();
    return memory;
}

static void *copy_of(tt_onnx *o, const void *items, size_t count, size_t size) {
    void *copy = tt_onnx_alloc(o, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

const char *tt_onnx_format(tt_onnx *o, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = tt_arena_vformat(&o->arena, format, arguments);
    va_end(arguments);
    if (!text) tt_onnx_check(o, TT_NO_MEMORY());
    return text ? text : "";
}

static Onnx__Attribute attribute_of(const char *name, Onnx__Attribute__Kind kind) {
    Onnx__Attribute attribute = ONNX__ATTRIBUTE__INIT;
    attribute.name = (char *)name;
    attribute.type = kind;
    return attribute;
}

Onnx__Attribute tt_int_attribute(const char *name, int64_t value) {
    Onnx__Attribute attribute = attribute_of(name, ONNX__ATTRIBUTE__KIND__INT);
    attribute.has_i = true;
    attribute.i = value;
    return attribute;
}

Onnx__Attribute tt_ints_attribute(const char *name, tt_ints values) {
    Onnx__Attribute attribute = attribute_of(name, ONNX__ATTRIBUTE__KIND__INTS);
    attribute.ints = (int64_t *)values.items;
    attribute.n_ints = values.count;
    return attribute;
}

Onnx__Attribute tt_float_attribute(const char *name, double value) {
    Onnx__Attribute attribute = attribute_of(name, ONNX__ATTRIBUTE__KIND__FLOAT);
    attribute.has_f = true;
    attribute.f = (float)value;
    return attribute;
}

Onnx__Attribute tt_string_attribute(const char *name, const char *value) {
    Onnx__Attribute attribute = attribute_of(name, ONNX__ATTRIBUTE__KIND__STRING);
    attribute.s = (char *)value;
    return attribute;
}

Onnx__Attribute tt_body_attribute(tt_scope *body) {
    Onnx__Attribute attribute = attribute_of("body", ONNX__ATTRIBUTE__KIND__GRAPH);
    attribute.g = (Onnx__Graph *)body;
    return attribute;
}

struct tt_onnx_wire *tt_onnx_new_wires(tt_onnx *o, tt_scope *scope, const char *kind,
                                       size_t count) {
    struct tt_onnx_wire *wires = tt_onnx_alloc(o, count, sizeof *wires);
    for (size_t i = 0; wires && i < count; i++)
        wires[i] = (struct tt_onnx_wire){
            tt_onnx_format(o, "%s/%s:%zu", o->label, kind, o->n_names++), scope};
    return wires;
}

static Onnx__Attribute **keep_attributes(tt_onnx *o, tt_attributes given) {
    Onnx__Attribute *copies = copy_of(o, given.items, given.count, sizeof *copies);
    Onnx__Attribute **list = tt_onnx_alloc(o, given.count, sizeof(Onnx__Attribute *));
    for (size_t i = 0; copies && list && i < given.count; i++) {
        list[i] = &copies[i];
        copies[i].ints = copy_of(o, copies[i].ints, copies[i].n_ints, sizeof(int64_t));
    }
    return list;
}

tt_wire tt_onnx_add(tt_onnx *o, const char *op, tt_wires inputs, tt_attributes attributes,
                    size_t n_outputs) {
    tt_scope *scope = &o->main;
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i] && inputs.items[i]->scope != &o->main) scope = inputs.items[i]->scope;
    tt_onnx_node node = {ONNX__NODE__INIT, copy_of(o, inputs.items, inputs.count, sizeof(tt_wire)),
                         tt_onnx_new_wires(o, scope, op, n_outputs)};
    if (!node.outputs) return NULL;
    node.message.name = (char *)node.outputs->name;
    node.message.op_type = (char *)op;
    node.message.n_input = inputs.count;
    node.message.n_output = n_outputs;
    node.message.n_attribute = attributes.count;
    node.message.attribute = keep_attributes(o, attributes);
    tt_onnx_node *kept = copy_of(o, &node, 1, sizeof node);
    return kept && tt_onnx_check(o, TT_PUSH(&o->nodes, kept)) ? node.outputs : NULL;
}

tt_wire tt_onnx_sibling(tt_wire first, size_t index) {
    return first ? first + index : NULL;
}

Onnx__Tensor tt_onnx_tensor(tt_onnx *o, const char *name, Onnx__Element element, tt_ints sizes,
                            const void *values) {
    size_t bytes = element == ONNX__ELEMENT__BOOL ? 1 : element == ONNX__ELEMENT__INT64 ? 8 : 4;
    for (size_t i = 0; i < sizes.count; i++)
        bytes *= (size_t)sizes.items[i];
    Onnx__Tensor tensor = ONNX__TENSOR__INIT;
    tensor.name = (char *)name;
    tensor.data_type = element;
    tensor.n_dims = sizes.count;
    tensor.dims = copy_of(o, sizes.items, sizes.count, sizeof(int64_t));
    tensor.raw_data = (ProtobufCBinaryData){bytes, (uint8_t *)values};
    return tensor;
}

tt_wire tt_onnx_constant(tt_onnx *o, Onnx__Element element, tt_ints sizes, const void *values) {
    tt_wire wire = tt_onnx_new_wires(o, &o->main, "value", 1);
    if (!wire) return NULL;
    Onnx__Tensor tensor = tt_onnx_tensor(o, wire->name, element, sizes, values);
    wire->tensor = copy_of(o, &tensor, 1, sizeof tensor);
    return tt_onnx_check(o, TT_PUSH(&o->constants, wire)) ? wire : NULL;
}

tt_wire tt_onnx_float(tt_onnx *o, double value) {
    return tt_onnx_constant(o, ONNX__ELEMENT__FLOAT, (tt_ints){0},
                            copy_of(o, &(float){(float)value}, 1, sizeof(float)));
}

tt_wire tt_onnx_ints(tt_onnx *o, tt_ints values) {
    return tt_onnx_constant(o, ONNX__ELEMENT__INT64, TT_INTS(values.count),
                            copy_of(o, values.items, values.count, sizeof(int64_t)));
}

tt_wire tt_onnx_int(tt_onnx *o, int64_t value) {
    return tt_onnx_ints(o, TT_INTS(value));
}

tt_wire tt_onnx_reshape(tt_onnx *o, tt_wire x, size_t n_kept, tt_ints sizes) {
    int64_t all[TT_ONNX_MAX_RANK] = {0};
    for (size_t i = 0; i < sizes.count; i++)
        all[n_kept + i] = sizes.items[i];
    return TT_ONNX(o, "Reshape", x, tt_onnx_ints(o, (tt_ints){all, n_kept + sizes.count}));
}

tt_wire tt_onnx_unsqueeze(tt_onnx *o, tt_wire x, tt_ints axes) {
    return TT_ONNX(o, "Unsqueeze", x, tt_onnx_ints(o, axes));
}

tt_wire tt_onnx_transpose(tt_onnx *o, tt_wire x, tt_ints order) {
    return TT_ONNX_WITH(o, "Transpose", TT_WIRES(x), tt_ints_attribute("perm", order));
}

tt_wire tt_onnx_slice(tt_onnx *o, tt_wire x, int64_t axis, int64_t begin, int64_t end) {
    return TT_ONNX(o, "Slice", x, tt_onnx_int(o, begin), tt_onnx_int(o, end), tt_onnx_int(o, axis));
}

tt_wire tt_onnx_concat(tt_onnx *o, int64_t axis, tt_wires parts) {
    return TT_ONNX_WITH(o, "Concat", parts, tt_int_attribute("axis", axis));
}

tt_wire tt_onnx_gather(tt_onnx *o, tt_wire x, int64_t axis, tt_wire indices) {
    return TT_ONNX_WITH(o, "Gather", TT_WIRES(x, indices), tt_int_attribute("axis", axis));
}

tt_wire tt_onnx_sum(tt_onnx *o, tt_wire x, int64_t axis, bool keeps_axis) {
    return TT_ONNX_WITH(o, "ReduceSum", TT_WIRES(x, tt_onnx_int(o, axis)),
                        tt_int_attribute("keepdims", keeps_axis));
}

tt_wire tt_onnx_cast(tt_onnx *o, tt_wire x, Onnx__Element element) {
    return TT_ONNX_WITH(o, "Cast", TT_WIRES(x), tt_int_attribute("to", element));
}

tt_wire tt_onnx_range(tt_onnx *o, tt_wire begin, tt_wire end) {
    static const int64_t one = 1;
    return TT_ONNX(o, "Range", TT_ONNX(o, "Squeeze", begin), TT_ONNX(o, "Squeeze", end),
                   tt_onnx_constant(o, ONNX__ELEMENT__INT64, (tt_ints){0}, &one));
}
