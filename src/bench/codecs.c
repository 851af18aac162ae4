/* Times the real codecs on a real gradient, in a job of one worker. */
#include <math.h>

#include "base/clock.h"
#include "bench/cost.h"
#include "sync/codecs/codec.h"

enum { TRIES = 4 };

static const struct {
    const tt_codec_type *type;
    double bits;
} codecs[TT_BENCH_METHODS] = {
    [TT_BENCH_BF16] = {&tt_codec_bf16, 16},           [TT_BENCH_8_BITS] = {&tt_codec_quantized, 8},
    [TT_BENCH_POWER_SGD] = {&tt_codec_power_sgd, 32}, [TT_BENCH_1_BIT] = {&tt_codec_quantized, 1},
    [TT_BENCH_THRESHOLD] = {&tt_codec_threshold, 32},
};

tutti_status tt_cost_weigh_gradients(tt_sync_scope scope, tt_arena *arena, tt_cost_inputs *inputs) {
    tt_device *device = scope.model->device;
    double *energies = TT_ARENA_NEW(arena, double, scope.n_tensors), total = 0;
    if (!energies) return TT_NO_MEMORY();
    for (size_t i = 0; i < scope.n_tensors; i++) {
        const void *gradient = tt_device_at(device, scope.gradients, scope.tensors[i].offset);
        energies[i] = device->backend->sum_of_squares(device, gradient, scope.tensors[i].count);
        total += energies[i];
    }
    for (size_t i = 0; i < scope.n_tensors; i++)
        energies[i] = isnormal(total) ? energies[i] / total : 1 / (double)scope.n_tensors;
    inputs->energies = energies;
    return TUTTI_OK;
}

/* A codec overwrites its gradients, so it works on a copy. Returns the seconds that this takes. */
static double copy_gradients(tt_sync_scope scope, const void *original) {
    tt_device *device = scope.model->device;
    double start = tt_now();
    device->backend->blend(
        device, &(tt_blend){scope.model->layout.parameter_elements, scope.gradients, 1, original});
    return tt_now() - start;
}

static void keep_best(double *best, double *since) {
    double now = tt_now();
    *best = fmin(*best, now - *since);
    *since = now;
}

static tutti_status time_step(tt_codec *codec, tt_codec_times *best) {
    double since = tt_now();
    for (size_t i = 0; i < codec->scope.n_tensors; i++)
        TT_TRY(tt_codec_take_held(codec));
    keep_best(&best->send, &since);
    TT_TRY(tt_codec_relay(codec, codec->scope.n_tensors));
    keep_best(&best->relay, &since);
    TT_TRY(tt_codec_finish(codec));
    keep_best(&best->receive, &since);
    return TUTTI_OK;
}

static tutti_status time_codec(tt_sync_scope scope, const void *original, tt_bench_method method,
                               tt_cost_inputs *inputs) {
    tutti_gradient_options options = {.bits = {&codecs[method].bits, 1}};
    tt_states states = {0};
    tt_codec *codec = NULL;
    inputs->codecs[method] = (tt_codec_times){INFINITY, INFINITY, INFINITY};
    tutti_status status = tt_codec_open(codecs[method].type, &options, scope, &states, &codec);
    for (size_t i = 0; i < TRIES && status == TUTTI_OK; i++) {
        inputs->pass_s = fmin(inputs->pass_s, copy_gradients(scope, original));
        status = time_step(codec, &inputs->codecs[method]);
    }
    tt_codec_close(codec);
    tt_state_free(&states.shared);
    tt_state_free(&states.own);
    return status;
}

tutti_status tt_cost_time_codecs(tt_sync_scope scope, tt_cost_inputs *inputs) {
    const tt_device *device = scope.model->device;
    const void *original = scope.gradients;
    TT_TRY(tt_device_alloc(device, scope.model->layout.parameter_elements, "timing the codecs",
                           &scope.gradients));
    inputs->pass_s = INFINITY;
    tutti_status status = tt_comm_open_alone(&scope.comm);
    scope.bridge = &(tt_bridge){scope.comm, scope.model->device};
    for (tt_bench_method method = 0; method < TT_BENCH_METHODS && status == TUTTI_OK; method++)
        if (codecs[method].type) status = time_codec(scope, original, method, inputs);
    tt_device_release(device, scope.gradients);
    return tt_comm_close(scope.comm, status);
}
