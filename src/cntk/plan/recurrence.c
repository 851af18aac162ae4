/* What rnnType adds to SimpleNetworkBuilder. CNTK's surprises are kept, and warned of. */
#include <string.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"

static const tt_choice network_types[] = {
    {"SIMPLENET", TT_NET_SIMPLE},
    {"LSTM", TT_NET_LSTM},
    {"SIMPLERNN", TT_NET_RNN},
    {"CLASSLM", TT_NOT_YET},
    {"CLASSLSTM", TT_NOT_YET},
    {"NCELSTM", TT_NOT_YET},
    {"CLSTM", TT_NOT_YET},
    {"LBLM", TT_NOT_YET},
    {"NPLM", TT_NOT_YET},
    {"CRF", TT_NOT_YET},
    {NULL},
};

#define WARN(setting, ...)                                                                         \
    tt_document_tell((setting)->document, TUTTI_EVENT_WARNING, (setting)->origin, __VA_ARGS__)

/* CNTK holds these as floats. */
static double read_float(tt_block *builder, const char *key, double fallback) {
    return (float)tt_setting_real(tt_block_get(builder, key), TT_REAL_FINITE, fallback);
}

static tt_cntk_gate read_gate(tt_block *builder, const char *bias_key, const char *open_key) {
    return (tt_cntk_gate){read_float(builder, bias_key, -1),
                          tt_setting_bool(tt_block_get(builder, open_key), false)};
}

static void plan_embedding(tt_block *builder, tt_cntk_simple *network) {
    const tt_setting *setting = tt_block_get(builder, "lookupTableOrder");
    size_t order = (size_t)tt_setting_integer(setting, 0, 1000, 0);
    if (order == 0) return;
    if (network->type != TT_NET_LSTM)
        WARN(setting, "lookupTableOrder has no effect without rnnType = LSTM");
    else if (network->n_layers < 4)
        tt_setting_reject(setting, "needs layerSizes = input:embedding:hidden:output, or more");
    else if (network->layers[0].size % order != 0)
        tt_setting_reject(setting, "must divide the size of the input, %zu",
                          network->layers[0].size);
    else
        network->n_embedded = order;
}

/* Each layer from `first` on is compared with the next unused entry, so one that matches none also
 * blocks those after it. Returns how many were used. */
static size_t mark_listed(tt_setting_list list, const tt_cntk_simple *network,
                          tt_cntk_layer *layers, size_t first) {
    size_t n_used = 0, offset = network->type == TT_NET_LSTM;
    for (size_t i = first; i + 1 < network->n_layers && n_used < list.count; i++) {
        layers[i].is_recurrent = tt_setting_count(&list.items[n_used], 0, 0) + offset == i;
        n_used += layers[i].is_recurrent;
    }
    return n_used;
}

static const char *list_recurrent_layers(tt_document *document, const tt_cntk_simple *network) {
    const char *text = "";
    for (size_t i = 1; i + 1 < network->n_layers; i++)
        if (network->layers[i].is_recurrent)
            text = tt_document_format(document, "%s%s%zu", text, *text ? ", " : "", i);
    return *text ? text : "none";
}

static void choose_recurrent_layers(tt_setting *setting, const tt_setting *type,
                                    const tt_cntk_simple *network, tt_cntk_layer *layers) {
    bool is_lstm = network->type == TT_NET_LSTM;
    size_t first = 1 + (network->n_embedded > 0);
    if (is_lstm && first + 1 < network->n_layers) layers[first++].is_recurrent = true;
    tt_setting_list list = tt_setting_array(setting);
    size_t n_used = mark_listed(list, network, layers, first);
    const char *chosen = list_recurrent_layers(type->document, network);
    if (n_used < list.count)
        WARN(setting,
             "recurrentLayer has no effect from its entry %s on, since %s; counted from 1, the "
             "recurrent layers are: %s",
             list.items[n_used].text,
             is_lstm ? "it lists the hidden layers after the first LSTM, ascending and from 0"
                     : "it lists hidden layers, ascending and from 1",
             chosen);
    else if (is_lstm && n_used > 0)
        WARN(setting,
             "recurrentLayer counts from 0 and the first LSTM needs no entry, so counted from 1 "
             "the LSTM layers are: %s%s",
             chosen, network->dropout ? "; all but the first get dropout twice" : "");
    else if (strcmp(chosen, "none") == 0)
        WARN(type, "no layer is recurrent; %s",
             is_lstm ? "layerSizes needs a hidden layer" : "list some in recurrentLayer, from 1");
}

/* Every recurrent layer takes the first of the layerTypes. */
static void share_activation(tt_block *builder, const tt_cntk_simple *network,
                             tt_cntk_layer *layers) {
    const char *first = layers[1].activation;
    const tt_setting *types = tt_block_get(builder, "layerTypes");
    for (size_t i = 1; i + 1 < network->n_layers; i++) {
        if (!layers[i].is_recurrent) continue;
        if (network->type == TT_NET_LSTM && !(first && strcmp(first, "sigmoid") == 0))
            WARN(types, "the first of the layerTypes is that of the LSTM's gates, which hardly "
                        "work with anything but Sigmoid");
        else if (layers[i].activation != first)
            WARN(types, "recurrent layers take the first of the layerTypes, not their own");
        layers[i].activation = first;
    }
}

void tt_cntk_plan_recurrence(tt_block *builder, tt_cntk_simple *network, tt_cntk_layer *layers) {
    const tt_setting *type = tt_block_get(builder, "rnnType");
    tt_setting *listed = tt_block_get(builder, "recurrentLayer");
    network->type = tt_setting_choice(type, network_types, TT_NET_SIMPLE);
    network->initial_state = read_float(builder, "defaultHiddenActivity", 0.1);
    network->input_gate = read_gate(builder, "inputGateInitVal", "constInputGateValue");
    network->forget_gate = read_gate(builder, "forgetGateInitVal", "constForgetGateValue");
    network->output_gate = read_gate(builder, "outputGateInitVal", "constOutputGateValue");
    plan_embedding(builder, network);
    if (network->type == TT_NET_SIMPLE) {
        if (listed && *listed->text)
            WARN(listed, "recurrentLayer has no effect without an rnnType");
        return;
    }
    choose_recurrent_layers(listed, type, network, layers);
    share_activation(builder, network, layers);
    if (network->type == TT_NET_LSTM && !network->forget_gate.is_open &&
        !tt_block_get(builder, "forgetGateInitVal"))
        tt_document_tell(type->document, TUTTI_EVENT_NOTE, type->origin,
                         "the forget gates start nearly shut, as in CNTK; forgetGateInitVal = 1 "
                         "usually trains better");
}
