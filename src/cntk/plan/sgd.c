/* The SGD block. */
#include <inttypes.h>
#include <math.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

static double largest(tutti_schedule schedule, size_t n_epochs, double fallback) {
    double most = schedule.count ? schedule.values[0] : fallback;
    for (size_t i = 1; i < tt_min(schedule.count, n_epochs); i++)
        most = fmax(most, schedule.values[i]);
    return most;
}

static void plan_sizes(tt_block *sgd, tt_cntk_training *train) {
    tutti_fit_options *fit = &train->fit;
    fit->epochs = (uint32_t)tt_setting_integer(tt_block_require(sgd, "maxEpochs"), 1, INT32_MAX, 1);

    train->trainer.minibatch_size = tt_setting_counts(tt_block_get(sgd, "minibatchSize"));
    if (tt_document_failed(sgd->document)) return;
    uint64_t most =
        (uint64_t)largest(train->trainer.minibatch_size, fit->epochs, TT_CNTK_MINIBATCH_SIZE);
    train->trainer.sub_minibatches =
        (uint32_t)tt_setting_integer(tt_block_get(sgd, "numSubminibatches"), 0, INT32_MAX, 1);
    train->trainer.max_samples_at_once =
        tt_setting_count(tt_block_get(sgd, "maxSamplesInRAM"), 0, 0);

    const tt_setting *epoch_size = tt_block_get(sgd, "epochSize");
    fit->epoch_size = tt_setting_count(epoch_size, 0, 0);
    if (fit->epoch_size > 0 && fit->epoch_size < most)
        tt_setting_reject(epoch_size, "must be 0 (one pass) or at least minibatchSize, %" PRIu64,
                          most);
    if (!tt_setting_bool(tt_block_get(sgd, "UseAllDataForPreComputedNode"), true))
        fit->statistics_samples = fit->epoch_size;
}

static void plan_dropout(tt_block *sgd, tt_cntk_training *train) {
    tt_setting *setting = tt_block_get(sgd, "dropoutRate");
    train->trainer.dropout = tt_setting_schedule(setting, TT_REAL_FRACTION);
    const tt_cntk_network *network = &train->network;
    bool has_dropout = network->simple.dropout || network->script.has_dropout;
    if (setting && !train->original.path && !has_dropout &&
        largest(train->trainer.dropout, SIZE_MAX, 0) > 0)
        tt_document_tell(sgd->document, TUTTI_EVENT_WARNING, setting->origin,
                         "dropoutRate has no effect, because the network has no dropout nodes; %s",
                         network->script.book
                             ? "put Dropout between its layers"
                             : "set addDropoutNodes = true in SimpleNetworkBuilder");
}

static void plan_adaptation(tt_block *sgd, tt_cntk_training *train) {
    static const tt_choice kinds[] = {{"None", false}, {"KL", true}, {"klReg", true}, {NULL}};
    const tt_setting *kind = tt_block_get(sgd, "adaptationRegType");
    const tt_setting *setting = tt_block_get(sgd, "adaptationRegWeight");
    double weight = tt_setting_real(setting, TT_REAL_NOT_NEGATIVE, 0);
    if (weight > 1) tt_setting_reject(setting, "must be from 0 to 1");
    if (!tt_setting_choice(kind, kinds, false) && weight > 0)
        tt_setting_reject(setting, "has no effect without adaptationRegType = KL");
    if (weight > 0 && !train->original.path)
        tt_setting_reject(kind, "needs action = adapt, with the original in origModelFileName");
    train->trainer.adaptation.weight = weight;
}

static void plan_checkpoints(tt_block *sgd, tutti_fit_options *fit) {
    fit->keep_checkpoints = tt_setting_bool(tt_block_get(sgd, "keepCheckPointFiles"), false);
    fit->checkpoint_steps = tt_setting_count(tt_block_get(sgd, "checkpointEverySteps"), 0, 0);
    const tt_setting *seconds = tt_block_get(sgd, "checkpointEverySeconds");
    fit->checkpoint_seconds = tt_setting_real(seconds, TT_REAL_NOT_NEGATIVE, 0);
    if (seconds && fit->checkpoint_seconds == 0) fit->checkpoint_seconds = INFINITY;
}

static void plan_tensorboard(tt_block *sgd, tt_cntk_training *train) {
    train->tensorboard = tt_setting_path(tt_block_get(sgd, "tensorBoardLogDir"));
    train->tensorboard_every =
        tt_setting_count(tt_block_get(sgd, "tensorBoardNumMBsToLogResult"), 0, 0);
}

void tt_cntk_plan_sgd(tt_block *block, const tt_cntk_plan *plan, tt_cntk_training *train) {
    tt_block *sgd = tt_keys_enter(tt_block_require(block, "SGD"), TT_IN_SGD);
    if (!sgd) return;
    tt_cntk_plan_parallel(sgd, plan, train);
    train->origin = sgd->setting->origin;
    train->fit.adjust = tt_cntk_plan_adjustment(sgd);
    plan_adaptation(sgd, train);
    plan_sizes(sgd, train);
    bool searches = train->fit.adjust && train->fit.adjust->rate_control == TUTTI_RATE_SEARCH;
    tt_cntk_plan_learner(sgd, !searches, &train->learner);
    plan_dropout(sgd, train);
    train->loss = tt_block_get(sgd, "trainCriterionNodeName");
    train->metric = tt_block_get(sgd, "evalCriterionNodeName");

    tutti_fit_options *fit = &train->fit;
    fit->min_rate =
        tt_setting_real(tt_block_get(sgd, "minLearningRatePerSample"), TT_REAL_NOT_NEGATIVE, 1e-9);
    plan_checkpoints(sgd, fit);
    plan_tensorboard(sgd, train);
    const tt_setting *keep_best = tt_block_get(sgd, "saveBestModelPerCriterion");
    fit->keep_best = tt_setting_bool(keep_best, false);
    if (fit->keep_best && !tt_block_get(block, "cvReader"))
        tt_setting_reject(keep_best, "needs a cvReader to judge the models by");
    fit->progress_every = tt_setting_count(tt_block_get(sgd, "numMBsToShowResult"), 0, 10);
    fit->progress_first = tt_setting_count(tt_block_get(sgd, "firstMBsToShowResult"), 0, 0);
}
