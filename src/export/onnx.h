/* Builds an ONNX graph of opset 17. It knows nothing of tutti's ops.
 *
 * No call can fail: the first failure is kept in `status`, and later calls then give NULL. A node
 * lies in a Scan's body if it depends on that body's inputs, and outside otherwise. Whatever no
 * output needs is dropped in the end. */
#ifndef TUTTI_EXPORT_ONNX_H
#define TUTTI_EXPORT_ONNX_H

#include <onnx.pb-c.h>

#include "layers/builder.h"

/* A value between nodes. As an input, NULL is one that is left out. */
typedef struct tt_onnx_wire *tt_wire;

typedef struct tt_wires {
    const tt_wire *items;
    size_t count;
} tt_wires;
typedef struct tt_ints {
    const int64_t *items;
    size_t count;
} tt_ints;
typedef struct tt_attributes {
    const Onnx__Attribute *items;
    size_t count;
} tt_attributes;

#define TT_WIRES(...) TT_LIST(tt_wires, tt_wire, __VA_ARGS__)
#define TT_INTS(...) TT_LIST(tt_ints, int64_t, __VA_ARGS__)
#define TT_ATTRIBUTES(...) TT_LIST(tt_attributes, Onnx__Attribute, __VA_ARGS__)

/* The batch, the time, and a sample. */
enum { TT_ONNX_MAX_RANK = TUTTI_MAX_RANK + 2 };

/* The type of an input or output. A dimension has a name if its size is free. */
typedef struct tt_form {
    Onnx__Element element;
    size_t rank;
    int64_t sizes[TT_ONNX_MAX_RANK];
    const char *names[TT_ONNX_MAX_RANK];
} tt_form;

typedef struct tt_port {
    tt_wire wire;
    const char *name;
    tt_form form;
} tt_port;
typedef TT_ARRAY(tt_port) tt_ports;

/* The main graph, or the body of a Scan. */
typedef struct tt_scope {
    Onnx__Graph message; /* first, so that an attribute's graph leads here */
    tt_wire *results;
    size_t first_node; /* no older one lies in it */
} tt_scope;

/* A zeroed one is empty. */
typedef struct tt_onnx {
    tutti_status status;
    tt_arena arena;
    const char *label; /* that new names start with */
    size_t n_names;
    TT_ARRAY(struct tt_onnx_node *) nodes;
    TT_ARRAY(tt_wire) constants;
    tt_scope main;
} tt_onnx;

void tt_onnx_free(tt_onnx *o);
/* Keeps the first failure, and tells whether there is none. */
bool tt_onnx_check(tt_onnx *o, tutti_status status);
/* Zeroed memory, and a string, that last as long as the graph. */
void *tt_onnx_alloc(tt_onnx *o, size_t count, size_t size);
const char *tt_onnx_format(tt_onnx *o, const char *format, ...) TT_PRINTF(2, 3);

Onnx__Attribute tt_int_attribute(const char *name, int64_t value);
Onnx__Attribute tt_ints_attribute(const char *name, tt_ints values);
Onnx__Attribute tt_float_attribute(const char *name, double value);
Onnx__Attribute tt_string_attribute(const char *name, const char *value);
Onnx__Attribute tt_body_attribute(tt_scope *body);

/* Returns the first of the node's outputs, from which tt_onnx_sibling finds the others. */
tt_wire tt_onnx_add(tt_onnx *o, const char *op, tt_wires inputs, tt_attributes attributes,
                    size_t n_outputs);
tt_wire tt_onnx_sibling(tt_wire first, size_t index);
#define TT_ONNX(o, op, ...) tt_onnx_add(o, op, TT_WIRES(__VA_ARGS__), (tt_attributes){0}, 1)
#define TT_ONNX_WITH(o, op, inputs, ...) tt_onnx_add(o, op, inputs, TT_ATTRIBUTES(__VA_ARGS__), 1)

/* Borrows the values. Without any it only counts towards the size, and cannot be written. */
Onnx__Tensor tt_onnx_tensor(tt_onnx *o, const char *name, Onnx__Element element, tt_ints sizes,
                            const void *values);
tt_wire tt_onnx_constant(tt_onnx *o, Onnx__Element element, tt_ints sizes, const void *values);
/* A scalar, a vector, and a vector of one. */
tt_wire tt_onnx_float(tt_onnx *o, double value);
tt_wire tt_onnx_ints(tt_onnx *o, tt_ints values);
tt_wire tt_onnx_int(tt_onnx *o, int64_t value);

/* The operators that take settings. A reshape keeps its input's first `n_kept` sizes. */
tt_wire tt_onnx_reshape(tt_onnx *o, tt_wire x, size_t n_kept, tt_ints sizes);
tt_wire tt_onnx_unsqueeze(tt_onnx *o, tt_wire x, tt_ints axes);
tt_wire tt_onnx_transpose(tt_onnx *o, tt_wire x, tt_ints order);
tt_wire tt_onnx_slice(tt_onnx *o, tt_wire x, int64_t axis, int64_t begin, int64_t end);
tt_wire tt_onnx_concat(tt_onnx *o, int64_t axis, tt_wires parts);
tt_wire tt_onnx_gather(tt_onnx *o, tt_wire x, int64_t axis, tt_wire indices);
tt_wire tt_onnx_sum(tt_onnx *o, tt_wire x, int64_t axis, bool keeps_axis);
tt_wire tt_onnx_cast(tt_onnx *o, tt_wire x, Onnx__Element element);
/* Of two vectors of one. */
tt_wire tt_onnx_range(tt_onnx *o, tt_wire begin, tt_wire end);

tt_scope *tt_onnx_open_body(tt_onnx *o);
/* Both add a port to the list. A body's ports need no names. */
tt_wire tt_onnx_input(tt_onnx *o, tt_scope *scope, tt_ports *list, const char *name, tt_form form);
void tt_onnx_output(tt_onnx *o, tt_ports *list, const char *name, tt_form form, tt_wire value);
void tt_onnx_append(tt_onnx *o, tt_ports *list, const tt_ports *more);
void tt_onnx_close(tt_onnx *o, tt_scope *scope, const tt_ports *inputs, const tt_ports *outputs);
/* Once the main graph is closed, fills each scope's message with the nodes that are needed. */
void tt_onnx_finish(tt_onnx *o);

#endif
