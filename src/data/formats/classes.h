/* State and token lists, which name the classes, and target lists, which give each a row of
 * targets. */
#ifndef TUTTI_DATA_FORMATS_CLASSES_H
#define TUTTI_DATA_FORMATS_CLASSES_H

#include "data/source.h"

#define TT_SPACE_TOKEN "<space>"

typedef struct tt_classes {
    tt_arena arena;
    bool allows_repeats; /* set it before reading */
    bool are_tokens;
    const char *path;
    TT_ARRAY(const char *) names;
    tt_table by_name;
    float *targets; /* a row for each name, once they are read */
    tutti_token_unit unit;
    const char *end_token; /* NULL if there is none */
} tt_classes;

/* One name on each line that is not blank. Free the classes whatever these return. */
TT_MUST_USE tutti_status tt_classes_read(tt_classes *classes, tutti_path state_list);
/* A line "name 0110..." for each class. */
TT_MUST_USE tutti_status tt_classes_read_targets(tt_classes *classes, tutti_path target_list,
                                                 size_t dim);
/* Those of a model, whose end token they borrow. */
TT_MUST_USE tutti_status tt_classes_adopt(tt_classes *classes, tutti_tokens tokens);
/* Names the next class. `earlier` is as for tt_table_add. */
TT_MUST_USE tutti_status tt_classes_add(tt_classes *classes, const char *name, uint32_t *earlier);
/* They last as long as the classes. */
tutti_tokens tt_classes_tokens(const tt_classes *classes);
void tt_classes_free(tt_classes *classes);

/* For a format whose state starts with its classes. The first reads a stream's list, if it has one,
 * and describes its field. A token list's lines may also be Kaldi's "name class". */
TT_MUST_USE tutti_status tt_classes_open(tt_source *source, const tutti_stream_options *stream);
/* The same for transcripts, which cannot do without the list. */
TT_MUST_USE tutti_status tt_classes_open_tokens(tt_source *source,
                                                const tutti_stream_options *stream);
void tt_classes_close(tt_source *source);

/* Fails, with the nearest name, if there is no such class. */
TT_MUST_USE tutti_status tt_classes_find(const tt_classes *classes, const char *name, uint32_t *id);
bool tt_classes_can_write(const tt_classes *classes, const char *word);
/* Appends the tokens of a word to those of the words before it in its transcript. */
TT_MUST_USE tutti_status tt_classes_append_word(const tt_classes *classes, const char *word,
                                                tt_frames *transcript);
/* Appends the end token, unless there is none or the transcript ends with it already. */
TT_MUST_USE tutti_status tt_classes_end(const tt_classes *classes, tt_frames *transcript);

#endif
