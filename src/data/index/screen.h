/* Shows lengths and one stream's classes to a check, and takes out of the corpus what fails it. */
#ifndef TUTTI_DATA_INDEX_SCREEN_H
#define TUTTI_DATA_INDEX_SCREEN_H

#include "data/index/corpus.h"
#include "data/reader.h"

/* As tt_reader_screen. Nothing else may be reading, and what was built on the index is outdated. */
TT_MUST_USE tutti_status tt_corpus_screen(tt_corpus *corpus, size_t column, tt_screen *check,
                                          void *user);

#endif
