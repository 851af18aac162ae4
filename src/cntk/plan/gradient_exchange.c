/* The DataParallelSGD block. */
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { FLOAT_BITS = 32, DOUBLE_BITS = 64 };

/* In the order of their values. */
static const tt_choice compressions[] = {
    {"none", TUTTI_COMPRESSION_BITS},
    {"threshold", TUTTI_COMPRESSION_THRESHOLD},
    {"powerSGD", TUTTI_COMPRESSION_POWER_SGD},
    {NULL},
};

static void check_width(const tt_setting *setting, int full, tutti_compression compression) {
    int64_t bits = tt_setting_integer(setting, 1, full, full);
    if (bits & (bits - 1))
        tt_setting_reject(setting,
                          "codes must fill whole words, so it must be a power of two: 1, 2, 4, 8, "
                          "16 (bf16) or %d (no compression)",
                          full);
    else if (bits < FLOAT_BITS && compression != TUTTI_COMPRESSION_BITS)
        tt_setting_reject(setting,
                          "compression = %s is set too, and gradients are compressed in one way "
                          "only; remove it, or set gradientBits = %d",
                          compressions[compression].word, full);
    else if (bits == FLOAT_BITS && bits < full)
        tt_document_tell(setting->owner->document, TUTTI_EVENT_WARNING, setting->origin,
                         "gradientBits = 32: in double precision, gradients keep all 64 bits");
}

static void read_bits(tt_block *block, tutti_precision precision, tutti_gradient_options *options) {
    int full = precision == TUTTI_PRECISION_DOUBLE ? DOUBLE_BITS : FLOAT_BITS;
    tt_setting *setting = tt_block_get(block, "gradientBits");
    tt_setting_list widths = tt_setting_array(setting);
    for (size_t i = 0; i < widths.count; i++)
        check_width(&widths.items[i], full, options->compression);
    options->bits = tt_setting_schedule(setting, TT_REAL_POSITIVE);
}

/* CNTK's configs keep this key while their width is overridden, so it is no error without 1 bit. */
static void read_split(tt_block *block, tutti_gradient_options *options) {
    const tt_setting *setting = tt_block_get(block, "useZeroThresholdFor1BitQuantization");
    if (tt_setting_bool(setting, true)) return;
    for (size_t i = 0; i < options->bits.count; i++)
        options->split_at_mean |= options->bits.values[i] == 1;
    if (!options->split_at_mean)
        tt_document_tell(
            block->document, TUTTI_EVENT_WARNING, setting->origin,
            "useZeroThresholdFor1BitQuantization has no effect, because gradientBits is never 1");
}

/* These keys are not inherited: an outer block may well have a variable called `rank`. */
static const tt_setting *setting_of(tt_block *block, const char *key, tutti_compression owner,
                                    const tutti_gradient_options *options) {
    const tt_setting *setting = tt_block_get_own(block, key);
    if (!setting || options->compression == owner) return setting;
    tt_setting_reject(setting, "it needs compression = %s; set that, or remove the key",
                      compressions[owner].word);
    return NULL;
}

static void read_threshold(tt_block *block, tutti_gradient_options *options) {
    const tt_setting *threshold =
        setting_of(block, "threshold", TUTTI_COMPRESSION_THRESHOLD, options);
    const tt_setting *density = setting_of(block, "density", TUTTI_COMPRESSION_THRESHOLD, options);
    options->threshold = tt_setting_real(threshold, TT_REAL_POSITIVE, 0);
    options->density = tt_setting_real(density, TT_REAL_POSITIVE, 0);
    if (threshold && density)
        tt_setting_reject(density,
                          "threshold is set too, at %s, and a fixed threshold cannot be steered to "
                          "a density; remove one of them",
                          threshold->origin);
    if (threshold && (options->threshold < 1e-30 || options->threshold >= 1e30))
        tt_setting_reject(threshold, "must be at least 1e-30 and below 1e30");
    if (options->density >= 1)
        tt_setting_reject(density,
                          "it is the share of the values sent in a step, so it must be below 1");
}

static void read_power_sgd(tt_block *block, tutti_gradient_options *options) {
    const tt_setting *rank = setting_of(block, "rank", TUTTI_COMPRESSION_POWER_SGD, options);
    const tt_setting *steps =
        setting_of(block, "uncompressedSteps", TUTTI_COMPRESSION_POWER_SGD, options);
    options->rank = (uint32_t)tt_setting_integer(rank, 1, INT32_MAX, 0);
    options->uncompressed_steps = tt_setting_count(steps, 0, 0);
}

void tt_cntk_plan_gradient_exchange(tt_block *parallel, const tt_cntk_plan *plan,
                                    tutti_gradient_options *options) {
    tt_block *block = tt_keys_enter(tt_block_get(parallel, "DataParallelSGD"), TT_IN_DATA_PARALLEL);
    *options = (tutti_gradient_options){
        .compression = (tutti_compression)tt_setting_choice(tt_block_get(block, "compression"),
                                                            compressions, TUTTI_COMPRESSION_BITS),
        .buffered =
            tt_setting_bool(tt_block_get(block, "useBufferedAsyncGradientAggregation"), false)};
    read_bits(block, plan->model.precision, options);
    read_split(block, options);
    read_threshold(block, options);
    read_power_sgd(block, options);
}
