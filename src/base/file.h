/* Files that appear whole or not at all. */
#ifndef TUTTI_BASE_FILE_H
#define TUTTI_BASE_FILE_H

#include <stdio.h>

#include "base/error.h"

typedef struct tt_output {
    FILE *stream;             /* may be written directly; errors surface in tt_output_finish */
    char *path;               /* as it was given */
    char *target, *temporary; /* NULL for a stream */
    int error;
} tt_output;

/* Makes the folders of `path`, and opens a temporary file beside it, or beside what it links to.
 * A stream is written directly. */
TT_MUST_USE tutti_status tt_output_open(tt_output *output, const char *path);
/* For models, and what lies beside them. These take the place of a link, since a run may start from
 * links to the files of another, which must survive. A stream is refused. */
TT_MUST_USE tutti_status tt_output_open_own(tt_output *output, const char *path);
void tt_output_write(tt_output *output, const void *bytes, size_t size);
/* Given TUTTI_OK, syncs the file and renames it. Given a failure, removes it and returns that. */
TT_MUST_USE tutti_status tt_output_finish(tt_output *output, tutti_status status);

/* Finds out before the work is done whether `path` can be written. Leaves that file alone. */
TT_MUST_USE tutti_status tt_check_writable(const char *path);
/* The same for tt_output_open_own. */
TT_MUST_USE tutti_status tt_check_writable_own(const char *path);
TT_MUST_USE tutti_status tt_make_parent_folders(const char *path);
/* For an errno value. A place where nothing can be created is a wrong setting, which no second try
 * will mend; anything else is a failure of the run. */
tutti_status tt_write_failure(int error);
/* Fails with that status, and a message. */
TT_MUST_USE tutti_status tt_cannot_write(const char *path, int error);
/* Locks an open file until it is closed. Returns false if another process holds it for 2 seconds:
 * the workers of a run that has just been killed take a moment to go. A file system without locks
 * keeps nobody out. */
bool tt_lock_patiently(int descriptor);
/* Waits for as long as it takes. False if the file system has no locks. */
bool tt_lock(int descriptor);
bool tt_file_exists(const char *path);
bool tt_is_folder(const char *path);
/* A pipe, a device, or an open descriptor such as /dev/stdout: what must never be replaced. */
bool tt_is_stream(const char *path);
/* Whether both exist, and are one file under whatever names. */
bool tt_is_same_file(const char *a, const char *b);

#endif
