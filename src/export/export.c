/* The inputs and outputs of an exported model, and the order of the work. */
#include <string.h>

#include "base/notice.h"
#include "export/ops/rules.h"

enum { IR_VERSION = 8, OPSET = 17 };

static tutti_status choose_results(tt_exporter *x) {
    for (size_t i = 0; i < x->options.n_nodes; i++)
        TT_TRY(TT_PUSH(&x->results, x->options.nodes[i]));
    for (tutti_node i = 0; x->options.n_nodes == 0 && i < tt_graph_size(x->graph); i++)
        if (tt_graph_node(x->graph, i)->roles & TUTTI_ROLE_OUTPUT) TT_TRY(TT_PUSH(&x->results, i));
    if (x->results.count == 0)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the model has no default output; name the nodes to export");
    size_t n_nodes = x->graph->nodes.count;
    bool *needed = tt_onnx_alloc(x->o, n_nodes, sizeof *needed);
    x->nodes = tt_onnx_alloc(x->o, n_nodes, sizeof *x->nodes);
    if (!needed || !x->nodes) return TT_NO_MEMORY();
    TT_TRY(tt_graph_mark_needed(x->graph, (tt_inputs){x->results.items, x->results.count}, needed));
    for (size_t i = 0; i < n_nodes; i++)
        x->nodes[i].is_needed = needed[i];
    for (size_t i = 0; i < x->results.count; i++)
        x->nodes[x->results.items[i]].is_output = true;
    return TUTTI_OK;
}

const tt_node *tt_needed_input(const tt_exporter *x, tutti_node number) {
    const tt_node *node = tt_graph_node(x->graph, number);
    return x->nodes[number].is_needed && node->op->kind == TT_OP_INPUT ? node : NULL;
}

/* That of the first output, or if that has no frames, of the first input that has. */
static const char *main_axis(const tt_exporter *x) {
    tt_shape shape = tt_graph_node(x->graph, x->results.items[0])->shape;
    for (tutti_node i = 0; !tt_has_frames(shape) && i < tt_graph_size(x->graph); i++)
        if (tt_needed_input(x, i)) shape = tt_needed_input(x, i)->shape;
    return tt_has_frames(shape) ? shape.along.name : NULL;
}

static tutti_status follow_options(tt_exporter *x, const tt_front_ends *front_ends) {
    if (x->options.streaming && x->options.lengths)
        return TT_FAIL(TUTTI_ERR_USAGE, "the streams of a batch advance together, so a streaming "
                                        "model takes no lengths");
    if ((x->options.streaming || x->options.lengths) && !main_axis(x))
        return TT_FAIL(TUTTI_ERR_USAGE, "no input has frames, so there is nothing to %s",
                       x->options.streaming ? "stream" : "pad");
    if (x->options.streaming) x->streamed_axis = main_axis(x);
    return x->options.waveform ? tt_choose_audio(x, front_ends) : TUTTI_OK;
}

static const tt_form lengths_form = {ONNX__ELEMENT__INT64, 1, .names = {TT_BATCH}};

/* The first input along an axis tells how many frames that has, and names its lengths. */
static tt_value add_input(tt_exporter *x, const tt_node *node) {
    tt_onnx *o = x->o;
    bool is_audio = node == x->audio.node;
    const char *name = o->label = is_audio ? TT_WAVEFORM : node->name;
    const char *axis = tt_has_frames(node->shape) ? node->shape.along.name : NULL;
    tt_form form = is_audio ? tt_batch_form("samples", 0) : tt_batch_form(axis, node->shape.dim);
    tt_wire wire = tt_onnx_input(o, &o->main, &x->inputs, name, form), lengths = NULL;
    if (!x->batch) x->batch = tt_onnx_slice(o, TT_ONNX(o, "Shape", wire), 0, 0, 1);
    if (!axis || tt_first_track(x, axis))
        return tt_shaped_value(x, wire, node->shape, axis ? tt_first_track(x, axis) : NULL);
    if (x->options.lengths)
        lengths = tt_onnx_input(o, &o->main, &x->controls, tt_onnx_format(o, TT_LENGTHS, name),
                                lengths_form);
    if (is_audio) return tt_features_from(x, wire, lengths);
    tt_track track = tt_input_span(x, axis, wire);
    track.lengths = lengths;
    track = tt_add_track(x, track);
    return tt_shaped_value(x, wire, node->shape, &track);
}

static void add_inputs(tt_exporter *x) {
    if (x->options.streaming)
        x->is_last = tt_onnx_input(x->o, &x->o->main, &x->controls, "is_last",
                                   (tt_form){ONNX__ELEMENT__BOOL, 1, {1}});
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++) {
        if (!tt_needed_input(x, i)) continue;
        x->nodes[i].value = add_input(x, tt_needed_input(x, i));
        x->nodes[i].is_translated = true;
    }
}

/* Runtimes take dimensions of one name to be of one size. */
static const char *time_name(tt_exporter *x, tt_track track) {
    const char *name = track.along.name;
    if (track.along.stride > 1) name = tt_onnx_format(x->o, "%s/%zu", name, track.along.stride);
    return track.lag ? tt_onnx_format(x->o, "%s, %zu late", name, track.lag) : name;
}

static void add_output(tt_exporter *x, tutti_node number) {
    tt_value value = *tt_translate(x, number);
    const char *name = x->o->label = tt_graph_node(x->graph, number)->name;
    tt_shape shape = value.shape;
    tt_form form = tt_batch_form(tt_has_frames(shape) ? time_name(x, value.track) : NULL, 0);
    if (shape.rows) form = (tt_form){ONNX__ELEMENT__FLOAT, shape.rows > 1, {(int64_t)shape.rows}};
    for (size_t i = 0; i < shape.rank; i++)
        form.sizes[form.rank++] = (int64_t)shape.sizes[i];
    if (value.track.mask) {
        tt_wire own = tt_without_padding(x, tt_flat_wire(x, &value), value.track);
        value.wire = tt_shaped_value(x, own, shape, &value.track).wire;
    }
    tt_onnx_output(x->o, &x->outputs, name, form, value.wire);
}

static void add_outputs(tt_exporter *x) {
    for (size_t i = 0; i < x->results.count; i++)
        add_output(x, x->results.items[i]);
    for (size_t i = 0; i < x->results.count; i++) {
        tutti_node number = x->results.items[i];
        tt_wire lengths = x->nodes[number].value.track.lengths;
        const char *name = tt_onnx_format(x->o, TT_LENGTHS, tt_graph_node(x->graph, number)->name);
        if (lengths) tt_onnx_output(x->o, &x->outputs, name, lengths_form, lengths);
    }
}

static const char *port_name(const tt_exporter *x, size_t i) {
    return i < x->inputs.count ? x->inputs.items[i].name
                               : x->outputs.items[i - x->inputs.count].name;
}

static tutti_status check_names(const tt_exporter *x) {
    for (size_t i = 0; i < x->inputs.count + x->outputs.count; i++)
        for (size_t k = 0; k < i; k++)
            if (strcmp(port_name(x, i), port_name(x, k)) == 0)
                return TT_FAIL(TUTTI_ERR_USAGE,
                               "two of its inputs and outputs would have the name '%s'",
                               port_name(x, i));
    return TUTTI_OK;
}

static tutti_status translate_graph(tt_exporter *x, const tt_front_ends *front_ends) {
    tt_onnx *o = x->o;
    TT_TRY(choose_results(x));
    tt_check_ops(x);
    TT_TRY(o->status);
    TT_TRY(follow_options(x, front_ends));
    tt_find_loops(x);
    add_inputs(x);
    add_outputs(x);
    tt_onnx_append(o, &x->inputs, &x->controls);
    tt_onnx_append(o, &x->inputs, &x->states);
    tt_onnx_append(o, &x->outputs, &x->next_states);
    o->label = "tutti";
    tt_onnx_close(o, &o->main, &x->inputs, &x->outputs);
    tt_onnx_finish(o);
    TT_TRY(o->status);
    return check_names(x);
}

static void free_exporter(tt_exporter *x) {
    free(x->results.items);
    free(x->tracks.items);
    free(x->inputs.items);
    free(x->outputs.items);
    free(x->controls.items);
    free(x->states.items);
    free(x->next_states.items);
    tt_onnx_free(x->o);
}

/* A protocol buffer ends at 2 GiB. This leaves room for the metadata. */
#define MOST_BYTES 2.1e9

tutti_status tt_check_onnx(const tutti_graph *graph, const tt_front_ends *front_ends,
                           const tutti_onnx_options *options) {
    tt_exporter x = {&(tt_onnx){0}, graph, NULL, *options};
    tutti_status status = translate_graph(&x, front_ends);
    double bytes = status ? 0 : (double)onnx__graph__get_packed_size(&x.o->main.message);
    if (bytes > MOST_BYTES)
        status = TT_FAIL(TUTTI_ERR_USAGE, "it would take %.2f GB, but an ONNX file ends at %.1f",
                         bytes / 1e9, MOST_BYTES / 1e9);
    free_exporter(&x);
    return status;
}

/* In chunks, such an input would give other results, and no error. */
static void warn_of_whole_inputs(const tt_exporter *x) {
    for (tutti_node i = 0; x->streamed_axis && i < tt_graph_size(x->graph); i++) {
        const tt_node *node = tt_needed_input(x, i);
        if (node && tt_has_frames(node->shape) && !x->nodes[i].value.track.is_streamed)
            tt_warn((tt_notifier){x->options.listener, x->options.user},
                    "only the axis '%s' is streamed, so each call needs the whole of '%s'",
                    x->streamed_axis, node == x->audio.node ? TT_WAVEFORM : node->name);
    }
}

static tutti_status export_to(tt_exporter *x, const char *path) {
    TT_TRY(translate_graph(x, &x->model->front_ends));
    Onnx__OperatorSet operators = ONNX__OPERATOR_SET__INIT;
    operators.version = OPSET;
    Onnx__Model message = ONNX__MODEL__INIT;
    message.ir_version = IR_VERSION;
    message.producer_name = "tutti";
    message.producer_version = TUTTI_VERSION;
    message.opset_import = &operators;
    message.graph = &x->o->main.message;
    tt_add_metadata(x, &message);
    const Onnx__Tensor *reference = tt_compute_reference(x);
    TT_TRY(x->o->status);
    warn_of_whole_inputs(x);
    return tt_write_onnx(x, path, &message, reference);
}

/* The check comes first, since it refuses before any weight is copied. */
tutti_status tt_export_onnx(tutti_model *model, const char *path,
                            const tutti_onnx_options *options) {
    TT_TRY(tt_check_onnx(model->graph, &model->front_ends, options));
    tt_exporter x = {&(tt_onnx){0}, model->graph, model, *options};
    tutti_status status = export_to(&x, path);
    free_exporter(&x);
    return status;
}
