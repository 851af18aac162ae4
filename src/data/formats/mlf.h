/* HTK's master label files: for each utterance a name, lines `start end state ...` and a dot. */
#ifndef TUTTI_DATA_FORMATS_MLF_H
#define TUTTI_DATA_FORMATS_MLF_H

#include "data/inspect.h"
#include "data/source.h"

extern const tt_format tt_mlf_format;

bool tt_mlf_is_header(const char *line);
TT_MUST_USE tutti_status tt_mlf_walk(const char *path, const tt_visitor *visitor);

#endif
