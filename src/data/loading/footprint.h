/* The memory that a reader takes in one worker. */
#ifndef TUTTI_DATA_LOADING_FOOTPRINT_H
#define TUTTI_DATA_LOADING_FOOTPRINT_H

#include "data/order/chunks.h"
#include "data/reader.h"

tt_footprint tt_estimate_footprint(const tt_corpus *corpus, const tt_chunks *chunks,
                                   const tt_read_plan *plan, bool shuffles, bool gives_sequences);

#endif
