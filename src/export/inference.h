/* tutti's own results, as floats that last as long as the export. */
#ifndef TUTTI_EXPORT_INFERENCE_H
#define TUTTI_EXPORT_INFERENCE_H

#include "export/exporter.h"
#include "tutti/array.h"

typedef struct tt_result_floats {
    const float *values;   /* NULL after a failure */
    const size_t *lengths; /* NULL unless the node has frames */
} tt_result_floats;

void tt_infer_floats(tt_exporter *x, tt_inputs nodes, const tutti_batch *batch,
                     tt_result_floats *results);

#endif
