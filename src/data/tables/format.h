/* Kaldi tables and NumPy arrays as streams of a reader, and for `tutti dump`. */
#ifndef TUTTI_DATA_TABLES_FORMAT_H
#define TUTTI_DATA_TABLES_FORMAT_H

#include "data/inspect.h"
#include "data/source.h"

extern const tt_format tt_table_format, tt_table_label_format, tt_table_token_format;

/* Adds what bears on the index of such a stream. */
uint64_t tt_table_fingerprint(uint64_t hash, const tutti_stream_options *stream);

/* Whether it is a specifier, a command, a data directory, or a file that starts like a table. */
bool tt_table_recognise(const char *location);
TT_MUST_USE tutti_status tt_table_show(const char *table, const tt_visitor *visitor);

#endif
