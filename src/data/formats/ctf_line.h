/* The syntax of one line of CNTK's text format. Parsing cuts the line up in place. */
#ifndef TUTTI_DATA_FORMATS_CTF_LINE_H
#define TUTTI_DATA_FORMATS_CTF_LINE_H

#include "base/text.h"
#include "data/formats/text.h"

typedef struct tt_ctf_line {
    char *id;   /* whatever precedes the first bar; may be empty */
    char *rest; /* follows the next bar; NULL if there is none */
    bool is_comment;
} tt_ctf_line;

tt_ctf_line tt_ctf_split(char *text);
/* Fails unless the line has fields, and before them at most a number or, if allowed, a word. */
TT_MUST_USE tutti_status tt_ctf_check_start(const tt_ctf_line *line, bool allows_words);
/* Moves to the next field that is not a comment; false if there is none. */
bool tt_ctf_next_field(tt_ctf_line *line, char **name, char **values);

typedef struct tt_ctf_value {
    size_t index;
    double value;
} tt_ctf_value;
typedef TT_ARRAY(tt_ctf_value) tt_ctf_sample;

/* Replaces the sample's values with those of one field, dense or sparse. No index comes twice. */
TT_MUST_USE tutti_status tt_ctf_parse_sample(const char *name, char *text, const tt_field *field,
                                             tt_ctf_sample *sample);

/* Follows the sequences of a file. */
typedef struct tt_ctf_sequences {
    bool ignores_ids; /* set it beforehand, or a first line without an id does */
    uint64_t count;   /* begun so far */
    tt_text key;      /* of the last: its id, or else its number from 0 */
} tt_ctf_sequences;

bool tt_ctf_starts_sequence(const tt_ctf_sequences *sequences, const tt_ctf_line *line);
TT_MUST_USE tutti_status tt_ctf_begin_sequence(tt_ctf_sequences *sequences,
                                               const tt_ctf_line *line);

#endif
