/* Reading the command line. */
#ifndef TUTTI_CLI_LINE_ARGUMENTS_H
#define TUTTI_CLI_LINE_ARGUMENTS_H

#include "command.h"

typedef struct command_line {
    const command *command; /* NULL if none is named */
    arguments parsed;
    bool wants_help, wants_version;
    char *config_word; /* "configFile=CONFIG", made from a bare path */
    char problem[512]; /* empty if all is well */
} command_line;

void command_line_parse(command_line *line, int argc, char **argv);
void command_line_free(command_line *line);

#endif
