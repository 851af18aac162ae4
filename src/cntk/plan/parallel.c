/* The ParallelTrain block. */
#include <limits.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { NO_METHOD = INT_MAX };

static const tt_choice methods[] = {
    {"DataParallelSGD", TUTTI_SYNC_GRADIENTS},
    {"ModelAveragingSGD", TUTTI_SYNC_MODEL_AVERAGING},
    {"BlockMomentumSGD", TUTTI_SYNC_BLOCK_MOMENTUM},
    {"ElasticAveragingSGD", TUTTI_SYNC_ELASTIC},
    {"AsyncElasticAveragingSGD", TUTTI_SYNC_ASYNC_ELASTIC},
    {"DataParallelASGD", TUTTI_SYNC_ASGD},
    {"none", NO_METHOD},
    {NULL},
};

/* The top level's switch has the same name as this block, and is what a lookup may find. */
static tt_setting *find_parallel_block(tt_block *sgd) {
    tt_setting *setting = tt_block_get(sgd, "ParallelTrain");
    return setting && (setting->owner == sgd || tt_syntax_is_block(setting->text)) ? setting : NULL;
}

/* Tells whether the block names a method. */
static bool plan_method(tt_block *block, const tt_cntk_plan *plan, tt_cntk_training *train) {
    int method =
        tt_setting_choice(tt_block_get(block, "parallelizationMethod"), methods, NO_METHOD);
    tutti_sync_options *sync = &train->learner.sync;
    sync->method = method == NO_METHOD ? TUTTI_SYNC_GRADIENTS : (tutti_sync_method)method;
    if (sync->method != TUTTI_SYNC_GRADIENTS)
        tt_cntk_plan_model_exchange(block, plan->workers, sync);
    else if (method != NO_METHOD || plan->workers > 1 || plan->reproducible)
        tt_cntk_plan_gradient_exchange(block, plan, &sync->gradients);
    const tt_setting *start = tt_block_get(block, "parallelizationStartEpoch");
    train->trainer.warm_epochs = (uint32_t)tt_setting_integer(start, 1, INT32_MAX, 1) - 1;
    tt_keys_refuse(block);
    return method != NO_METHOD;
}

static double plan_timeout(tt_block *block) {
    const tt_setting *setting = tt_block_get(block, "timeoutSeconds");
    double seconds = tt_setting_real(setting, TT_REAL_POSITIVE, 0);
    if (seconds > 0 && seconds < 1) tt_setting_reject(setting, "it must be at least 1");
    return seconds;
}

void tt_cntk_plan_parallel(tt_block *sgd, const tt_cntk_plan *plan, tt_cntk_training *train) {
    tt_setting *setting = find_parallel_block(sgd);
    /* A block that waits for a second worker is checked now, where a mistake costs least. */
    bool is_switched_off = !plan->parallel && tt_block_get(&sgd->document->top, "parallelTrain");
    tt_block *block = is_switched_off ? NULL : tt_block_open(setting, TT_IN_PARALLEL);
    train->timeout_s = plan_timeout(block);
    if (setting && !plan->parallel)
        tt_document_tell(
            sgd->document, TUTTI_EVENT_NOTE, setting->origin,
            "this block is ignored%s, because the top level's parallelTrain is not true",
            train->timeout_s > 0 ? " but for timeoutSeconds" : "");
    tt_cntk_training ignored = {0};
    if (!plan_method(block, plan, plan->parallel ? train : &ignored) && plan->workers > 1)
        tt_document_tell(sgd->document, TUTTI_EVENT_NOTE, NULL,
                         "%s, so the %d workers train one model together with DataParallelSGD",
                         plan->parallel ? "No parallelizationMethod is named"
                                        : "Separate trainings would overwrite each other",
                         plan->workers);
}
