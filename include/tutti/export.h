/* Shipping a model to other runtimes. */
#ifndef TUTTI_EXPORT_H
#define TUTTI_EXPORT_H

#include "tutti/events.h"
#include "tutti/model.h"

typedef struct tutti_onnx_options {
    const tutti_node *nodes; /* the outputs; by default, those with TUTTI_ROLE_OUTPUT */
    size_t n_nodes;
    bool waveform;  /* takes samples, and computes the features that the model was trained on */
    bool streaming; /* takes chunks of any length, with explicit state */
    bool lengths;   /* takes the length of each sequence in a padded batch; not with `streaming` */
    tutti_listener listener; /* hears warnings; may be NULL */
    void *user;
} tutti_onnx_options;

/* Writes an ONNX model that takes [batch, time, dim]. Beside NAME.onnx, the folder NAME.reference
 * gets some inputs, and the outputs that tutti computes from them in the model's precision. What
 * cannot be exported is refused by the node's name. `options` may be NULL. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_export_onnx(tutti_model *model, const char *path,
                                                              const tutti_onnx_options *options);

#endif
