/* All the options of a command: its own, then the common ones that it takes. */
#ifndef TUTTI_CLI_LINE_OPTIONS_H
#define TUTTI_CLI_LINE_OPTIONS_H

#include "command.h"

enum { MOST_OPTIONS = 32 };

typedef struct option_list {
    option all[MOST_OPTIONS];
    size_t count;
} option_list;

/* The common ones put their values in `parsed`, or with NULL nowhere. */
option_list options_of(const command *of, arguments *parsed);

#endif
