/* What was really said, by key. The words need not be any model's. */
#ifndef TUTTI_DECODE_REFERENCES_H
#define TUTTI_DECODE_REFERENCES_H

#include "data/formats/classes.h"

typedef struct tt_reference_text {
    const char *key, *text;
    bool is_claimed;
} tt_reference_text;

/* A zeroed set is empty. */
typedef struct tt_references {
    TT_ARRAY(tt_reference_text) all;
    tt_table by_key, by_short_key;
    const char *path;
    tt_arena *arena; /* set it first: it gets the strings */
} tt_references;

/* From Kaldi's `text`, a manifest or a master label file. Free them whatever these return. */
TT_MUST_USE tutti_status tt_references_read(tt_references *references, const char *path);
/* Those that come with some data, if any. The names of subfolders count only if the tokens can
 * write one of them, since they may as well be speakers. */
TT_MUST_USE tutti_status tt_references_find(tt_references *references, const char *data,
                                            const tt_classes *tokens, tt_notifier notifier);
void tt_references_free(tt_references *references);

/* The text for this key, or NULL. */
const char *tt_references_claim(tt_references *references, const char *key);
/* The same for a key without its folders, from the only one that has it, with or without an
 * extension, unless that is claimed. */
const char *tt_references_claim_loosely(tt_references *references, const char *base_name);

#endif
