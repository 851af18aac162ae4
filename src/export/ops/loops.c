/* A cycle through placeholders is a Scan, whose states are its delays. Whatever lies on no cycle
 * stays outside, and works on all frames at once. */
#include "export/ops/rules.h"
#include "export/scan.h"

/* The node whose value an input gives, or TUTTI_NO_NODE. */
static tutti_node source_of(const tt_node *node, size_t input) {
    bool is_read = !node->shape.rows && !(tt_onnx_rule_of(node)->unread >> input & 1);
    return is_read ? node->inputs[input] : TUTTI_NO_NODE;
}

static void mark_sources(const tutti_graph *graph, tutti_node number, bool *marked) {
    const tt_node *node = tt_graph_node(graph, number);
    for (size_t i = 0; i < node->n_inputs; i++) {
        tutti_node source = source_of(node, i);
        if (source == TUTTI_NO_NODE || marked[source]) continue;
        marked[source] = true;
        mark_sources(graph, source, marked);
    }
}

/* Of the nodes that feed the loop, those that read it belong to it. False once there are no more.
 */
static bool grow(tt_exporter *x, tutti_node loop, const bool *feeds) {
    bool has_grown = false;
    for (tutti_node number = 0; number < tt_graph_size(x->graph); number++) {
        const tt_node *node = tt_graph_node(x->graph, number);
        for (size_t i = 0; feeds[number] && x->nodes[number].loop != loop && i < node->n_inputs;
             i++) {
            tutti_node source = source_of(node, i);
            if (source == TUTTI_NO_NODE || x->nodes[source].loop != loop) continue;
            x->nodes[number].loop = loop;
            has_grown = true;
        }
    }
    return has_grown;
}

void tt_find_loops(tt_exporter *x) {
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++)
        x->nodes[i].loop = TUTTI_NO_NODE;
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++) {
        if (!x->nodes[i].is_needed || x->nodes[i].loop != TUTTI_NO_NODE ||
            tt_graph_node(x->graph, i)->op->kind != TT_OP_PLACEHOLDER)
            continue;
        bool *feeds = tt_onnx_alloc(x->o, x->graph->nodes.count, sizeof *feeds);
        if (!feeds) return;
        mark_sources(x->graph, i, feeds);
        if (feeds[i]) x->nodes[i].loop = i;
        while (grow(x, i, feeds))
            continue;
    }
}

typedef struct loop {
    tt_exporter *x;
    tutti_node name;
    tt_scan scan;
    const tt_value **inside; /* by node: what the body has for it */
    tt_wire *queues;         /* by delay: the frames that it has yet to give, side by side */
} loop;

static bool is_member(const loop *l, tutti_node number) {
    return number != TUTTI_NO_NODE && l->x->nodes[number].loop == l->name;
}

static const tt_node *as_delay(const loop *l, tutti_node number) {
    const tt_node *node = tt_graph_node(l->x->graph, number);
    return is_member(l, number) && node->op->reach != TT_SAME_FRAME ? node : NULL;
}

static const tt_value *keep(loop *l, tutti_node number, tt_value value) {
    tt_value *kept = tt_onnx_alloc(l->x->o, 1, sizeof *kept);
    if (kept) *kept = value;
    return l->inside[number] = kept ? kept : &l->x->nodes[number].value;
}

static const tt_value *bring_in(loop *l, tutti_node number) {
    const tt_value *outside = tt_delayed(l->x, tt_translate(l->x, number), l->scan.track.lag);
    if (outside->shape.rows) return outside;
    tt_wire frame = tt_scan_frame(&l->scan, tt_flat_wire(l->x, outside), outside->shape.dim);
    return keep(l, number, tt_shaped_value(l->x, frame, outside->shape, NULL));
}

static const tt_value *in_body(loop *l, tutti_node number) {
    if (l->inside[number]) return l->inside[number];
    if (!is_member(l, number)) return bring_in(l, number);
    const tt_node *node = tt_graph_node(l->x->graph, number);
    if (node->op->kind == TT_OP_PLACEHOLDER) return in_body(l, tt_bound_to(node));
    tt_sample_site site = {l->x, node, .n_leading = 1};
    for (size_t i = 0; i < node->n_inputs; i++)
        if (node->inputs[i] != TUTTI_NO_NODE) site.in[i] = in_body(l, node->inputs[i]);
    l->x->o->label = node->name;
    return keep(l, number, tt_translate_sample(site));
}

/* Translates what the members read from outside. The loop lags as much as the latest of those. */
static void open_scan(loop *l) {
    tt_exporter *x = l->x;
    size_t lag = 0;
    const tt_node *looks_ahead = NULL;
    for (tutti_node number = 0; number < tt_graph_size(x->graph); number++) {
        const tt_node *node = tt_graph_node(x->graph, number);
        if (!is_member(l, number)) continue;
        if (node->op->reach == TT_LATER_FRAME) looks_ahead = node;
        for (size_t i = 0; i < node->n_inputs; i++) {
            tutti_node source = source_of(node, i);
            if (source != TUTTI_NO_NODE && !is_member(l, source))
                lag = tt_max(lag, tt_translate(x, source)->track.lag);
        }
    }
    tt_track track = tt_track_of(x, tt_graph_node(x->graph, l->name)->shape.along, lag);
    if (looks_ahead) tt_need_whole(x, looks_ahead, track, "a loop through past_value");
    l->scan = tt_scan_open(x, track, looks_ahead != NULL);
}

static void add_queue(loop *l, tutti_node number, const tt_node *delay) {
    tt_onnx *o = l->x->o;
    size_t dim = delay->shape.dim, offset = (size_t)tt_number_named(delay, "offset");
    o->label = delay->name;
    tt_wire initial = tt_initial_state(l->x, delay, 1, dim);
    if (initial && offset > 1)
        initial = TT_ONNX(o, "Tile", initial, tt_onnx_ints(o, TT_INTS(1, offset)));
    tt_wire queue = l->queues[number] = tt_scan_add_state(&l->scan, initial, offset * dim);
    tt_wire oldest = offset > 1 ? tt_onnx_slice(o, queue, 1, 0, (int64_t)dim) : queue;
    keep(l, number, tt_shaped_value(l->x, oldest, delay->shape, NULL));
}

static tt_wire next_queue(loop *l, tutti_node number, const tt_node *delay) {
    tt_wire newest = tt_flat_wire(l->x, in_body(l, delay->inputs[0]));
    if (tt_number_named(delay, "offset") == 1) return newest;
    tt_wire rest =
        tt_onnx_slice(l->x->o, l->queues[number], 1, (int64_t)delay->shape.dim, INT64_MAX);
    return tt_onnx_concat(l->x->o, 1, TT_WIRES(rest, newest));
}

/* Marks the members that something outside the loop reads. */
static void find_exits(const loop *l, bool *leaves) {
    for (tutti_node number = 0; number < tt_graph_size(l->x->graph); number++) {
        const tt_node *node = tt_graph_node(l->x->graph, number);
        leaves[number] |= is_member(l, number) && l->x->nodes[number].is_output;
        if (is_member(l, number) || !l->x->nodes[number].is_needed) continue;
        for (size_t i = 0; i < node->n_inputs; i++)
            if (is_member(l, source_of(node, i))) leaves[node->inputs[i]] = true;
    }
}

static void close_scan(loop *l, const bool *leaves, tt_wire *results) {
    tt_exporter *x = l->x;
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++)
        if (leaves[i])
            tt_scan_add_result(&l->scan, tt_flat_wire(x, in_body(l, i)),
                               tt_graph_node(x->graph, i)->shape.dim);
    x->o->label = tt_graph_node(x->graph, l->name)->name;
    tt_scan_close(&l->scan, results);
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++) {
        x->nodes[i].is_translated |= is_member(l, i);
        if (leaves[i])
            x->nodes[i].value =
                tt_shaped_value(x, *results++, tt_graph_node(x->graph, i)->shape, &l->scan.track);
    }
}

void tt_translate_loop(tt_exporter *x, tutti_node name) {
    size_t n_nodes = x->graph->nodes.count, n_states = 0;
    loop l = {x, name, .inside = tt_onnx_alloc(x->o, n_nodes, sizeof(tt_value *)),
              .queues = tt_onnx_alloc(x->o, n_nodes, sizeof(tt_wire))};
    bool *leaves = tt_onnx_alloc(x->o, n_nodes, sizeof *leaves);
    tt_wire *results = tt_onnx_alloc(x->o, n_nodes, sizeof(tt_wire));
    if (!l.inside || !l.queues || !leaves || !results) return;
    open_scan(&l);
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++)
        if (as_delay(&l, i)) add_queue(&l, i, as_delay(&l, i));
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++)
        if (as_delay(&l, i))
            tt_scan_set_state(&l.scan, n_states++, next_queue(&l, i, as_delay(&l, i)));
    find_exits(&l, leaves);
    close_scan(&l, leaves, results);
}

static tt_value meaning(tt_exporter *x, const tt_node *node) {
    return *tt_translate(x, tt_bound_to(node));
}

const tt_onnx_rule tt_loop_rules[] = {
    {"placeholder", .along_time = meaning, .unread = 1},
    {0},
};
