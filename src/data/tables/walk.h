/* Goes once through a table: an archive, a script, a data directory's feats.scp, or one object. */
#ifndef TUTTI_DATA_TABLES_WALK_H
#define TUTTI_DATA_TABLES_WALK_H

#include "data/source.h"
#include "data/tables/object.h"

typedef struct tt_item {
    const char *key;   /* an object alone in its file has the key 0; its layers 0, 1 and so on */
    uint64_t line;     /* in a binary archive, the entry's number from 1 */
    bool is_alone;     /* it is the whole of its file */
    tt_object *object; /* may be changed. NULL if the entry's fault has been reported */
    tt_scanner *scanner;
    uint32_t file; /* among the source's; TT_ABSENT if it cannot be read again */
} tt_item;

typedef struct tt_table_walk {
    tutti_path table; /* an rspecifier, or a bare location */
    bool allow_commands;

    /* For an index. With a source, files are spooled and recorded, and keys must not repeat. */
    tt_source *source;
    const tt_source_request *request;
    bool needs_files; /* the source will read them again */

    /* The table and line go before a failure. If that is let pass, the item comes again without its
     * object. */
    tutti_status (*take)(tt_item *item, void *user);
    bool (*wants)(const char *key, void *user); /* NULL takes all */
    /* Whether each row of an array that is alone in its file is an entry. NULL says no. */
    bool (*splits)(const tt_object *object, void *user);
    void *user;
    tt_notifier notifier; /* without a source */
} tt_table_walk;

TT_MUST_USE tutti_status tt_walk_table(const tt_table_walk *walk);

#endif
