/* The ParallelTrain block. */
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { FLOAT_BITS = 32, DOUBLE_BITS = 64 };
enum { NO_METHOD, DATA_PARALLEL };

static const tt_choice methods[] = {
    {"DataParallelSGD", DATA_PARALLEL},       {"none", NO_METHOD},
    {"ModelAveragingSGD", TT_NOT_YET},        {"BlockMomentumSGD", TT_NOT_YET},
    {"DataParallelASGD", TT_NOT_YET},         {"ElasticAveragingSGD", TT_NOT_YET},
    {"AsyncElasticAveragingSGD", TT_NOT_YET}, {NULL},
};

static void check_gradient_bits(tt_block *block, tutti_precision precision) {
    int full = precision == TUTTI_PRECISION_DOUBLE ? DOUBLE_BITS : FLOAT_BITS;
    tt_setting_list list = tt_setting_array(tt_block_get(block, "gradientBits"));
    for (size_t i = 0; i < list.count; i++) {
        const tt_setting *setting = &list.items[i];
        int64_t bits = tt_setting_integer(setting, 1, full, full);
        if (bits == FLOAT_BITS && bits < full)
            tt_document_tell(block->document, TUTTI_EVENT_WARNING, setting->origin,
                             "gradientBits = 32: in double precision, gradients keep all 64 bits");
        else if (bits < full)
            tt_setting_refuse(setting, tt_document_format(block->document,
                                                          "gradients cannot be quantised, so set "
                                                          "gradientBits = %d",
                                                          full));
    }
}

/* The top level's switch has the same name as this block, and is what a lookup may find. */
static tt_setting *find_parallel_block(tt_block *sgd) {
    tt_setting *setting = tt_block_get(sgd, "ParallelTrain");
    return setting && (setting->owner == sgd || tt_syntax_is_block(setting->text)) ? setting : NULL;
}

void tt_cntk_plan_parallel(tt_block *sgd, const tt_cntk_plan *plan, tt_cntk_training *train) {
    train->learner.sync.method = TUTTI_SYNC_GRADIENTS;
    tt_setting *setting = find_parallel_block(sgd);
    if (setting && !plan->parallel)
        tt_document_tell(
            sgd->document, TUTTI_EVENT_NOTE, setting->origin,
            "this block is ignored, because the top level's parallelTrain is not true");
    tt_block *block = plan->parallel ? tt_block_open(setting, TT_IN_PARALLEL) : NULL;
    int method =
        tt_setting_choice(tt_block_get(block, "parallelizationMethod"), methods, NO_METHOD);
    if (method == DATA_PARALLEL || plan->workers > 1)
        check_gradient_bits(
            tt_keys_enter(tt_block_get(block, "DataParallelSGD"), TT_IN_DATA_PARALLEL),
            plan->model.precision);
    tt_keys_refuse(block);
    if (method == NO_METHOD && plan->workers > 1)
        tt_document_tell(sgd->document, TUTTI_EVENT_NOTE, NULL,
                         "%s, so the %d workers train one model together with DataParallelSGD",
                         plan->parallel ? "No parallelizationMethod is named"
                                        : "Separate trainings would overwrite each other",
                         plan->workers);
}
