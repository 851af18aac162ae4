/* Every key that tutti knows, with the blocks that it belongs in. */
#ifndef TUTTI_CNTK_PLAN_KEYS_H
#define TUTTI_CNTK_PLAN_KEYS_H

#include "cntk/language/document.h"

typedef enum tt_key_scope {
    TT_IN_TOP = 1 << 0,
    TT_IN_TRAIN = 1 << 1,
    TT_IN_TEST = 1 << 2,
    TT_IN_CV = 1 << 3,
    TT_IN_WRITE = 1 << 4,
    TT_IN_BUILDER = 1 << 5,
    TT_IN_SGD = 1 << 6,
    TT_IN_AUTO_ADJUST = 1 << 7,
    TT_IN_PARALLEL = 1 << 8,
    TT_IN_DATA_PARALLEL = 1 << 9,
    TT_IN_READER = 1 << 10,
    TT_IN_DESERIALIZER = 1 << 11,
    TT_IN_INPUT = 1 << 12,
    TT_IN_STREAM = 1 << 13,
    TT_IN_FORMAT = 1 << 14,
    TT_IN_WRITER = 1 << 15,
    TT_IN_OUTPUT = 1 << 16,
    TT_IN_FRONT_END = 1 << 17,
    TT_IN_MASKS = 1 << 18,
    TT_IN_NDL = 1 << 19,
    TT_IN_MODEL_EXCHANGE = 1 << 20, /* the block of any such method, also of the next three */
    TT_IN_BLOCK_MOMENTUM = 1 << 21,
    TT_IN_ELASTIC = 1 << 22,
    TT_IN_ASGD = 1 << 23,
    TT_IN_RAMP = 1 << 24,
    TT_IN_EDIT = 1 << 27,
    TT_IN_DUMP = 1 << 28,
    TT_IN_PLOT = 1 << 29,
    TT_IN_COMMAND =
        TT_IN_TRAIN | TT_IN_TEST | TT_IN_CV | TT_IN_WRITE | TT_IN_DUMP | TT_IN_PLOT | TT_IN_EDIT
} tt_key_scope;

typedef enum tt_key_use {
    TT_KEY_READ,
    TT_KEY_IGNORED, /* changes no result, or belongs to a feature that has to be off */
    TT_KEY_REFUSED  /* asks for a feature that tutti lacks, unless its value is a harmless one */
} tt_key_use;

typedef struct tt_key {
    const char *name;
    unsigned scopes;
    tt_key_use use;
    const char *harmless; /* values joined by ", "; "false" stands for its every spelling */
} tt_key;

extern const tt_key tt_keys[]; /* ends with a NULL name */

bool tt_keys_include(const char *name);
/* The scopes, and all that can inherit a key from them. */
unsigned tt_keys_reach(unsigned scopes);
/* The first of the scopes as the user knows it, such as "the SGD block". */
const char *tt_keys_scope_name(unsigned scopes);

/* Fails if the block asks for a refused feature of its scopes. */
void tt_keys_refuse(tt_block *block);
/* Opens the setting as a block of that scope, and refuses what it has to. */
tt_block *tt_keys_enter(tt_setting *setting, unsigned scopes);

/* After every command has been planned: warns of each key that did nothing. */
void tt_keys_warn_unused(tt_document *document);

#endif
