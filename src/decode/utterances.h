/* Every utterance that the data or its references name, whether it can be read or not. */
#ifndef TUTTI_DECODE_UTTERANCES_H
#define TUTTI_DECODE_UTTERANCES_H

#include "data/formats/classes.h"
#include "decode/features.h"

/* It has an entry of a source, or a recording, or a failure. */
typedef struct tt_listed_utterance {
    const char *key, *other_key; /* as in tt_entry */
    const char *reference;       /* may be NULL */
    const tt_feature_source *source;
    const tt_entry *entry;
    const char *recording; /* is opened only when it is read, for there may be thousands */
    const char *failure;
} tt_listed_utterance;

/* A zeroed list may be closed. */
typedef struct tt_utterance_list {
    tt_feature_recipe recipe; /* set it first */
    TT_ARRAY(tt_listed_utterance) all;
    TT_ARRAY(tt_feature_source *) sources;
    uint64_t n_bad_lines;
    bool lacks_stats;
    tt_arena arena;
} tt_utterance_list;

/* Close it whatever this returns. */
TT_MUST_USE tutti_status tt_utterance_list_open(tt_utterance_list *list, const tt_classes *tokens,
                                                tt_notifier notifier);
void tt_utterance_list_close(tt_utterance_list *list);

/* Gives one that has no failure at least one row. Several threads may call it at once. */
TT_MUST_USE tutti_status tt_utterance_read(const tt_utterance_list *list,
                                           const tt_listed_utterance *utterance,
                                           tt_feature_rows *rows, tt_notifier notifier);

#endif
