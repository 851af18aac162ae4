/* What each worker says of the batch that it was given, in numbers that a sum can carry. From the
 * sums, every worker draws the same conclusion: n numbers are all equal if, and only if, n times
 * the sum of their squares is the square of their sum. */
#ifndef TUTTI_TRAIN_HEALTH_WITNESS_H
#define TUTTI_TRAIN_HEALTH_WITNESS_H

#include "base/error.h"

enum { TT_DIGEST_PARTS = 2 };

typedef struct tt_witness {
    double whole, local; /* the workers that were given such a batch; an empty local one is none */
    double digest[TT_DIGEST_PARTS], squares[TT_DIGEST_PARTS];
} tt_witness;

tt_witness tt_witness_of(uint64_t digest, bool is_local);

/* These take the sum over the workers. */

/* False if some were given a whole batch, and not all the same one. */
bool tt_witnesses_agree(const tt_witness *sum, int workers);
/* Fails in that case, and says what to do. `call` is such as "step 7". */
TT_MUST_USE tutti_status tt_witnesses_check(const tt_witness *sum, int workers, const char *call);
/* Whether there are several, and all have the same local batch. */
bool tt_witnesses_repeat(const tt_witness *sum, int workers);

#endif
