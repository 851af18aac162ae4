/* What the commands say about themselves, on standard output. */
#ifndef TUTTI_CLI_LINE_HELP_H
#define TUTTI_CLI_LINE_HELP_H

#include "command.h"

typedef struct term {
    const char *name, *meaning;
} term;

/* What holds for all commands. The lists end with an entry of NULLs. */
extern const char tutti_purpose[];
extern const example first_steps[];
extern const term exit_statuses[], environment_variables[];

/* With NULL, the list of commands. */
void print_help(const command *about);
void print_man_page(void);

#endif
