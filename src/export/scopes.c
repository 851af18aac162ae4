/* The inputs and outputs of the main graph and of bodies, and which nodes each of them holds. */
#include "export/wires.h"

tt_scope *tt_onnx_open_body(tt_onnx *o) {
    tt_scope *body = tt_onnx_alloc(o, 1, sizeof *body);
    if (body) body->first_node = o->nodes.count;
    return body;
}

static tt_wire add_port(tt_onnx *o, tt_ports *list, tt_wire wire, const char *name, tt_form form) {
    if (!wire) return NULL;
    if (name) wire->name = name;
    return tt_onnx_check(o, TT_PUSH(list, (tt_port){wire, wire->name, form})) ? wire : NULL;
}

tt_wire tt_onnx_input(tt_onnx *o, tt_scope *scope, tt_ports *list, const char *name, tt_form form) {
    return add_port(o, list, tt_onnx_new_wires(o, scope, "input", 1), name, form);
}

/* An output is a copy, since one value may leave through several ports or may have come in. */
void tt_onnx_output(tt_onnx *o, tt_ports *list, const char *name, tt_form form, tt_wire value) {
    add_port(o, list, TT_ONNX(o, "Identity", value), name, form);
}

void tt_onnx_append(tt_onnx *o, tt_ports *list, const tt_ports *more) {
    for (size_t i = 0; i < more->count; i++)
        tt_onnx_check(o, TT_PUSH(list, more->items[i]));
}

typedef struct description {
    Onnx__ValueInfo info;
    Onnx__Type type;
    Onnx__TensorType tensor;
    Onnx__Shape shape;
    Onnx__Dimension dimensions[TT_ONNX_MAX_RANK], *list[TT_ONNX_MAX_RANK];
} description;

static Onnx__ValueInfo *describe(const tt_port *port, description *d) {
    *d = (description){ONNX__VALUE_INFO__INIT, ONNX__TYPE__INIT, ONNX__TENSOR_TYPE__INIT,
                       ONNX__SHAPE__INIT};
    for (size_t i = 0; i < port->form.rank; i++) {
        onnx__dimension__init(d->list[i] = &d->dimensions[i]);
        d->dimensions[i].dim_param = (char *)port->form.names[i];
        d->dimensions[i].has_dim_value = !port->form.names[i];
        d->dimensions[i].dim_value = port->form.sizes[i];
    }
    d->shape.n_dim = port->form.rank;
    d->shape.dim = d->list;
    d->tensor.elem_type = port->form.element;
    d->tensor.shape = &d->shape;
    d->type.tensor_type = &d->tensor;
    d->info.name = (char *)port->name;
    d->info.type = &d->type;
    return &d->info;
}

static Onnx__ValueInfo **describe_all(tt_onnx *o, const tt_ports *ports) {
    description *all = tt_onnx_alloc(o, ports->count, sizeof *all);
    Onnx__ValueInfo **list = tt_onnx_alloc(o, ports->count, sizeof(Onnx__ValueInfo *));
    for (size_t i = 0; all && list && i < ports->count; i++)
        list[i] = describe(&ports->items[i], &all[i]);
    return list;
}

void tt_onnx_close(tt_onnx *o, tt_scope *scope, const tt_ports *inputs, const tt_ports *outputs) {
    if (o->status != TUTTI_OK) return;
    Onnx__Graph *graph = &scope->message;
    onnx__graph__init(graph);
    graph->name = (char *)o->label;
    graph->n_input = inputs->count;
    graph->input = describe_all(o, inputs);
    graph->n_output = outputs->count;
    graph->output = describe_all(o, outputs);
    graph->node = tt_onnx_alloc(o, o->nodes.count - scope->first_node, sizeof(Onnx__Node *));
    scope->results = tt_onnx_alloc(o, outputs->count, sizeof(tt_wire));
    for (size_t i = 0; scope->results && i < outputs->count; i++)
        scope->results[i] = outputs->items[i].wire;
}

static void need(const tt_wire *wires, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (wires[i]) wires[i]->is_needed = true;
}

static bool is_needed(const tt_onnx_node *node) {
    for (size_t i = 0; i < node->message.n_output; i++)
        if (node->outputs[i].is_needed) return true;
    return false;
}

static void need_sources(const tt_onnx_node *node) {
    need(node->inputs, node->message.n_input);
    for (size_t i = 0; i < node->message.n_attribute; i++) {
        const tt_scope *body = (const tt_scope *)node->message.attribute[i]->g;
        if (body) need(body->results, body->message.n_output);
    }
}

static void place(tt_onnx *o, tt_onnx_node *node) {
    Onnx__Node *message = &node->message;
    char **names = tt_onnx_alloc(o, message->n_input + message->n_output, sizeof *names);
    if (!names) return;
    message->input = names;
    for (size_t i = 0; i < message->n_input; i++)
        *names++ = (char *)(node->inputs[i] ? node->inputs[i]->name : "");
    message->output = names;
    for (size_t i = 0; i < message->n_output; i++)
        *names++ = (char *)node->outputs[i].name;
    Onnx__Graph *graph = &node->outputs->scope->message;
    graph->node[graph->n_node++] = message;
}

/* Every node is younger than its inputs, and than the nodes of its body. */
void tt_onnx_finish(tt_onnx *o) {
    Onnx__Graph *graph = &o->main.message;
    graph->initializer = tt_onnx_alloc(o, o->constants.count, sizeof(Onnx__Tensor *));
    if (!graph->initializer) return;
    need(o->main.results, graph->n_output);
    for (size_t i = o->nodes.count; i-- > 0;)
        if (is_needed(o->nodes.items[i])) need_sources(o->nodes.items[i]);
    for (size_t i = 0; i < o->nodes.count; i++)
        if (is_needed(o->nodes.items[i])) place(o, o->nodes.items[i]);
    for (size_t i = 0; i < o->constants.count; i++)
        if (o->constants.items[i]->is_needed)
            graph->initializer[graph->n_initializer++] = o->constants.items[i]->tensor;
}
