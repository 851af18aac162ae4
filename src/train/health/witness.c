#include "train/health/witness.h"

enum { PART_BITS = 18 }; /* so that the sums of up to 16,000 workers stay exact */

tt_witness tt_witness_of(uint64_t digest, bool is_local) {
    tt_witness witness = {!is_local, is_local};
    for (size_t i = 0; i < TT_DIGEST_PARTS; i++, digest >>= PART_BITS) {
        witness.digest[i] = (double)(digest % (1U << PART_BITS));
        witness.squares[i] = witness.digest[i] * witness.digest[i];
    }
    return witness;
}

static bool digests_are_equal(const tt_witness *sum, int workers) {
    for (size_t i = 0; i < TT_DIGEST_PARTS; i++)
        if ((uint64_t)workers * (uint64_t)sum->squares[i] !=
            (uint64_t)sum->digest[i] * (uint64_t)sum->digest[i])
            return false;
    return true;
}

bool tt_witnesses_agree(const tt_witness *sum, int workers) {
    return sum->whole == 0 || (sum->whole == workers && digests_are_equal(sum, workers));
}

tutti_status tt_witnesses_check(const tt_witness *sum, int workers, const char *call) {
    if (tt_witnesses_agree(sum, workers)) return TUTTI_OK;
    if (sum->whole < workers)
        return TT_FAIL(TUTTI_ERR_WORKERS,
                       "at %s, only %.0f of the %d workers passed a whole minibatch; all must pass "
                       "the same one, or else each its own, marked as local",
                       call, sum->whole, workers);
    return TT_FAIL(TUTTI_ERR_WORKERS,
                   "at %s, the workers were given different data; all must pass the same whole "
                   "minibatch (seed what draws it alike), or else each its own, marked as local",
                   call);
}

bool tt_witnesses_repeat(const tt_witness *sum, int workers) {
    return workers > 1 && sum->local == workers && digests_are_equal(sum, workers);
}
