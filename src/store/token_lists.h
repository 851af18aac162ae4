/* What the classes of a model's label inputs stand for. The lists are saved with it, so that it is
 * never given classes of other meanings, and can be decoded without its config. */
#ifndef TUTTI_STORE_TOKEN_LISTS_H
#define TUTTI_STORE_TOKEN_LISTS_H

#include <jansson.h>

#include "base/arena.h"
#include "base/array.h"
#include "tutti/reader.h"

typedef struct tt_input_tokens {
    const char *input;
    tutti_tokens tokens;
} tt_input_tokens;

/* A zeroed set is empty. */
typedef struct tt_token_lists {
    TT_ARRAY(tt_input_tokens) all;
    tt_arena arena;
} tt_token_lists;

/* NULL if there is none. */
const tutti_tokens *tt_token_lists_find(const tt_token_lists *set, const char *input);
/* Fails if the set gives a class of that input another name, or has another unit or end token. */
TT_MUST_USE tutti_status tt_token_lists_check(const tt_token_lists *set, const char *input,
                                              tutti_tokens other);
/* The same, and it takes a copy unless it names as many classes already. */
TT_MUST_USE tutti_status tt_token_lists_add(tt_token_lists *set, const char *input,
                                            tutti_tokens other);
void tt_token_lists_free(tt_token_lists *set);

/* Into a file's metadata, which gets no key for an empty set. */
bool tt_token_lists_save(const tt_token_lists *set, json_t *metadata);
/* From the value of that key, which may be empty. Fails if the set has others. */
TT_MUST_USE tutti_status tt_token_lists_load(tt_token_lists *set, const char *text);
#define TT_TOKEN_LISTS_KEY "tokens"

#endif
