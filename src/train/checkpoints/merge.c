#include "train/checkpoints/merge.h"

/* Whatever method left them. A tensor that the workers shared is in no shard, and stays. */
static tutti_status average_models(const tutti_model *model, const tt_heritage *heritage) {
    for (size_t i = 0; i < model->tensors.arrays.count; i++)
        TT_TRY(tt_heritage_mean(heritage, i < model->layout.n_parameters ? "values" : "running",
                                &model->tensors.arrays.items[i], NULL));
    return TUTTI_OK;
}

static tutti_status merge_group(tt_group *group, const tt_heritage *heritage) {
    for (size_t i = group->own_arrays.begin; i < group->own_arrays.end; i++)
        TT_TRY(tt_heritage_mean(heritage, NULL, &heritage->own->arrays.items[i], NULL));
    bool reset = false;
    TT_TRY(TT_SYNC_CALL(inherit, group->sync, heritage, &reset));
    if (reset) tt_learner_reset(&group->learner);
    return TUTTI_OK;
}

tutti_status tt_merge_shards(tutti_trainer *t, const tt_heritage *heritage) {
    if (heritage->is_mid_epoch) TT_TRY(average_models(t->model, heritage));
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++)
        TT_TRY(merge_group(group, heritage));
    return TUTTI_OK;
}
