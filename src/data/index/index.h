/* Fills the tables of a corpus whose members are open: from the cache if that is still true, and
 * otherwise from the lists, once for all the workers that share the cache. */
#ifndef TUTTI_DATA_INDEX_INDEX_H
#define TUTTI_DATA_INDEX_INDEX_H

#include "data/index/corpus.h"

/* Indexes and joins the members. */
typedef tutti_status tt_index_builder(tt_corpus *corpus, void *user);

TT_MUST_USE tutti_status tt_index_obtain(tt_corpus *corpus, const tutti_reader_options *options,
                                         tt_index_builder *build, void *user);
size_t tt_index_bytes(const tt_corpus *corpus);
void tt_index_release(tt_corpus *corpus);

#endif
