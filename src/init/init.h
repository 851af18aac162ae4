/* `tutti init`: looks at a corpus, and writes a config that suits it. */
#ifndef TUTTI_INIT_INIT_H
#define TUTTI_INIT_INIT_H

#include "base/arena.h"
#include "base/notice.h"

/* What is NULL is found beside the data, or chosen for it. */
typedef struct tt_init_request {
    const char *recipe, *config;
    const char *train, *valid;
    const char *train_labels, *valid_labels;
    const char *state_list;
    const char *token_unit; /* "words" or "characters" */
    uint64_t max_errors;
    bool overwrites, allow_commands;
    tt_notifier notifier; /* its notes say what was found and chosen */
} tt_init_request;

/* What the next commands need. */
typedef struct tt_init_result {
    const char *model, *valid;
    const char *references; /* NULL if they are the validation data's own */
    bool writes_scores;     /* for another decoder, with the config's command `scores` */
} tt_init_result;

/* A failure leaves existing files as they were. The result's strings lie in the arena. */
TT_MUST_USE tutti_status tt_init(const tt_init_request *request, tt_arena *arena,
                                 tt_init_result *result);

#endif
