/* A model as an ONNX file. docs/export.md describes what the file takes and gives. */
#ifndef TUTTI_EXPORT_EXPORT_H
#define TUTTI_EXPORT_EXPORT_H

#include "store/model.h"
#include "tutti/export.h"

/* As tutti_model_export_onnx. */
TT_MUST_USE tutti_status tt_export_onnx(tutti_model *model, const char *path,
                                        const tutti_onnx_options *options);
/* Fails as that would for a model of this graph and these front ends. It needs no values. */
TT_MUST_USE tutti_status tt_check_onnx(const tutti_graph *graph, const tt_front_ends *front_ends,
                                       const tutti_onnx_options *options);

#endif
