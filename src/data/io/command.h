/* Shell commands that users' lists name, as Kaldi's do. Nothing else in tutti starts a shell. */
#ifndef TUTTI_DATA_IO_COMMAND_H
#define TUTTI_DATA_IO_COMMAND_H

#include <sys/types.h>

#include "base/error.h"

typedef enum tt_pipe_direction { TT_FROM_COMMAND, TT_TO_COMMAND } tt_pipe_direction;

/* The refusal, which names the option. Put the list's path and line before it. */
TT_MUST_USE tutti_status tt_command_permit(const char *command, bool allow_commands);

/* Gives this side's end of the pipe, which the caller closes before tt_command_finish. */
TT_MUST_USE tutti_status tt_command_start(const char *command, tt_pipe_direction direction,
                                          pid_t *process, int *pipe_end);
/* Waits for it, and fails if any part of its pipeline did. */
TT_MUST_USE tutti_status tt_command_finish(const char *command, pid_t process);

/* Calls `take` on each plain file that the command's words name, wildcards expanded. A failure ends
 * the walk. The files that those files name in turn are not known. */
typedef tutti_status tt_path_taker(const char *path, void *user);
TT_MUST_USE tutti_status tt_command_each_file(const char *command, tt_path_taker *take, void *user);

#endif
