/* Lines of CNTK's text format to the frames of a source's fields. Each thread has its own parser.
 */
#ifndef TUTTI_DATA_FORMATS_CTF_PARSER_H
#define TUTTI_DATA_FORMATS_CTF_PARSER_H

#include "data/formats/ctf_line.h"

/* The state of a source. */
typedef struct tt_ctf {
    const char **names; /* of the fields, in the file */
    bool allows_words;  /* as sequence ids */
} tt_ctf;

typedef struct tt_ctf_stream {
    const char *name;
    size_t n_cells, n_nonzeros; /* in its frames before the current line */
    bool is_on_line;
    uint32_t length; /* in the current sequence, so far */
} tt_ctf_stream;

typedef struct tt_ctf_parser {
    const tt_source *source;
    tt_ctf_stream *streams;
    tt_text copy;
    tt_ctf_sample sample;
} tt_ctf_parser;

/* Close it whatever this returns. */
TT_MUST_USE tutti_status tt_ctf_parser_open(tt_ctf_parser *parser, const tt_source *source);
void tt_ctf_parser_close(tt_ctf_parser *parser);

void tt_ctf_reset_lengths(tt_ctf_parser *parser);
/* Appends the line's samples: all of them or, on failure, none. `*at_fault` is set to a field whose
 * values are malformed. */
TT_MUST_USE tutti_status tt_ctf_take_samples(tt_ctf_parser *parser, tt_ctf_line *line,
                                             tt_frames *fields, size_t *at_fault);
/* Widens the description of a sparse field to cover its last frame. */
void tt_ctf_cover_last_frame(tt_field *field, const tt_frames *frames);

/* The format's `read`. */
TT_MUST_USE tutti_status tt_ctf_read(const tt_source *source, const tt_entry *entries,
                                     size_t n_entries, tt_frames *fields, tt_notifier notifier);

#endif
