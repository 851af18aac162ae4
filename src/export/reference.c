/* Made-up inputs, and what tutti computes from them with its own front end and kernels. A stream's
 * are those of a single call, which is also its last. */
#include <string.h>

#include "base/random.h"
#include "data/cmvn.h"
#include "data/loading/pack.h"
#include "export/inference.h"

enum { N_SEQUENCES = 2, N_FRAMES = 50, N_FRAMES_OF_SHORTER = 37 };

typedef struct example {
    tt_exporter *x;
    Onnx__Tensor *tensors; /* one for each port */
    tutti_array *arrays;
    size_t n_arrays;
    size_t lengths[N_SEQUENCES];
} example;

static Onnx__Tensor *find_port(const example *e, const char *name) {
    const tt_ports *in = &e->x->inputs, *out = &e->x->outputs;
    for (size_t i = 0; i < in->count + out->count; i++)
        if (strcmp((i < in->count ? in->items[i] : out->items[i - in->count]).name, name) == 0)
            return &e->tensors[i];
    return NULL;
}

static void set_lengths(example *e, const char *owner, const size_t *lengths) {
    tt_onnx *o = e->x->o;
    const char *name = tt_onnx_format(o, TT_LENGTHS, owner);
    int64_t *values = tt_onnx_alloc(o, N_SEQUENCES, sizeof *values);
    Onnx__Tensor *tensor = e->x->options.lengths ? find_port(e, name) : NULL;
    if (!values || !tensor) return;
    for (size_t i = 0; i < N_SEQUENCES; i++)
        values[i] = (int64_t)lengths[i];
    *tensor = tt_onnx_tensor(o, name, ONNX__ELEMENT__INT64, TT_INTS(N_SEQUENCES), values);
}

/* Of a port with `time` places along its axis. Any other free dimension is a state's, and empty. */
static Onnx__Tensor tensor_for(tt_onnx *o, const tt_port *port, size_t time, const void *values) {
    tt_form form = port->form;
    for (size_t i = 0; i < form.rank; i++)
        if (form.names[i]) form.sizes[i] = i == 0 ? N_SEQUENCES : (int64_t)time;
    return tt_onnx_tensor(o, port->name, form.element, (tt_ints){form.sizes, form.rank}, values);
}

/* The rows of the sequences follow one another, and the first is the longest. */
static Onnx__Tensor padded(example *e, const tt_port *port, const float *rows,
                           const size_t *lengths, size_t dim) {
    if (!lengths) return tensor_for(e->x->o, port, 0, rows);
    float *values = tt_onnx_alloc(e->x->o, N_SEQUENCES * lengths[0] * dim, sizeof *values);
    for (size_t i = 0; values && rows && i < N_SEQUENCES; rows += lengths[i++] * dim)
        memcpy(values + i * lengths[0] * dim, rows, lengths[i] * dim * sizeof *values);
    set_lengths(e, port->name, lengths);
    return tensor_for(e->x->o, port, lengths[0], values);
}

static const float *statistic(tt_exporter *x, tutti_node input, const char *op) {
    for (tutti_node i = input; i < tt_graph_size(x->graph); i++) {
        const tt_node *node = tt_graph_node(x->graph, i);
        if (x->nodes[i].is_needed && strcmp(node->op->name, op) == 0 && node->inputs[0] == input)
            return tt_fixed_floats(x, i);
    }
    return NULL;
}

/* One-hot rows for tokens; otherwise noise, spread as the training data were where that is known.
 */
static float *make_rows(tt_exporter *x, tutti_node input, size_t n_rows) {
    const tt_node *node = tt_graph_node(x->graph, input);
    size_t dim = node->shape.dim;
    bool holds_tokens = tt_token_lists_find(&x->model->token_lists, node->name);
    const float *mean = statistic(x, input, "mean");
    const float *inverse = statistic(x, input, "inverse_deviation");
    float *rows = tt_onnx_alloc(x->o, n_rows * dim, sizeof *rows);
    for (size_t i = 0; rows && i < n_rows * dim; i++) {
        size_t col = i % dim;
        float noise = (float)tt_random_normal((uint64_t)input, i);
        rows[i] = holds_tokens ? (float)(tt_random((uint64_t)input, i / dim) % dim == col)
                               : noise / (inverse ? inverse[col] : 1) + (mean ? mean[col] : 0);
    }
    return rows;
}

/* Where the caller gives a statistic, it is taken from the sequence's own frames. */
static void set_statistics(example *e, size_t sequence, const float *rows, size_t n_frames) {
    size_t dim = e->x->audio.front_end.n_statics;
    Onnx__Tensor *means = find_port(e, TT_CMVN_MEAN), *variances = find_port(e, TT_CMVN_VARIANCE);
    for (size_t i = 0; means && e->x->audio.recorded->has_cmvn_stats && i < dim; i++) {
        double sum = 0, squares = 0;
        for (size_t t = 0; t < n_frames; t++) {
            sum += rows[t * dim + i];
            squares += (double)rows[t * dim + i] * rows[t * dim + i];
        }
        double mean = sum / (double)n_frames, variance = squares / (double)n_frames - mean * mean;
        ((float *)means->raw_data.data)[sequence * dim + i] = (float)mean;
        if (variances) ((float *)variances->raw_data.data)[sequence * dim + i] = (float)variance;
    }
}

/* As a reader computes them, and stacks their context. */
static void compute_features(example *e, size_t sequence, const float *wave, size_t n_samples,
                             float *stacked) {
    tt_onnx *o = e->x->o;
    const tt_front_end *f = &e->x->audio.front_end;
    const tt_input_front_end *recorded = e->x->audio.recorded;
    size_t n_frames = e->lengths[sequence];
    float *samples = tt_onnx_alloc(o, n_samples, sizeof *samples);
    tt_frames frames = {.cells.items = tt_onnx_alloc(o, n_frames * f->dim, sizeof(tt_cell))};
    if (!samples || !frames.cells.items) return;
    float *rows = &frames.cells.items->value;
    for (size_t i = 0; i < n_samples; i++)
        samples[i] = wave[i] * (float)TT_FULL_SCALE;
    tt_onnx_check(o, tt_front_end_statics(f, samples, n_samples, rows, n_frames));
    set_statistics(e, sequence, rows, n_frames);
    tt_onnx_check(o,
                  tt_cmvn_apply(recorded->cmvn, NULL, TT_OWN_STATS, rows, n_frames, f->n_statics));
    tt_front_end_finish(f, rows, n_frames);
    tt_column column = {.field = &(tt_field){.dim = f->dim},
                        .left = recorded->context_left,
                        .right = recorded->context_right};
    tt_stack_utterance(&column, &frames, n_frames, stacked);
}

/* Noise at the level of speech. Returns its features. */
static float *make_audio(example *e, const tt_port *port, Onnx__Tensor *tensor) {
    tt_exporter *x = e->x;
    const tt_front_end *f = &x->audio.front_end;
    size_t n_samples[N_SEQUENCES], dim = x->audio.node->shape.dim;
    for (size_t i = 0; i < N_SEQUENCES; i++)
        n_samples[i] = (e->lengths[i] - 1) * f->frame_shift +
                       (f->settings.snip_edges ? f->frame_length : f->frame_shift);
    float *wave = tt_onnx_alloc(x->o, N_SEQUENCES * n_samples[0], sizeof *wave);
    float *rows = tt_onnx_alloc(x->o, N_SEQUENCES * e->lengths[0] * dim, sizeof *rows);
    if (!wave || !rows) return NULL;
    for (size_t i = 0; i < N_SEQUENCES * n_samples[0]; i++)
        wave[i] = (float)(0.05 * tt_random_normal(0, i));
    for (size_t i = 0, sample = 0, row = 0; i < N_SEQUENCES;
         sample += n_samples[i], row += e->lengths[i++])
        compute_features(e, i, wave + sample, n_samples[i], rows + row * dim);
    *tensor = padded(e, port, wave, n_samples, 1);
    return rows;
}

static void make_input(example *e, tutti_node number, const tt_node *node) {
    size_t index = e->n_arrays++, dim = node->shape.dim;
    const tt_port *port = &e->x->inputs.items[index];
    const size_t *lengths = tt_has_frames(node->shape) ? e->lengths : NULL;
    size_t n_rows = lengths ? lengths[0] + lengths[1] : N_SEQUENCES;
    bool is_audio = node == e->x->audio.node;
    const float *rows =
        is_audio ? make_audio(e, port, &e->tensors[index]) : make_rows(e->x, number, n_rows);
    if (!is_audio) e->tensors[index] = padded(e, port, rows, lengths, dim);
    e->arrays[index] =
        (tutti_array){node->name, rows, n_rows, dim, TUTTI_FLOAT32, lengths, N_SEQUENCES};
}

/* A flag says that the call is the last, and states are zeros. */
static Onnx__Tensor make_control(tt_onnx *o, const tt_port *port) {
    Onnx__Tensor tensor = tensor_for(o, port, 0, NULL);
    tensor.raw_data.data = tt_onnx_alloc(o, tensor.raw_data.len, 1);
    if (tensor.raw_data.data) *tensor.raw_data.data = port->form.element == ONNX__ELEMENT__BOOL;
    return tensor;
}

Onnx__Tensor *tt_compute_reference(tt_exporter *x) {
    tt_onnx *o = x->o;
    size_t n_inputs = x->inputs.count;
    example e = {x, tt_onnx_alloc(o, n_inputs + x->outputs.count, sizeof *e.tensors),
                 tt_onnx_alloc(o, n_inputs, sizeof *e.arrays),
                 .lengths = {N_FRAMES, x->options.lengths ? N_FRAMES_OF_SHORTER : N_FRAMES}};
    tt_result_floats *results = tt_onnx_alloc(o, x->results.count, sizeof *results);
    if (!e.tensors || !e.arrays || !results) return NULL;
    for (size_t i = 0; i < n_inputs; i++)
        e.tensors[i] = make_control(o, &x->inputs.items[i]);
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++)
        if (tt_needed_input(x, i)) make_input(&e, i, tt_needed_input(x, i));
    tt_infer_floats(x, (tt_inputs){x->results.items, x->results.count},
                    &(tutti_batch){e.arrays, e.n_arrays}, results);
    for (size_t i = 0; i < x->results.count; i++)
        e.tensors[n_inputs + i] =
            padded(&e, &x->outputs.items[i], results[i].values, results[i].lengths,
                   tt_graph_node(x->graph, x->results.items[i])->shape.dim);
    return e.tensors;
}
