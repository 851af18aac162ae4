/* BrainScript and NDL. Either is parsed into one kind of tree (syntax/), which is evaluated
 * (evaluation/) with tutti's library (library/) into sketches of nodes, from which any number of
 * graphs can be built (network/). */
#ifndef TUTTI_CNTK_SCRIPT_SCRIPT_H
#define TUTTI_CNTK_SCRIPT_SCRIPT_H

#include "cntk/script/network/sketch.h"
#include "cntk/script/syntax/tree.h"

/* What a script describes. It lives in the document's memory. */
typedef struct tt_scripted_network {
    const tt_sketchbook *book; /* NULL if the script only names a model: */
    const char *loaded;        /* by BS.Network.Load */
    bool has_dropout;
    const char *metric; /* the first of the evaluation nodes, or NULL */
} tt_scripted_network;

/* `script` may be NULL, after a failure. Failures and warnings go to the document. */
tt_scripted_network tt_script_run(tt_document *document, const tt_expr *script, const char *origin);

#endif
