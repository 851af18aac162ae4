/* The keys that name utterances, and a table to find them in. */
#ifndef TUTTI_DATA_KEYS_H
#define TUTTI_DATA_KEYS_H

#include "base/error.h"

/* What follows the last slash or backslash. */
const char *tt_base_name(const char *path);
/* The length of a name without its extension: a dot, a letter, and then only letters and digits. */
size_t tt_key_length(const char *name);
/* A last dot can be read in two ways, and CNTK always cuts there. This is the length by the reading
 * that tt_key_length did not take, or 0 if the base name has no such dot. */
size_t tt_other_key_length(const char *name);

#define TT_ABSENT UINT32_MAX

/* Maps strings, which it borrows, to numbers. A zeroed table is empty. */
typedef struct tt_table {
    struct tt_table_slot *slots;
    size_t count, capacity;
} tt_table;

/* A key that is there already keeps its value, which goes to `*earlier`; else that is TT_ABSENT. */
TT_MUST_USE tutti_status tt_table_add(tt_table *table, const char *key, uint32_t value,
                                      uint32_t *earlier);
uint32_t tt_table_find(const tt_table *table, const char *key);
/* The value that came with the second adding of this key, or TT_ABSENT. */
uint32_t tt_table_find_repeat(const tt_table *table, const char *key);
void tt_table_free(tt_table *table);

#endif
