/* Runs CNTK's configuration files. docs/config.md describes the language and every key. */
#ifndef TUTTI_CONFIG_H
#define TUTTI_CONFIG_H

#include "tutti/job.h"
#include "tutti/trainer.h"

typedef struct tutti_config tutti_config;

/* What a config asks of the job's one log. The pointers live as long as the config. */
typedef struct tutti_log_settings {
    const char *path;   /* from `stderr`; NULL for no log file */
    const char *origin; /* where the path was set, such as "train.cntk:12" */
    bool append, timestamps, progress_tracing;
    int trace_level; /* the highest of the top level's and the commands' */
} tutti_log_settings;

/* Takes the place of tutti_trainer_fit for the command of that name. */
typedef tutti_status tutti_trial(const char *command, tutti_trainer *trainer,
                                 const tutti_fit_options *fit, void *user);

typedef struct tutti_run_options {
    int threads;         /* 0 leaves it to `numCPUThreads`, and then to the job's default */
    bool allow_commands; /* the config and its lists may run shell commands; no key can say so */
    bool rollback;       /* for every training, as in tutti_fit_options */
    /* What already prints to standard output, such as "--json", so that no command may; or NULL. */
    const char *stdout_owner;
    /* Unless NULL, no command runs and no file is written. The first training is only set up, and
     * handed to this. */
    tutti_trial *trial;
    void *user;
} tutti_run_options;

/* Takes CNTK's arguments, left to right: "configFile=a+b" reads files, "currentDirectory=DIR"
 * changes the process's working directory at once, and any other is a line such as "key=value". */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_config_parse(const char *const *arguments,
                                                         size_t n_arguments, tutti_config **config);

TUTTI_API TUTTI_MUST_USE tutti_status tutti_config_log_settings(tutti_config *config,
                                                                tutti_log_settings *settings);

/* Collective. Checks every command, warns of keys that do nothing, then runs the commands in
 * order. `options` may be NULL. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_config_run(tutti_config *config, tutti_job *job,
                                                       const tutti_run_options *options);

TUTTI_API void tutti_config_destroy(tutti_config *config);

#endif
