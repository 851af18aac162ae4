/* How Kaldi names a table, as in `ark,s,cs:LOCATION`, and a place in one, as in `a.ark:12[0:9]`. */
#ifndef TUTTI_DATA_TABLES_SPECIFIER_H
#define TUTTI_DATA_TABLES_SPECIFIER_H

#include "base/arena.h"
#include "data/tables/object.h"

typedef struct tt_specifier {
    const char *location;       /* what follows the colon, or everything if there is none */
    bool is_archive, is_script; /* neither for a bare location; both only in writing */
    bool is_text, is_permissive;
} tt_specifier;

/* Whether it starts with flags, of which one is `ark` or `scp`, and a colon. */
bool tt_is_specifier(const char *text);
/* The location lies in the arena. */
TT_MUST_USE tutti_status tt_specifier_parse(const char *text, tt_arena *arena,
                                            tt_specifier *specifier);

typedef struct tt_bounds {
    bool is_set;
    uint64_t first, last; /* from 0, both included */
} tt_bounds;

typedef struct tt_reference {
    const char *location;
    uint64_t offset;
    tt_bounds rows, columns;
} tt_reference;

/* Takes what follows the key on a script's line, and cuts it up in place. */
TT_MUST_USE tutti_status tt_reference_parse(char *text, tt_reference *reference);
/* Narrows the object to the range. As in Kaldi, rows may end a little too late. */
TT_MUST_USE tutti_status tt_reference_select(const tt_reference *reference, tt_object *object,
                                             bool *is_clipped);

#endif
