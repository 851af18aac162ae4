/* Transcripts as sequences of classes, which are not aligned in time and may be empty. */
#ifndef TUTTI_DATA_FORMATS_TOKENS_H
#define TUTTI_DATA_FORMATS_TOKENS_H

#include "data/inspect.h"
#include "data/source.h"

/* Kaldi's `text`: a line `key token token ...` for each utterance. */
extern const tt_format tt_transcript_format;
/* The names of one level of a master label file, such as its words. */
extern const tt_format tt_mlf_token_format;

/* Takes a manifest or a folder of audio too, and passes over the bad lines of a manifest. */
TT_MUST_USE tutti_status tt_transcript_walk(const char *path, const tt_visitor *visitor);
/* Visits the names of the highest level. */
TT_MUST_USE tutti_status tt_mlf_walk_tokens(const char *path, const tt_visitor *visitor);
/* Whether it is `start end name ...`. It cuts the line into words. */
bool tt_mlf_line_has_times(char *line);

#endif
