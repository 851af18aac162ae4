/* The texts in recipes/, with values in place of their `@name@`. */
#ifndef TUTTI_INIT_TEMPLATE_H
#define TUTTI_INIT_TEMPLATE_H

#include "base/text.h"

extern const char tt_hybrid_cntk[], tt_lstmp_cntk[], tt_ctc_cntk[], tt_classifier_cntk[],
    tt_seq2seq_cntk[];
extern const char tt_origin_cntk[], tt_sgd_cntk[], tt_readers_cntk[], tt_scores_cntk[];

typedef struct tt_template_value {
    const char *name;
    const char *text; /* NULL drops the line that names it */
    bool is_template; /* a part that recipes share, which stands on a line of its own */
} tt_template_value;

/* The values end with one that has no name. */
TT_MUST_USE tutti_status tt_template_fill(const char *text, const tt_template_value *values,
                                          tt_text *result);

#endif
