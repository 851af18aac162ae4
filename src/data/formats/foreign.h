/* Files that are mistaken for data that tutti reads. */
#ifndef TUTTI_DATA_FORMATS_FOREIGN_H
#define TUTTI_DATA_FORMATS_FOREIGN_H

#include "base/error.h"
#include "tutti/reader.h"

/* Takes the outcome of reading a file for a stream, which may be NULL. If that is a data error and
 * the file is a model, or a table in the wrong kind of stream, says so instead. A file that could
 * be read is thus never refused on a guess. */
TT_MUST_USE tutti_status tt_explain_foreign(tutti_path file, const tutti_stream_options *stream,
                                            tutti_status status);

#endif
