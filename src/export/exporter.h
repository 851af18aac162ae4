/* What the parts of an export share.
 *
 * In ONNX, a value with frames is [batch, time, sample...], one for each sequence is
 * [batch, sample...], and a fixed row is [sample...]. tutti computes the fixed values itself. */
#ifndef TUTTI_EXPORT_EXPORTER_H
#define TUTTI_EXPORT_EXPORTER_H

#include "data/audio/front_end.h"
#include "export/export.h"
#include "export/onnx.h"
#include "graph/op.h"

#define TT_BATCH "batch"
#define TT_WAVEFORM "waveform"
#define TT_CMVN_MEAN "cmvn.mean"
#define TT_CMVN_VARIANCE "cmvn.variance"
#define TT_LENGTHS "%s.lengths"
/* What the front end takes for a sample of 1. */
#define TT_FULL_SCALE 32768.0

/* The frames of an axis that one call computes at one rate. Numbers are vectors of one integer.
 *
 * In a stream, frames that look ahead have to wait. Once the axis has had n frames, a track has
 * had ceil((n - lag) / stride), and the last call lets it catch up. */
typedef struct tt_track {
    tt_timeline along; /* has no name unless the value has frames */
    size_t lag;
    bool is_streamed;
    tt_wire begin, end, count; /* counted from the sequence's start */
    tt_wire numbers;           /* [time]: those from begin to end */
    tt_wire lengths, mask;     /* [batch], and [batch, time, 1] for what is no padding; or NULL */
} tt_track;

typedef struct tt_value {
    tt_wire wire;
    tt_shape shape;
    size_t n_leading; /* dimensions before the sample's */
    tt_track track;
    const tt_node *pooling; /* of a stream: until that ends, the value covers only a part */
} tt_value;

typedef struct tt_export_node {
    bool is_needed, is_output, is_translated;
    tt_value value;
    tutti_node loop;     /* a placeholder of the loop that it lies in, or TUTTI_NO_NODE */
    const float *floats; /* of a fixed value, once known */
    tt_wire transposed;
} tt_export_node;

/* The input that a waveform stands in for. */
typedef struct tt_audio_input {
    const tt_node *node;
    const tt_input_front_end *recorded;
    tt_front_end front_end;
} tt_audio_input;

typedef struct tt_exporter {
    tt_onnx *o;
    const tutti_graph *graph;
    tutti_model *model; /* NULL in a check */
    tutti_onnx_options options;
    TT_ARRAY(tutti_node) results;
    tt_export_node *nodes;
    tt_audio_input audio;
    const char *streamed_axis;
    TT_ARRAY(tt_track) tracks;
    tt_wire batch, is_last;
    tt_ports inputs, outputs;
    tt_ports controls, states, next_states; /* which follow those in the end */
} tt_exporter;

static inline const tt_node *tt_input_node(const tt_exporter *x, const tt_node *node, size_t i) {
    return node->inputs[i] == TUTTI_NO_NODE ? NULL : tt_graph_node(x->graph, node->inputs[i]);
}

/* export.c: NULL unless it is an input that an output needs. */
const tt_node *tt_needed_input(const tt_exporter *x, tutti_node number);

/* translate.c: fails for the first needed node whose op has no translation. */
void tt_check_ops(tt_exporter *x);
/* Adds the node and all that it reads, once. */
const tt_value *tt_translate(tt_exporter *x, tutti_node number);
/* The same for a value that frames are going to read, which a stream must have in time. */
const tt_value *tt_translate_settled(tt_exporter *x, tutti_node number);
void tt_refuse_node(tt_exporter *x, const tt_node *node, const char *why);
/* Refuses the node if the track is streamed. The `remedy` is what to train it with instead. */
void tt_need_whole(tt_exporter *x, const tt_node *node, tt_track track, const char *remedy);

/* fixed.c. The floats are NULL in a check. */
const float *tt_fixed_floats(tt_exporter *x, tutti_node number);
tt_wire tt_fixed_value(tt_exporter *x, tutti_node number);
tt_wire tt_fixed_transposed(tt_exporter *x, tutti_node number);
/* Part `index` of a fixed value that is cut into equal parts. Without a node, zeros. */
typedef struct tt_fixed_part {
    tutti_node node;
    size_t index;
} tt_fixed_part;
tt_wire tt_fixed_parts(tt_exporter *x, const tt_fixed_part *parts, size_t n_parts, tt_ints sizes);

/* values.c: the dimensions of a sample. */
typedef struct tt_sizes {
    int64_t items[TT_ONNX_MAX_RANK];
} tt_sizes;
tt_ints tt_sizes_of(tt_shape shape, tt_sizes *memory);
/* The form [batch, time, dim] of floats, where the time may be NULL and the dim 0 for none. */
tt_form tt_batch_form(const char *time, size_t dim);
tt_wire tt_flat_wire(tt_exporter *x, const tt_value *value);
/* Gives flat samples the shape. Without a track, there is one for each sequence. */
tt_value tt_shaped_value(tt_exporter *x, tt_wire flat, tt_shape shape, const tt_track *track);
/* Flat samples, repeated until there is one for each sequence, or for each frame of a track. */
tt_wire tt_repeated(tt_exporter *x, tt_wire flat, size_t dim, const tt_track *track);

/* waveform.c */
TT_MUST_USE tutti_status tt_choose_audio(tt_exporter *x, const tt_front_ends *front_ends);
tt_value tt_features_from(tt_exporter *x, tt_wire wave, tt_wire lengths);

/* metadata.c */
void tt_add_metadata(tt_exporter *x, Onnx__Model *message);

/* reference.c: a tensor for each input, then one for each output but the states. */
Onnx__Tensor *tt_compute_reference(tt_exporter *x);

/* files.c */
TT_MUST_USE tutti_status tt_write_onnx(tt_exporter *x, const char *path, const Onnx__Model *message,
                                       const Onnx__Tensor *reference);

#endif
