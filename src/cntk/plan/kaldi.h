/* Streams that come from Kaldi tables or NumPy arrays. */
#ifndef TUTTI_CNTK_PLAN_KALDI_H
#define TUTTI_CNTK_PLAN_KALDI_H

#include "cntk/language/document.h"
#include "tutti/reader.h"

/* Whether the block names a table. In a Kaldi2Reader, `scpFile` and `mlfFile` do so too. */
bool tt_cntk_names_table(const tt_block *block, bool in_kaldi_reader);
bool tt_cntk_names_labels(const tt_block *block);
tutti_stream_options tt_cntk_table_stream(tt_block *block);
tutti_cmvn tt_cntk_plan_cmvn(tt_block *block);

/* What follows the flags of an rspecifier or wspecifier; all of any other text. */
const char *tt_cntk_table_location(const char *specifier);
/* The same for one of a stream's files, but NULL for a command or standard input. */
const char *tt_cntk_file_of(const tutti_stream_options *stream, const char *given);

#endif
