/* Files that are mistaken for data that tutti reads. */
#ifndef TUTTI_DATA_FORMATS_FOREIGN_H
#define TUTTI_DATA_FORMATS_FOREIGN_H

#include "base/error.h"

/* Takes the outcome of reading `path`. If that is a data error and the file is one of Kaldi's or a
 * model, says so instead. A file that could be read is thus never refused on a guess. */
TT_MUST_USE tutti_status tt_explain_foreign(const char *path, const char *origin,
                                            tutti_status status);

#endif
