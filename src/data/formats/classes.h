/* State and token lists, which name the classes, and target lists, which give each a row of
 * targets. */
#ifndef TUTTI_DATA_FORMATS_CLASSES_H
#define TUTTI_DATA_FORMATS_CLASSES_H

#include "data/source.h"

typedef struct tt_classes {
    tt_arena arena;
    bool allows_repeats; /* set it before reading */
    bool are_tokens;
    const char *path;
    TT_ARRAY(const char *) names;
    tt_table by_name;
    float *targets; /* a row for each name, once they are read */
} tt_classes;

/* One name on each line that is not blank. Free the classes whatever these return. */
TT_MUST_USE tutti_status tt_classes_read(tt_classes *classes, tutti_path state_list);
/* A line "name 0110..." for each class. */
TT_MUST_USE tutti_status tt_classes_read_targets(tt_classes *classes, tutti_path target_list,
                                                 size_t dim);
/* A stream's token list, whose lines may also be Kaldi's "name class". Describes its field. */
TT_MUST_USE tutti_status tt_classes_read_tokens(tt_classes *classes,
                                                const tutti_stream_options *stream,
                                                tt_field *field);
void tt_classes_free(tt_classes *classes);

/* The `close` of a format whose state is its classes. */
void tt_classes_close(tt_source *source);

/* Fails, with the nearest name, if there is no such class. */
TT_MUST_USE tutti_status tt_classes_find(const tt_classes *classes, const char *name, uint32_t *id);
TT_MUST_USE tutti_status tt_classes_append(const tt_classes *classes, const char *name,
                                           tt_frames *frames);

#endif
