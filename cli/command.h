/* A command describes itself. The parser, --help, the man page and completion all read that. To add
 * one, put a file in commands/ and a line in commands.c. */
#ifndef TUTTI_CLI_COMMAND_H
#define TUTTI_CLI_COMMAND_H

#include "line/values.h"
#include "tutti/status.h"

typedef struct option {
    const char *name;       /* "--link" */
    const char *value_name; /* "RATE"; NULL for a switch, which sets a bool */
    const value_type *type;
    void *value;      /* where it goes; is left alone if the option is not given */
    const char *help; /* without a capital or a full stop */
} option;

/* The options that mean the same to every command that takes them. */
typedef enum common_option {
    TAKES_WORKERS = 1,
    TAKES_THREADS = 2,
    TAKES_JSON = 4,
    TAKES_COMMANDS = 8,
    TAKES_SUPERVISION = 16 /* --max-time and --restarts */
} common_option;

/* Zeros stand for what is not given. */
typedef struct arguments {
    const char **words; /* the operands, up to a NULL */
    size_t n_words;
    int workers, threads, restarts;
    bool json, allow_commands;
    double max_time_s;
    char **given; /* the whole line, after the program's name */
} arguments;

typedef enum operand_kind {
    PLAIN_OPERANDS,
    CONFIG_OPERANDS,  /* a config and its overrides, which become tutti_config_parse's words */
    PROGRAM_OPERANDS, /* from the first on, all is a program's, whatever it looks like */
    OPTION_OPERANDS   /* options that the table lacks are operands too */
} operand_kind;

typedef struct example {
    const char *line, *effect;
} example;

enum { ANY_NUMBER = 1 << 30 };

typedef struct command {
    const char *name;
    const char *operands; /* "MODEL DATA...", with any option that must be given */
    const char *summary;  /* a few words for the list, without a capital or a full stop */
    const char *details;  /* sentences; a newline begins a paragraph */
    const char *page;     /* in docs/ */
    operand_kind kind;
    size_t least_operands, most_operands;
    const char *const *choices; /* for the first operand, up to a NULL; they are only offered */
    unsigned common;            /* a set of common_option */
    const option *options;      /* up to one without a name; may be NULL */
    const example *examples;    /* likewise, but there must be one */
    void (*print_more_help)(void);
    /* Returns an exit status, through finish_tool (exit.h) or work_in_job (workers/worker.h). */
    int (*run)(const arguments *parsed);
} command;

/* In the order of the help, up to a NULL. */
extern const command *const commands[];
const command *find_command(const char *name);

#endif
