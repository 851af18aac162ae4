/* The cache: a folder of files that only save time, so any of them may be missing, damaged or
 * deleted. Each is a checksummed run of tables, which are used where they are mapped, so that the
 * workers of a host share one copy. */
#ifndef TUTTI_DATA_IO_CACHE_H
#define TUTTI_DATA_IO_CACHE_H

#include "base/arena.h"
#include "base/array.h"

/* Chooses and makes the folder: the one that is given, or else the user's usual one. `*folder` is
 * NULL if the user wants none, or if no usual one can be written. */
TT_MUST_USE tutti_status tt_cache_choose_folder(const char *given, tt_arena *arena,
                                                const char **folder);

/* One file of the cache. */
typedef struct tt_cache_name {
    const char *folder;
    uint64_t key;
    const char *extension;
} tt_cache_name;

/* A lister hands each of its tables to tt_shelve, always in the same order. The same function thus
 * measures, writes and loads them. */
typedef struct tt_shelf tt_shelf;
typedef void tt_lister(tt_shelf *shelf, void *user);

/* Loading points `*address` into the mapping, where a change stays private to this process. */
void tt_shelve(tt_shelf *shelf, void *address, size_t size);
/* Loading copies it. */
void tt_shelve_value(tt_shelf *shelf, void *value, size_t size);
/* For a TT_ARRAY. Loading frees its own items, and lends it the mapped ones. */
#define TT_SHELVE_ARRAY(shelf, array)                                                              \
    tt_shelve_array(shelf, &(array)->items, &(array)->count, &(array)->capacity,                   \
                    sizeof(*(array)->items))
void tt_shelve_array(tt_shelf *shelf, void *address, size_t *count, size_t *capacity,
                     size_t item_size);

typedef struct tt_mapping {
    char *bytes;
    size_t size;
} tt_mapping;

typedef enum tt_cache_result { TT_CACHE_SOUND, TT_CACHE_ABSENT, TT_CACHE_DAMAGED } tt_cache_result;

/* Maps only a sound file. That of another build counts as absent. */
tt_cache_result tt_cache_map(tt_cache_name name, tt_mapping *mapping);
void tt_cache_load(const tt_mapping *mapping, tt_lister *list, void *user);
void tt_cache_unmap(tt_mapping *mapping);

size_t tt_cache_measure(tt_lister *list, void *user);
/* Also removes the files of this kind that no run has used for a month. */
TT_MUST_USE tutti_status tt_cache_save(tt_cache_name name, tt_lister *list, void *user);

/* A file that is one small table, and is copied. Failing to write it only costs time later. */
bool tt_cache_recall(tt_cache_name name, void *bytes, size_t size);
void tt_cache_remember(tt_cache_name name, const void *bytes, size_t size);

/* Waits until no other process is making this file. Closing the result, or dying, lets the next one
 * in. It is -1 where there are no locks, and then each makes the file for itself. */
int tt_cache_lock(tt_cache_name name);

#endif
