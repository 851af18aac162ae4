/* CNTK's text format. A line is an optional sequence id, then fields `|name values`. */
#ifndef TUTTI_DATA_FORMATS_CTF_H
#define TUTTI_DATA_FORMATS_CTF_H

#include "data/inspect.h"
#include "data/source.h"

extern const tt_format tt_ctf_format;

/* Visits each stream of each sequence. Sparse rows reach to the stream's largest index. */
TT_MUST_USE tutti_status tt_ctf_walk(const char *path, const tt_visitor *visitor);

#endif
