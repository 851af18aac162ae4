/* How the features of a model's inputs were computed from audio, normalised and stacked. That is
 * saved with it, so that it is never given other features of audio, and can be used without its
 * config. Stored features are not held to it, since a table may be normalised or stacked already.
 */
#ifndef TUTTI_STORE_FRONT_ENDS_H
#define TUTTI_STORE_FRONT_ENDS_H

#include <jansson.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/notice.h"
#include "tutti/reader.h"

typedef struct tt_input_front_end {
    const char *input;
    const char *settings; /* complete, as text (data/audio/settings.h); NULL for stored features */
    size_t context_left, context_right;
    tutti_cmvn_kind cmvn;
    bool has_cmvn_stats;  /* of speakers or a corpus, and not each utterance's own */
    const char *policies; /* which audio training accepted, as text; may be NULL */
} tt_input_front_end;

/* A zeroed set is empty. */
typedef struct tt_front_ends {
    TT_ARRAY(tt_input_front_end) all;
    tt_arena arena;
} tt_front_ends;

/* NULL if there is none. */
const tt_input_front_end *tt_front_ends_find(const tt_front_ends *set, const char *input);
/* Fails if the set has another one for that input. */
TT_MUST_USE tutti_status tt_front_ends_check(const tt_front_ends *set, tt_input_front_end other);
/* For stored features, which are not held to it: warns if they are normalised otherwise. */
void tt_front_ends_doubt(const tt_front_ends *set, const char *input, tutti_cmvn_kind cmvn,
                         tt_notifier notifier);
/* As the check, and unless it has one of audio it takes a copy. */
TT_MUST_USE tutti_status tt_front_ends_add(tt_front_ends *set, tt_input_front_end other);
void tt_front_ends_free(tt_front_ends *set);

/* Into a file's metadata, which gets no key for an empty set. */
bool tt_front_ends_save(const tt_front_ends *set, json_t *metadata);
/* From the value of that key, which may be empty. Fails if the set has others. */
TT_MUST_USE tutti_status tt_front_ends_load(tt_front_ends *set, const char *text);
#define TT_FRONT_ENDS_KEY "front_ends"

#endif
