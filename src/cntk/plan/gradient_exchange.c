/* The DataParallelSGD block. */
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { FLOAT_BITS = 32, DOUBLE_BITS = 64 };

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

void tt_cntk_plan_gradient_exchange(tt_block *parallel, const tt_cntk_plan *plan,
                                    tutti_gradient_options *options) {
    *options = (tutti_gradient_options){0};
    check_gradient_bits(
        tt_keys_enter(tt_block_get(parallel, "DataParallelSGD"), TT_IN_DATA_PARALLEL),
        plan->model.precision);
}
