/* `tutti check`: reads a config and all its data against the model, and runs nothing. */
#ifndef TUTTI_CHECK_CHECK_H
#define TUTTI_CHECK_CHECK_H

#include "base/error.h"

typedef enum tt_remark { TT_REMARK_NOTE, TT_REMARK_WARNING, TT_REMARK_PROBLEM } tt_remark;

/* What is sound of one reader's data. */
typedef struct tt_data_report {
    const char *command, *list;
    bool is_validation;
    uint64_t utterances, samples;
    double hours; /* NaN for data without time */
} tt_data_report;

typedef struct tt_class_report {
    const char *command, *stream;
    size_t n_classes, n_unseen;
    const size_t *unseen;
    const char *const *names; /* of those; NULL without a list of classes */
} tt_class_report;

typedef enum tt_memory_use {
    TT_MEMORY_MODEL,
    TT_MEMORY_GRADIENTS,
    TT_MEMORY_STATE,      /* of the learner, the method of exchange and automatic adjustment */
    TT_MEMORY_CHECKPOINT, /* the copy that is written while training goes on */
    TT_MEMORY_ACTIVATIONS,
    TT_MEMORY_WINDOW,
    TT_MEMORY_BATCHES,
    TT_MEMORY_INDEX,
    TT_MEMORY_PROGRAM, /* code, libraries and MPI's buffers */
    TT_MEMORY_USES
} tt_memory_use;

typedef struct tt_training_report {
    const char *command;
    int workers;
    uint64_t parameters;
    uint64_t epoch_samples, steps;   /* of the first epoch */
    uint64_t memory[TT_MEMORY_USES]; /* in bytes: one worker's, in its hungriest epoch */
    const char *program;             /* of a step, an instruction on each line */
} tt_training_report;

typedef struct tt_check_request {
    const char *const *arguments; /* as for tutti_config_parse */
    size_t n_arguments;
    int workers, threads; /* to predict for; 0 for the defaults */
    bool allow_commands;

    /* Pointers are valid during these calls. No remark comes twice. */
    void (*remark)(tt_remark kind, const char *message, const void *user);
    void (*data)(const tt_data_report *report, const void *user);
    void (*classes)(const tt_class_report *report, const void *user);
    void (*training)(const tt_training_report *report, const void *user);
    const void *user;
} tt_check_request;

/* Fails only where it could not go on looking. It joins no launcher's job. */
TT_MUST_USE tutti_status tt_check(const tt_check_request *request, size_t *n_problems);

#endif
