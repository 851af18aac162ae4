/* Transcripts as sequences of classes, which are not aligned in time and may be empty. */
#ifndef TUTTI_DATA_FORMATS_TOKENS_H
#define TUTTI_DATA_FORMATS_TOKENS_H

#include "data/source.h"

/* Kaldi's `text`: a line `key token token ...` for each utterance. */
extern const tt_format tt_transcript_format;
/* The names of one level of a master label file, such as its words. */
extern const tt_format tt_mlf_token_format;

#endif
