#include "sync/buffered.h"

/* They stay in the cache during a swap. */
static size_t spare_elements(const tt_device *device) {
    return device->is_gpu ? 2 * 1024 * 1024 : 32 * 1024;
}

tutti_status tt_buffered_open(tt_buffered *b, tt_sync_scope *scope, tt_states *states) {
    const tutti_model *model = scope->model;
    *b = (tt_buffered){*scope};
    TT_TRY(tt_device_alloc(model->device, model->layout.parameter_elements, "buffered gradients",
                           &b->held));
    TT_TRY(tt_device_alloc(model->device, spare_elements(model->device), "buffered gradients",
                           &b->spare));
    scope->gradients = b->held;
    /* State is saved only after a pause, when `held` is the finished sum. */
    for (size_t i = 0; i < scope->n_tensors; i++)
        TT_TRY(tt_state_add(&states->shared, "buffered",
                            tt_model_array(model, &scope->tensors[i], b->held)));
    return tt_state_add(&states->shared, scope->name,
                        TT_HOST_ARRAY("buffered_amount", &b->amount, TT_DOUBLE));
}

void tt_buffered_close(tt_buffered *b) {
    if (!b->scope.model) return;
    tt_device_release(b->scope.model->device, b->held);
    tt_device_release(b->scope.model->device, b->spare);
}

/* First rounds have travelled during forward. Second rounds start at twice backward's pace, so that
 * the last has half of backward to travel in. */
tutti_status tt_buffered_advance(tt_codec *codec, size_t tensor) {
    return tt_codec_relay(codec, 2 * (tensor + 1));
}

static void copy(tt_device *device, void *to, const void *from, size_t count) {
    device->backend->blend(device, &(tt_blend){count, to, 1, from});
}

static void swap_tensor(const tt_buffered *b, const tt_tensor *tensor) {
    tt_device *device = b->scope.model->device;
    for (size_t done = 0; done < tensor->count; done += spare_elements(device)) {
        size_t count = tt_min(spare_elements(device), tensor->count - done);
        void *held = tt_device_at(device, b->held, tensor->offset + done);
        void *fresh = tt_device_at(device, b->scope.gradients, tensor->offset + done);
        copy(device, b->spare, held, count);
        copy(device, held, fresh, count);
        copy(device, fresh, b->spare, count);
    }
}

tutti_status tt_buffered_swap(tt_buffered *b, tt_codec *codec, tt_amount fresh,
                              tt_amount *covered) {
    TT_TRY(tt_codec_finish(codec));
    *covered = b->amount;
    b->amount = fresh;
    for (size_t i = 0; i < b->scope.n_tensors; i++) {
        swap_tensor(b, &b->scope.tensors[i]);
        TT_TRY(tt_codec_take_held(codec));
    }
    return tt_codec_send_all(codec);
}

tutti_status tt_buffered_drain(tt_buffered *b, tt_codec *codec, tt_amount *covered) {
    TT_TRY(tt_codec_finish(codec));
    *covered = b->amount;
    b->amount = (tt_amount){0};
    for (size_t i = 0; i < b->scope.n_tensors; i++) {
        tt_view held = tt_codec_row(codec, i);
        copy(codec->device,
             tt_device_at(codec->device, b->scope.gradients, b->scope.tensors[i].offset), held.data,
             held.cols);
    }
    return TUTTI_OK;
}
