/* Decodes data on all workers, and scores it. */
#ifndef TUTTI_DECODE_DECODE_H
#define TUTTI_DECODE_DECODE_H

#include "base/error.h"
#include "tutti/decode.h"

/* As tutti_decode. */
TT_MUST_USE tutti_status tt_decode_data(tutti_model *model, tutti_job *job,
                                        const tutti_decode_options *options,
                                        tutti_decode_summary *summary);

#endif
