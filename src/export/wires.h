/* What onnx.c and scopes.c share. */
#ifndef TUTTI_EXPORT_WIRES_H
#define TUTTI_EXPORT_WIRES_H

#include "export/onnx.h"

struct tt_onnx_wire {
    const char *name;
    tt_scope *scope;
    Onnx__Tensor *tensor; /* of a constant */
    bool is_needed;
};

typedef struct tt_onnx_node {
    Onnx__Node message; /* without the names of its wires, until the graph is finished */
    tt_wire *inputs;
    struct tt_onnx_wire *outputs;
} tt_onnx_node;

/* NULL after a failure. */
struct tt_onnx_wire *tt_onnx_new_wires(tt_onnx *o, tt_scope *scope, const char *kind, size_t count);

#endif
