/* The ways for a command to end. Each function returns an exit status. */
#ifndef TUTTI_CLI_EXIT_H
#define TUTTI_CLI_EXIT_H

#include "tutti/events.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_INPUT = 2, EXIT_STOPPED = 75 };

int exit_status(tutti_status status);
/* For a command that runs in this process alone. Shows a failure, also that of its output. */
int finish_tool(tutti_status status);
/* A listener for such a command, which shows notes and warnings. */
void show_notice(const tutti_event *event, void *user);
/* Shows the problem once, however many workers a launcher has started. */
__attribute__((format(printf, 1, 2))) int refuse_arguments(const char *format, ...);

#endif
