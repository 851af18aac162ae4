#include "sync/codecs/codec.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

tutti_status tt_codec_open(const tt_codec_type *type, const tutti_gradient_options *options,
                           tt_sync_scope scope, tt_states *states, tt_codec **codec) {
    const tutti_job_info *job = tt_comm_info(scope.comm);
    const tt_teams *teams = tt_comm_teams(scope.comm);
    tt_codec *made = *codec = calloc(1, type->size);
    if (!made) return TT_NO_MEMORY();
    *made = (tt_codec){
        type,        scope, scope.model->device, (size_t)job->workers, teams->team_of[job->rank],
        teams->count};
    made->pools = !type->is_linear && teams->largest > 1;
    made->leads = teams->seat_of[job->rank] == 0;
    made->tickets = TT_ARENA_NEW(&made->arena, tt_ticket, scope.n_tensors);
    if (!made->tickets) return TT_NO_MEMORY();
    return type->open ? type->open(made, options, states) : TUTTI_OK;
}

/* The communication thread must be done with the buffers. An earlier failure keeps its message. */
static void abandon_step(tt_codec *codec) {
    tt_failure earlier;
    tt_failure_capture(&earlier, TUTTI_ERR_WORKERS);
    for (size_t i = 0; i < codec->n_taken + (codec->n_early > 0); i++)
        if (tt_bridge_wait(codec->scope.bridge, codec->tickets[i]) != TUTTI_OK) break;
    tt_failure_raise(&earlier);
}

void tt_codec_close(tt_codec *codec) {
    if (!codec) return;
    if (codec->n_taken > 0 || codec->n_early > 0) abandon_step(codec);
    for (size_t i = 0; i < codec->on_device.blocks.count; i++)
        tt_device_release(codec->device, codec->on_device.blocks.items[i]);
    for (size_t i = 0; i < codec->on_host.blocks.count; i++)
        free(codec->on_host.blocks.items[i]);
    free(codec->on_device.blocks.items);
    free(codec->on_host.blocks.items);
    tt_arena_free(&codec->arena);
    free(codec);
}

static tutti_status start_sum(tt_codec *codec, tt_route route, size_t tensor, tt_view values) {
    return tt_bridge_start_sum(codec->scope.bridge, TT_FOR_GRADIENTS, route, values.data,
                               values.rows * values.cols, &codec->tickets[tensor]);
}

static tutti_status await(tt_codec *codec, size_t tensor) {
    return tt_bridge_wait(codec->scope.bridge, codec->tickets[tensor]);
}

static tutti_status send_up_to(tt_codec *codec, size_t n_tensors) {
    while (codec->n_sent < n_tensors) {
        if (codec->pools) TT_TRY(await(codec, codec->n_sent));
        tutti_status status = codec->type->send(codec, codec->n_sent++);
        codec->n_early = 0;
        TT_TRY(status);
    }
    return TUTTI_OK;
}

tutti_status tt_codec_take_band(tt_codec *codec, size_t n_values) {
    if (!codec->type->send_band) return TUTTI_OK;
    TT_TRY(codec->type->send_band(codec, codec->n_taken, n_values));
    codec->n_early = n_values;
    return TUTTI_OK;
}

tutti_status tt_codec_take_held(tt_codec *codec) {
    size_t tensor = codec->n_taken++;
    if (!codec->pools) return tt_codec_send_all(codec);
    return start_sum(codec, TT_WITHIN_TEAM, tensor, tt_codec_row(codec, tensor));
}

tutti_status tt_codec_take_next(tt_codec *codec) {
    TT_TRY(tt_codec_take_held(codec));
    if (codec->n_taken > TT_POOL_LAG) TT_TRY(send_up_to(codec, codec->n_taken - TT_POOL_LAG));
    return tt_codec_relay(codec, tt_relays_due(codec->n_sent, codec->scope.n_tensors));
}

tutti_status tt_codec_send_all(tt_codec *codec) {
    return send_up_to(codec, codec->n_taken);
}

tutti_status tt_codec_relay(tt_codec *codec, size_t n_tensors) {
    while (codec->type->relay && codec->n_relayed < tt_min(n_tensors, codec->n_sent)) {
        TT_TRY(await(codec, codec->n_relayed));
        TT_TRY(codec->type->relay(codec, codec->n_relayed++));
    }
    return TUTTI_OK;
}

/* By now only second rounds are left to start. All workers start them in the same order whenever
 * they do, so each sets off as soon as it can, and no worker waits before it has to. */
tutti_status tt_codec_receive_next(tt_codec *codec) {
    size_t tensor = codec->n_received++, n_ready = tt_max(codec->n_relayed, tensor + 1);
    while (n_ready < codec->n_sent &&
           tt_bridge_is_done(codec->scope.bridge, codec->tickets[n_ready]))
        n_ready++;
    TT_TRY(tt_codec_relay(codec, n_ready));
    TT_TRY(await(codec, tensor));
    if (codec->type->receive) codec->type->receive(codec, tensor);
    if (codec->n_received < codec->scope.n_tensors) return TUTTI_OK;
    if (codec->type->end_step) codec->type->end_step(codec);
    codec->n_taken = codec->n_sent = codec->n_relayed = codec->n_received = 0;
    return TUTTI_OK;
}

tutti_status tt_codec_finish(tt_codec *codec) {
    while (codec->n_sent == codec->scope.n_tensors)
        TT_TRY(tt_codec_receive_next(codec));
    return TUTTI_OK;
}

static tutti_status make_block(const tt_device *device, tt_bytes *block) {
    if (device)
        return tt_device_alloc(device, block->size / tt_type_size(device->type),
                               "gradient compression", &block->data);
    block->data = tt_pages_alloc(block->size);
    if (!block->data) return TT_NO_MEMORY();
    memset(block->data, 0, block->size);
    return TUTTI_OK;
}

/* The tensors share blocks, so that small ones lie on large pages too. NULL is for the host. */
static tutti_status take_from(tt_pool *pool, const tt_device *device, size_t bytes, void **memory) {
    bytes = tt_round_up(tt_max(bytes, 1), TT_CACHE_LINE);
    if (bytes > pool->spare.size) {
        tt_bytes block = {NULL, tt_round_up(bytes, TT_HUGE_PAGE)};
        TT_TRY(TT_RESERVE(&pool->blocks, pool->blocks.count + 1));
        TT_TRY(make_block(device, &block));
        pool->blocks.items[pool->blocks.count++] = block.data;
        pool->spare = block;
    }
    *memory = pool->spare.data;
    pool->spare = (tt_bytes){(char *)*memory + bytes, pool->spare.size - bytes};
    return TUTTI_OK;
}

tutti_status tt_codec_alloc(tt_codec *codec, size_t bytes, void **memory) {
    return take_from(&codec->on_device, codec->device, bytes, memory);
}

tutti_status tt_codec_alloc_messages(tt_codec *codec, size_t bytes, void **memory) {
    return take_from(&codec->on_host, NULL, bytes, memory);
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

/* Its name tells the placement, so that no other one takes it up. A mate keeps a single zero, since
 * either all workers have state of their own or none has. */
tutti_status tt_codec_add_residual(tt_codec *codec, tt_states *states, const char *prefix,
                                   size_t tensor, tt_view *matrix) {
    if (codec->pools)
        prefix = tt_arena_format(&codec->arena, "%s%s_of_host_%zu_of_%zu",
                                 codec->leads ? "" : "no_", prefix, codec->team, codec->teams);
    if (!prefix) return TT_NO_MEMORY();
    matrix->data = NULL;
    return tt_codec_add_state(codec, &states->own, prefix, tensor,
                              codec->leads ? matrix : &(tt_view){NULL, 1, 1});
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
    return start_sum(codec, tt_sync_route(&codec->scope), tensor, values);
}
