#include <string.h>

#include "command.h"

/* One a line, in the order in which users meet them. */
#define EACH_COMMAND(DO)                                                                           \
    DO(init)                                                                                       \
    DO(check)                                                                                      \
    DO(run)                                                                                        \
    DO(launch)                                                                                     \
    DO(decode)                                                                                     \
    DO(export)                                                                                     \
    DO(report)                                                                                     \
    DO(info)                                                                                       \
    DO(average)                                                                                    \
    DO(dump)                                                                                       \
    DO(features)                                                                                   \
    DO(bench)                                                                                      \
    DO(doctor)                                                                                     \
    DO(completion)                                                                                 \
    DO(help)

#define DECLARE(name) extern const command name##_command;
#define LIST(name) &name##_command,

EACH_COMMAND(DECLARE)

const command *const commands[] = {EACH_COMMAND(LIST) NULL};

const command *find_command(const char *name) {
    const command *const *found = commands;
    while (*found && strcmp((*found)->name, name) != 0)
        found++;
    return *found;
}
