/* Lists of lines `key rest`, as in a Kaldi data directory. Keys are bytes: they may come in any
 * order, and no locale bears on them. Only a space or a tab ends one. */
#ifndef TUTTI_DATA_FORMATS_KEYED_H
#define TUTTI_DATA_FORMATS_KEYED_H

#include "data/source.h"

typedef struct tt_keyed_line {
    const char *key;
    char *rest; /* trimmed, and perhaps empty. May be changed. */
    uint64_t number;
} tt_keyed_line;

/* Calls `take` on each line of a location (data/io/location.h), and puts the path and line before
 * its failure. The line is valid during the call. A repeated key is an error. */
typedef tutti_status tt_keyed_taker(tt_keyed_line *line, void *user);
TT_MUST_USE tutti_status tt_each_keyed_line(tutti_path location, bool allow_commands,
                                            tt_keyed_taker *take, void *user);

/* A whole list in memory, in its own order. A zeroed one is empty. */
typedef struct tt_keyed_list {
    TT_ARRAY(tt_keyed_line) lines;
    tt_table by_key;
    tt_arena arena;
} tt_keyed_list;

/* Free the list whatever this returns. A repeated key goes to tt_reject, if there is a tolerance.
 */
TT_MUST_USE tutti_status tt_keyed_list_read(tt_keyed_list *list, tutti_path location,
                                            bool allow_commands, tt_tolerance *tolerance);
/* The same for a list that a source's index rests on. */
TT_MUST_USE tutti_status tt_keyed_list_index(tt_keyed_list *list, tutti_path location,
                                             tt_source *source, const tt_source_request *request);
/* NULL if there is none. */
const tt_keyed_line *tt_keyed_list_find(const tt_keyed_list *list, const char *key);
void tt_keyed_list_free(tt_keyed_list *list);

#endif
