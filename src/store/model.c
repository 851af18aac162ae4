#include "store/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "backend/gpu.h"
#include "store/variable.h"

tt_array tt_model_array(const tutti_model *model, const tt_tensor *tensor, void *buffer) {
    const tt_device *device = model->device;
    return (tt_array){tensor->name,       tt_device_at(device, buffer, tensor->offset),
                      tensor->shape.rows, tensor->shape.dim,
                      device->type,       device};
}

static void name_kernels(tutti_model *model) {
    const char *bf16 = model->device->has_bf16 ? "+bf16" : "+emulated-bf16";
    snprintf(model->kernels, sizeof model->kernels, "%s%s", model->device->kernels,
             model->bf16_factors                            ? bf16
             : model->tf32_factors && model->device->is_gpu ? "+tf32"
                                                            : "");
}

tutti_status tt_model_open_device(tutti_device place, tt_type type, int threads,
                                  tt_device **device) {
    if (!place.is_gpu) return tt_device_open(type, threads, device);
    TT_TRY(tt_gpu_check_type(type));
    return tt_gpu_open(place.number, device);
}

static tutti_status build(tutti_model *model, const tutti_graph *graph,
                          const tutti_model_options *options) {
    tt_type type = options->precision == TUTTI_PRECISION_DOUBLE ? TT_DOUBLE : TT_FLOAT;
    TT_TRY(tt_graph_copy(graph, &model->graph));
    TT_TRY(tt_layout_build(model->graph, &model->layout));
    model->place = options->device;
    TT_TRY(tt_model_open_device(model->place, type, options->threads ? options->threads : 1,
                                &model->device));
    model->bf16_factors = options->precision == TUTTI_PRECISION_BF16;
    model->tf32_factors = options->precision == TUTTI_PRECISION_TF32;
    name_kernels(model);
    TT_TRY(tt_device_alloc(model->device, model->layout.elements, "the model", &model->values));
    model->stored_type = model->device->type;
    model->history.has_statistics = model->layout.n_measured == 0;
    for (size_t i = 0; i < model->layout.tensors.count; i++)
        TT_TRY(tt_state_add(&model->tensors, NULL,
                            tt_model_array(model, &model->layout.tensors.items[i], model->values)));
    return TUTTI_OK;
}

tutti_status tt_model_create(const tutti_graph *graph, const tutti_model_options *options,
                             tutti_model **model) {
    *model = calloc(1, sizeof **model);
    if (!*model) return TT_NO_MEMORY();
    tutti_status status = build(*model, graph, options);
    if (status != TUTTI_OK) {
        tt_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

void tt_model_hold(tutti_model *model) {
    if (model) model->n_holds++;
}

void tt_model_destroy(tutti_model *model) {
    if (!model || model->n_holds-- > 0) return;
    tt_model_untie(model);
    tt_state_free(&model->tensors);
    tt_device_release(model->device, model->values);
    tt_device_close(model->device);
    tt_layout_free(&model->layout);
    tt_graph_destroy(model->graph);
    tt_front_ends_free(&model->front_ends);
    tt_token_lists_free(&model->token_lists);
    free(model);
}

uint64_t tt_model_parameter_count(const tutti_model *model) {
    uint64_t count = 0;
    for (size_t i = 0; i < model->layout.n_parameters; i++)
        count += model->layout.tensors.items[i].count;
    return count;
}

static const tt_array *next_by_name(const tutti_model *model, const char *after) {
    const tt_array *arrays = model->tensors.arrays.items, *next = NULL;
    for (size_t i = 0; i < model->layout.n_parameters; i++)
        if (strcmp(arrays[i].name, after) > 0 && (!next || strcmp(arrays[i].name, next->name) < 0))
            next = &arrays[i];
    return next;
}

static void add_to_hash(void *hash, const void *bytes, size_t size) {
    XXH3_64bits_update(hash, bytes, size);
}

uint64_t tt_model_hash(const tutti_model *model) {
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    for (const tt_array *array = next_by_name(model, ""); array;
         array = next_by_name(model, array->name))
        tt_array_stream(array, add_to_hash, &hash);
    return XXH3_64bits_digest(&hash);
}
