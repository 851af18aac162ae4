/* What names a corpus in the cache. */
#ifndef TUTTI_DATA_INDEX_FINGERPRINT_H
#define TUTTI_DATA_INDEX_FINGERPRINT_H

#include "tutti/reader.h"

/* Of the working directory, and of every option that bears on the index or on a stream's values. */
uint64_t tt_fingerprint(const tutti_reader_options *options);
/* Of those that bear only on the order of the samples. */
uint64_t tt_order_fingerprint(const tutti_reader_options *options);

#endif
