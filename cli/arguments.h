/* The command line. */
#ifndef TUTTI_CLI_ARGUMENTS_H
#define TUTTI_CLI_ARGUMENTS_H

#include "tutti/status.h"

typedef enum command {
    COMMAND_RUN,
    COMMAND_BENCH,
    COMMAND_CHECK,
    COMMAND_DOCTOR,
    COMMAND_LAUNCH,
    COMMAND_INFO,
    COMMAND_DUMP,
    COMMAND_FEATURES,
    COMMAND_HELP,
    COMMAND_VERSION
} command;

typedef struct arguments {
    command command;
    const char *
        *words; /* for `run` and `bench`, as tutti_config_parse takes them; else the one file */
    size_t n_words;
    int workers, threads; /* 0 where not given */
    bool json, allow_commands;
    char **given; /* the whole line, after the program's name */

    char **program; /* of `launch`: it and its arguments, which are the end of `given` */

    /* Of `run` and `launch`; zeros where not given. */
    int restarts;
    bool rollback;
    double max_time_s;

    bool plan; /* of `check` */

    /* Of `bench`; zeros where not given. */
    bool profile;
    const char *model;
    double bits_per_s, latency_s;

    char *config_word; /* "configFile=CONFIG", made from a bare path */
    char problem[512]; /* empty if all is well */
} arguments;

void arguments_parse(arguments *parsed, int argc, char **argv);
void arguments_free(arguments *parsed);

extern const char help_text[];

#endif
