/* A table of the files that an index rests on, each with a stamp that any change to it alters. */
#ifndef TUTTI_DATA_IO_FILES_H
#define TUTTI_DATA_IO_FILES_H

#include "base/array.h"

typedef TT_ARRAY(char) tt_pool;

/* Appends bytes, and says where they start. */
TT_MUST_USE tutti_status tt_pool_add(tt_pool *pool, const void *bytes, size_t size,
                                     uint64_t *offset);

typedef struct tt_file {
    uint64_t path, stamp; /* the first is a place among the paths */
} tt_file;

/* A zeroed table is empty. */
typedef struct tt_files {
    TT_ARRAY(tt_file) all;
    tt_pool paths;
    /* In seconds of the calendar: from then on, a further change cannot leave a stamp as it was.
     * It is never reached for a pipe or a device. */
    double settled_at;
} tt_files;

/* A file that is missing gets a stamp too. One inside `cache_folder`, which may be NULL, is never
 * changed in place, and so is settled at once. */
TT_MUST_USE tutti_status tt_files_add(tt_files *files, const char *path, const char *cache_folder);

/* The clock of `settled_at`. */
double tt_calendar_time(void);
/* Waits for that time if it is near, so that a long indexing is not wasted on files just written.
 */
void tt_files_let_settle(const tt_files *files);

/* Valid until a file is added. */
static inline const char *tt_files_path(const tt_files *files, size_t index) {
    return files->paths.items + files->all.items[index].path;
}

/* The first that is no longer as it was, or NULL. */
const char *tt_files_find_changed(const tt_files *files);
/* Of the table and of all stamps. */
uint64_t tt_files_hash(const tt_files *files, uint64_t hash);
/* Differs after any change to the file. */
uint64_t tt_file_stamp(const char *path);

#endif
