#ifndef TUTTI_CNTK_PLAN_SAMPLER_H
#define TUTTI_CNTK_PLAN_SAMPLER_H

#include "cntk/language/document.h"
#include "tutti/reader.h"

/* For a training reader whose other options are set. */
void tt_cntk_plan_sampler(tt_block *block, tutti_reader_options *options);

#endif
