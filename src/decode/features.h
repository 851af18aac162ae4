/* Reads data of any format as the model's training read its own. */
#ifndef TUTTI_DECODE_FEATURES_H
#define TUTTI_DECODE_FEATURES_H

#include "data/index/corpus.h"
#include "store/model.h"
#include "tutti/decode.h"

typedef struct tt_feature_recipe {
    const tt_node *input;
    tt_input_front_end trained; /* zeros if the model has no record */
    const char *front_end;      /* with the policies; NULL unless it is trained on audio */
    bool has_deltas;
    const tutti_decode_options *options;
} tt_feature_recipe;

TT_MUST_USE tutti_status tt_feature_recipe_for(tt_feature_recipe *recipe, const tutti_model *model,
                                               const tt_node *input,
                                               const tutti_decode_options *options,
                                               tt_arena *arena);

/* One list or file of the data. It must not move, and a zeroed one may be closed. */
typedef struct tt_feature_source {
    tt_source source; /* its entries include those that cannot be read */
    tt_column column;
    tutti_cmvn_kind cmvn; /* that is left to do after reading */
    uint64_t n_faults;    /* that indexing has warned of */
    bool lacks_stats;     /* training had them, but here each utterance has only its own frames */
    tt_arena arena;
} tt_feature_source;

/* Tells the format, and indexes it. Close it whatever this returns. */
TT_MUST_USE tutti_status tt_feature_source_open(tt_feature_source *features, const char *path,
                                                const tt_feature_recipe *recipe,
                                                tt_notifier notifier);
void tt_feature_source_close(tt_feature_source *features);

typedef TT_ARRAY(float) tt_feature_rows;
/* Replaces the rows by those of an entry that has frames. Several threads may call it at once. */
TT_MUST_USE tutti_status tt_feature_source_read(const tt_feature_source *features,
                                                const tt_entry *entry, tt_feature_rows *rows,
                                                tt_notifier notifier);

#endif
