/* The builders, and the block of SimpleNetworkBuilder. */
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { MAX_LAYERS = 1000, MAX_LAYER_SIZE = 1 << 24 };

enum { SIGMOID, TANH, RELU, LINEAR };

static const char *const activations[] = {
    [SIGMOID] = "sigmoid", [TANH] = "tanh", [RELU] = "relu", [LINEAR] = NULL};

static const tt_choice layer_types[] = {
    {"Sigmoid", SIGMOID}, {"Tanh", TANH}, {"RectifiedLinear", RELU}, {"None", LINEAR}, {NULL},
};

enum { CROSS_ENTROPY, SQUARE_ERROR, LOGISTIC, CLASSIFICATION_ERROR };

static const tt_cntk_criterion criteria[] = {
    [CROSS_ENTROPY] = {"cross_entropy_with_softmax", "CrossEntropyWithSoftmax"},
    [SQUARE_ERROR] = {"squared_error", "SquareError"},
    [LOGISTIC] = {"logistic", "Logistic"},
    [CLASSIFICATION_ERROR] = {"classification_error", "EvalClassificationError"},
};

static const tt_choice metric_names[] = {
    {"ClassificationError", CLASSIFICATION_ERROR},
    {"ErrorPrediction", CLASSIFICATION_ERROR},
    {"CrossEntropyWithSoftmax", CROSS_ENTROPY},
    {"SquareError", SQUARE_ERROR},
    {"Logistic", LOGISTIC},
    {"ClassCrossEntropyWithSoftmax", TT_NOT_YET},
    {"NoiseContrastiveEstimation", TT_NOT_YET},
    {"SequenceWithSoftmax", TT_NOT_YET},
    {NULL},
};

/* The same but for the classification error, which has no gradient. */
static const tt_choice *const loss_names = metric_names + 2;

static tt_cntk_layer *plan_layers(tt_block *builder, tt_setting *setting, tt_cntk_simple *network) {
    tt_setting_list sizes = tt_setting_array(setting);
    tt_setting_list types = tt_setting_array(tt_block_get(builder, "layerTypes"));
    if (sizes.count < 2 || sizes.count > MAX_LAYERS) {
        tt_setting_reject(setting, "expected 2 to %d sizes, as in input:hidden:output", MAX_LAYERS);
        return NULL;
    }
    tt_cntk_layer *layers = TT_DOCUMENT_NEW(builder->document, tt_cntk_layer, sizes.count);
    for (size_t i = 0; layers && i < sizes.count; i++) {
        layers[i].size = (size_t)tt_setting_integer(&sizes.items[i], 1, MAX_LAYER_SIZE, 1);
        if (i == 0 || i + 1 == sizes.count) continue;
        layers[i].activation =
            activations[tt_setting_choice(tt_setting_at(types, i - 1), layer_types, SIGMOID)];
    }
    network->layers = layers;
    network->n_layers = sizes.count;
    return layers;
}

static const tt_cntk_criterion *criterion(tt_block *builder, const char *key,
                                          const tt_choice *names) {
    return &criteria[tt_setting_choice(tt_block_require(builder, key), names, CROSS_ENTROPY)];
}

static void plan_simple(tt_setting *setting, tt_cntk_network *whole) {
    tt_cntk_simple *network = &whole->simple;
    tt_block *builder = tt_keys_enter(setting, TT_IN_BUILDER);
    tt_setting *sizes = tt_block_require(builder, "layerSizes");
    if (sizes) whole->origin = sizes->origin;
    tt_cntk_layer *layers = plan_layers(builder, sizes, network);
    network->loss = criterion(builder, "trainingCriterion", loss_names);
    network->metric = criterion(builder, "evalCriterion", metric_names);
    network->uniform_init = tt_setting_bool(tt_block_get(builder, "uniformInit"), true);
    network->init_scale =
        tt_setting_real(tt_block_get(builder, "initValueScale"), TT_REAL_NOT_NEGATIVE, 1);
    network->normalize = tt_setting_bool(tt_block_get(builder, "applyMeanVarNorm"), false);
    network->need_prior = tt_setting_bool(tt_block_get(builder, "needPrior"), false);
    network->dropout = tt_setting_bool(tt_block_get(builder, "addDropoutNodes"), false);
    if (layers) tt_cntk_plan_recurrence(builder, network, layers);
}

static void plan_ndl(tt_setting *setting, tt_cntk_network *network) {
    tt_block *builder = tt_keys_enter(setting, TT_IN_NDL);
    if (builder)
        network->script = tt_script_run(setting->document, tt_parse_ndl(builder), network->origin);
}

static void plan_brainscript(tt_setting *setting, tt_cntk_network *network) {
    network->script =
        tt_script_run(setting->document, tt_parse_brainscript(setting), network->origin);
}

/* The first that is visible wins, so the others may be there, inactive. */
static const struct {
    const char *key;
    void (*plan)(tt_setting *setting, tt_cntk_network *network);
} builders[] = {
    {"SimpleNetworkBuilder", plan_simple},
    {"NDLNetworkBuilder", plan_ndl},
    {"BrainScriptNetworkBuilder", plan_brainscript},
    {"ExperimentalNetworkBuilder", plan_brainscript},
};

void tt_cntk_plan_network(tt_block *block, tt_cntk_network *network) {
    for (size_t i = 0; i < TT_COUNT(builders); i++) {
        tt_setting *setting = tt_block_get(block, builders[i].key), *first = setting;
        if (!setting) continue;
        while (first->earlier)
            first = first->earlier;
        network->origin = first->origin;
        builders[i].plan(setting, network);
        return;
    }
    tt_block_fail_missing(block, "BrainScriptNetworkBuilder",
                          "BrainScriptNetworkBuilder, SimpleNetworkBuilder or NDLNetworkBuilder");
}
