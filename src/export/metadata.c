/* What a caller needs beside the graph, under the keys that docs/export.md lists. */
#include <inttypes.h>

#include "decode/plan.h"
#include "export/exporter.h"

static bool set(json_t *all, const char *key, const char *value) {
    return json_object_set_new(all, key, json_string(value)) == 0;
}

static bool set_number(tt_exporter *x, json_t *all, const char *key, size_t value) {
    return set(all, key, tt_onnx_format(x->o, "%zu", value));
}

static bool set_blank(tt_exporter *x, json_t *all) {
    tt_decode_plan plan;
    bool has_blank = tt_decode_plan_for(x->graph, &plan) == TUTTI_OK && plan.kind == TT_DECODE_CTC;
    return !has_blank || set_number(x, all, "blank", plan.blank);
}

static bool collect(tt_exporter *x, json_t *all) {
    const tutti_model *model = x->model;
    size_t rate = (size_t)x->audio.front_end.settings.sample_frequency;
    size_t lag = x->nodes[x->results.items[0]].value.track.lag;
    return set(all, "params_hash", tt_onnx_format(x->o, "%016" PRIx64, tt_model_hash(model))) &&
           tt_front_ends_save(&model->front_ends, all) &&
           tt_token_lists_save(&model->token_lists, all) && set_blank(x, all) &&
           (!x->options.waveform || set_number(x, all, "sample_rate", rate)) &&
           (!x->options.streaming || set_number(x, all, "look_ahead", lag));
}

void tt_add_metadata(tt_exporter *x, Onnx__Model *message) {
    json_t *all = json_object();
    if (!collect(x, all)) tt_onnx_check(x->o, TT_NO_MEMORY());
    Onnx__Property *property = tt_onnx_alloc(x->o, json_object_size(all), sizeof *property);
    Onnx__Property **list = tt_onnx_alloc(x->o, json_object_size(all), sizeof(Onnx__Property *));
    message->metadata_props = list;
    for (void *at = json_object_iter(all); property && list && at;
         at = json_object_iter_next(all, at), property++) {
        onnx__property__init(property);
        property->key = (char *)tt_onnx_format(x->o, "%s", json_object_iter_key(at));
        property->value =
            (char *)tt_onnx_format(x->o, "%s", json_string_value(json_object_iter_value(at)));
        list[message->n_metadata_props++] = property;
    }
    json_decref(all);
}
