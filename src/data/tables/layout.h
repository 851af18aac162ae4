/* What kind of table a file is, told from how it starts. */
#ifndef TUTTI_DATA_TABLES_LAYOUT_H
#define TUTTI_DATA_TABLES_LAYOUT_H

#include "base/arena.h"
#include "data/tables/scanner.h"

typedef enum tt_layout {
    TT_LAYOUT_UNKNOWN,
    TT_LAYOUT_ARCHIVE, /* keys and objects, or one object alone */
    TT_LAYOUT_SCRIPT,
    TT_LAYOUT_LIST /* lines `key something`: a script if it has to be a table */
} tt_layout;

enum { TT_LONGEST_KEY = 4096 };

/* Unknown for anything but an ordinary file, gzipped or not, since looking would use it up. */
tt_layout tt_layout_of(const char *location);

static inline bool tt_is_table(tt_layout layout) {
    return layout == TT_LAYOUT_ARCHIVE || layout == TT_LAYOUT_SCRIPT;
}

/* Whether an object stands here, rather than a key. Passes only space. */
bool tt_starts_with_object(tt_scanner *scanner);

/* Whether a line of a script is just the path of an .npy file, without a key. */
bool tt_is_bare_array(const char *line, const char *script);

/* A data directory stands for its feats.scp. Gives any other location back; NULL without memory. */
const char *tt_table_location(const char *location, tt_arena *arena);

#endif
