/* What streams of features and of labels share. */
#ifndef TUTTI_DATA_TABLES_STREAM_H
#define TUTTI_DATA_TABLES_STREAM_H

#include "data/tables/walk.h"

/* Makes the source's list the table's own location, so that messages name a file. */
TT_MUST_USE tutti_status tt_name_table(tt_source *source);

/* The walk that indexes a source, without its functions. */
tt_table_walk tt_indexing_walk(tt_source *source, const tt_source_request *request, void *user);

/* An entry that stays in its file has, at its `offset` in the store, a record that starts with a
 * tt_matrix. Any other has the file TT_ABSENT. */
tt_matrix tt_stored_matrix(const tt_source *source, const tt_entry *entry);

typedef struct tt_table_reader {
    const tt_source *source;
    tt_frames *frames;
    tt_scanner scanner; /* of the entry's file, with the entry's bytes in its buffer */
    tt_object object;
} tt_table_reader;

/* Calls `append` on each entry. Those that are adjacent in a file are fetched with one read. */
typedef tutti_status tt_entry_appender(tt_table_reader *reader, const tt_entry *entry);
TT_MUST_USE tutti_status tt_read_table(const tt_source *source, const tt_entry *entries,
                                       size_t n_entries, tt_frames *frames,
                                       tt_entry_appender *append);
/* Parses the object that starts here into the reader's. */
TT_MUST_USE tutti_status tt_reread_object(tt_table_reader *reader, uint64_t offset);
TT_MUST_USE tutti_status tt_fail_changed_table(void);

#endif
