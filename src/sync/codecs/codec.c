#include "sync/codecs/codec.h"

#include <stdlib.h>

tutti_status tt_codec_open(const tt_codec_type *type, const tutti_gradient_options *options,
                           tt_sync_scope scope, tt_states *states, tt_codec **codec) {
    const tutti_job_info *job = tt_comm_info(scope.comm);
    tt_codec *made = *codec = calloc(1, type->size);
    if (!made) return TT_NO_MEMORY();
    *made = (tt_codec){type, scope, scope.model->device, (size_t)job->rank, (size_t)job->workers};
    made->tickets = TT_ARENA_NEW(&made->arena, tt_ticket, scope.n_tensors);
    if (!made->tickets) return TT_NO_MEMORY();
    return type->open ? type->open(made, options, states) : TUTTI_OK;
}

/* The communication thread must be done with the buffers. An earlier failure keeps its message. */
static void abandon_step(tt_codec *codec) {
    tt_failure earlier;
    tt_failure_capture(&earlier, TUTTI_ERR_WORKERS);
    for (size_t i = 0; i < codec->n_sent; i++)
        if (tt_comm_wait(codec->scope.comm, codec->tickets[i]) != TUTTI_OK) break;
    tt_failure_raise(&earlier);
}

void tt_codec_close(tt_codec *codec) {
    if (!codec) return;
    if (codec->n_sent > 0) abandon_step(codec);
    for (size_t i = 0; i < codec->memory.count; i++)
        tt_device_release(codec->device, codec->memory.items[i]);
    free(codec->memory.items);
    tt_arena_free(&codec->arena);
    free(codec);
}

tutti_status tt_codec_send_next(tt_codec *codec) {
    return codec->type->send(codec, codec->n_sent++);
}

tutti_status tt_codec_relay(tt_codec *codec, size_t n_tensors) {
    while (codec->type->relay && codec->n_relayed < tt_min(n_tensors, codec->n_sent)) {
        TT_TRY(tt_comm_wait(codec->scope.comm, codec->tickets[codec->n_relayed]));
        TT_TRY(codec->type->relay(codec, codec->n_relayed++));
    }
    return TUTTI_OK;
}

tutti_status tt_codec_finish(tt_codec *codec) {
    if (codec->n_sent < codec->scope.n_tensors) return TUTTI_OK;
    TT_TRY(tt_codec_relay(codec, codec->n_sent));
    for (size_t i = 0; i < codec->n_sent; i++) {
        TT_TRY(tt_comm_wait(codec->scope.comm, codec->tickets[i]));
        if (codec->type->receive) codec->type->receive(codec, i);
    }
    if (codec->type->end_step) codec->type->end_step(codec);
    codec->n_sent = codec->n_relayed = 0;
    return TUTTI_OK;
}

tutti_status tt_codec_alloc(tt_codec *codec, size_t bytes, void **memory) {
    size_t count = tt_divide_up(bytes, tt_type_size(codec->device->type));
    TT_TRY(TT_RESERVE(&codec->memory, codec->memory.count + 1));
    TT_TRY(tt_device_alloc(codec->device, count, "gradient compression", memory));
    codec->memory.items[codec->memory.count++] = *memory;
    return TUTTI_OK;
}

tutti_status tt_codec_add_state(tt_codec *codec, tt_state *state, const char *prefix, size_t tensor,
                                tt_view *matrix) {
    tt_array array = {codec->scope.tensors[tensor].name,
                      NULL,
                      matrix->rows,
                      matrix->cols,
                      codec->device->type,
                      codec->device};
    TT_TRY(tt_codec_alloc(codec, tt_array_bytes(&array), &array.data));
    matrix->data = array.data;
    matrix->stride = matrix->cols;
    return tt_array_bytes(&array) ? tt_state_add(state, prefix, array) : TUTTI_OK;
}

tt_view tt_codec_row(const tt_codec *codec, size_t tensor) {
    const tt_tensor *place = &codec->scope.tensors[tensor];
    return tt_device_span(codec->device, codec->scope.gradients, place->offset, place->count);
}

tt_view tt_codec_matrix(const tt_codec *codec, size_t tensor) {
    tt_shape shape = codec->scope.tensors[tensor].shape;
    return (tt_view){tt_codec_row(codec, tensor).data, shape.rows, shape.dim, shape.dim};
}

tutti_status tt_codec_start_sum(tt_codec *codec, size_t tensor, tt_view values) {
    tt_comm_type type = codec->device->type == TT_DOUBLE ? TT_COMM_DOUBLE : TT_COMM_FLOAT;
    return tt_comm_start_sum(codec->scope.comm, TT_FOR_GRADIENTS, values.data,
                             values.rows * values.cols, type, &codec->tickets[tensor]);
}
