/* Where output goes, as Kaldi names it: a path, `| command`, or `-` for standard output. A file
 * appears only when it is complete. Nothing is started or replaced before the first write. */
#ifndef TUTTI_DATA_IO_SINK_H
#define TUTTI_DATA_IO_SINK_H

#include <sys/types.h>

#include "base/file.h"

/* A zeroed sink is closed. */
typedef struct tt_sink {
    const char *location; /* borrowed */
    tt_output file;       /* without a stream unless it is an ordinary file */
    char *buffer;         /* of that stream */
    bool is_started;
    int descriptor;
    pid_t process;
    uint64_t n_bytes;
} tt_sink;

TT_MUST_USE tutti_status tt_sink_open(tt_sink *sink, const char *location, bool allow_commands);
TT_MUST_USE tutti_status tt_sink_write(tt_sink *sink, const void *bytes, size_t size);
/* As tt_output_finish. Also waits for a command, whose failure explains a broken pipe. */
TT_MUST_USE tutti_status tt_sink_close(tt_sink *sink, tutti_status status);

#endif
