#include "export/scan.h"

tt_scan tt_scan_open(tt_exporter *x, tt_track track, bool backwards) {
    return (tt_scan){x, track, backwards, tt_onnx_open_body(x->o)};
}

static tt_wire add_source(tt_scan *scan, tt_wire frames, tt_form form) {
    tt_onnx *o = scan->x->o;
    tt_wire source = tt_never_empty(scan->x, frames, scan->track);
    tt_onnx_check(o, TT_PUSH(&scan->sources, source));
    return tt_onnx_input(o, scan->body, &scan->frame_inputs, NULL, form);
}

tt_wire tt_scan_frame(tt_scan *scan, tt_wire frames, size_t dim) {
    return add_source(scan, frames, tt_batch_form(NULL, dim));
}

tt_wire tt_scan_add_state(tt_scan *scan, tt_wire initial, size_t dim) {
    tt_onnx *o = scan->x->o;
    tt_scan_state state = {tt_carry_in(scan->x, scan->track, initial, dim)};
    tt_onnx_check(o, TT_PUSH(&scan->states, state));
    return tt_onnx_input(o, scan->body, &scan->state_inputs, NULL, tt_batch_form(NULL, dim));
}

void tt_scan_set_state(tt_scan *scan, size_t index, tt_wire next) {
    if (index < scan->states.count) scan->states.items[index].next = next;
}

void tt_scan_add_result(tt_scan *scan, tt_wire frame, size_t dim) {
    tt_onnx_output(scan->x->o, &scan->frame_outputs, NULL, tt_batch_form(NULL, dim), frame);
}

/* A scan that runs backwards meets the padding first, and leaves its states alone until then. */
static void close_body(tt_scan *scan) {
    tt_onnx *o = scan->x->o;
    tt_form flags = tt_batch_form(NULL, 1);
    flags.element = ONNX__ELEMENT__BOOL;
    tt_wire is_frame =
        scan->backwards && scan->track.mask ? add_source(scan, scan->track.mask, flags) : NULL;
    if (scan->sources.count == 0) /* only these tell the number of steps */
        tt_scan_frame(scan, tt_repeated(scan->x, tt_onnx_float(o, 0), 1, &scan->track), 1);
    tt_ports outputs = {0};
    for (size_t i = 0; i < scan->state_inputs.count; i++) {
        tt_port state = scan->state_inputs.items[i];
        tt_wire next = scan->states.items[i].next;
        if (is_frame) next = TT_ONNX(o, "Where", is_frame, next, state.wire);
        tt_onnx_output(o, &outputs, NULL, state.form, next);
    }
    tt_onnx_append(o, &outputs, &scan->frame_outputs);
    tt_onnx_append(o, &scan->state_inputs, &scan->frame_inputs);
    tt_onnx_close(o, scan->body, &scan->state_inputs, &outputs);
    free(outputs.items);
}

static Onnx__Attribute for_each(tt_onnx *o, const char *name, size_t count, int64_t value) {
    int64_t *values = tt_onnx_alloc(o, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = value;
    return tt_ints_attribute(name, (tt_ints){values, count});
}

static tt_wire add_node(tt_scan *scan) {
    tt_onnx *o = scan->x->o;
    size_t n_states = scan->states.count, n_sources = scan->sources.count;
    size_t n_results = scan->frame_outputs.count;
    tt_wire *inputs = tt_onnx_alloc(o, n_states + n_sources, sizeof(tt_wire));
    if (!inputs) return NULL;
    for (size_t i = 0; i < n_states; i++)
        inputs[i] = scan->states.items[i].carry.before;
    for (size_t i = 0; i < n_sources; i++)
        inputs[n_states + i] = scan->sources.items[i];
    tt_attributes attributes = TT_ATTRIBUTES(
        tt_body_attribute(scan->body), tt_int_attribute("num_scan_inputs", (int64_t)n_sources),
        for_each(o, "scan_input_axes", n_sources, 1),
        for_each(o, "scan_input_directions", n_sources, scan->backwards),
        for_each(o, "scan_output_axes", n_results, 1),
        for_each(o, "scan_output_directions", n_results, scan->backwards));
    return tt_onnx_add(o, "Scan", (tt_wires){inputs, n_states + n_sources}, attributes,
                       n_states + n_results);
}

void tt_scan_close(tt_scan *scan, tt_wire *results) {
    close_body(scan);
    tt_wire first = add_node(scan);
    size_t n_states = scan->states.count;
    for (size_t i = 0; i < n_states; i++)
        tt_carry_out(scan->x, &scan->states.items[i].carry, tt_onnx_sibling(first, i));
    for (size_t i = 0; i < scan->frame_outputs.count; i++)
        results[i] = tt_trimmed(scan->x, tt_onnx_sibling(first, n_states + i), scan->track);
    free(scan->states.items);
    free(scan->sources.items);
    free(scan->state_inputs.items);
    free(scan->frame_inputs.items);
    free(scan->frame_outputs.items);
}
