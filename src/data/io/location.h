/* Where a list or an archive lies: a path, `command |`, or `-` for standard input. What comes from
 * any of them is unpacked if it is gzip, which is told by its content. To seek in it, see spool.h.
 */
#ifndef TUTTI_DATA_IO_LOCATION_H
#define TUTTI_DATA_IO_LOCATION_H

#include <stdio.h>

#include "base/arena.h"
#include "data/formats/text.h"
#include "data/io/command.h"

typedef enum tt_location_kind {
    TT_LOCATION_PATH,
    TT_LOCATION_COMMAND,
    TT_LOCATION_STANDARD_INPUT
} tt_location_kind;

tt_location_kind tt_location_kind_of(const char *location);
/* Whether it is a path to an ordinary file that is not gzip. */
bool tt_location_is_plain(const char *location);

/* Seeks a path that `list` names: from the working directory, then from the list's folder. Gives
 * `written` itself if that is right, or in neither place, or no path; NULL if memory runs out. */
const char *tt_locate(tt_arena *arena, const char *list, const char *written);

/* Calls `take` on each file that the content depends on: the path, or what the command names. */
TT_MUST_USE tutti_status tt_location_each_file(const char *location, tt_path_taker *take,
                                               void *user);

/* The content, once through. */
typedef struct tt_input tt_input;

TT_MUST_USE tutti_status tt_input_open(const char *location, bool allow_commands, tt_input **input);
FILE *tt_input_stream(tt_input *input);
/* Returns `status`, unless the command failed or the gzip was damaged, which then explains it
 * better. Only this tells a whole content from a part. Accepts NULL. */
TT_MUST_USE tutti_status tt_input_close(tt_input *input, tutti_status status);

/* As tt_each_line, for any location. */
TT_MUST_USE tutti_status tt_location_each_line(tutti_path location, bool allow_commands,
                                               tt_line_taker *take, void *user);
/* Whether the first line that is not blank passes. False for anything but an ordinary file, gzipped
 * or not, since looking would use it up. */
bool tt_first_line_passes(const char *path, bool (*test)(const char *line));

#endif
