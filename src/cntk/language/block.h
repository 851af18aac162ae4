/* Looking keys up. An absent block or setting is NULL, which every function here accepts. */
#ifndef TUTTI_CNTK_LANGUAGE_BLOCK_H
#define TUTTI_CNTK_LANGUAGE_BLOCK_H

#include "cntk/language/document.h"

/* Seeks the key in the block and then in those around it, marks it read and expands its variables.
 * The value `default` ends the search with NULL. */
tt_setting *tt_block_get(tt_block *block, const char *key);
/* The same, in the block alone. */
tt_setting *tt_block_get_own(tt_block *block, const char *key);

/* These fail where the key is absent or empty. */
tt_setting *tt_block_require(tt_block *block, const char *key);
tt_setting *tt_block_require_own(tt_block *block, const char *key);

/* Fails for want of the key, and points to what may be a misspelling of it. `what` names the key
 * in the message, with any alternatives. */
void tt_block_fail_missing(tt_block *block, const char *key, const char *what);

/* Where the block is first defined. */
const char *tt_block_origin(const tt_block *block);

/* The setting's value as a block, with the earlier ones of its key merged in. Fails if it is no
 * block. Adds `scopes` to the block's. */
tt_block *tt_block_open(tt_setting *setting, unsigned scopes);

#endif
