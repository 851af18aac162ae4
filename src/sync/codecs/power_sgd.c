/* PowerSGD (Vogels et al. 2019): one round of power iteration in each step keeps a low-rank
 * estimate of each gradient matrix G, of R x C.
 *
 *     X = G + e;   U = sum of X V', made orthonormal (R x rank);   V = sum of U' X (rank x C)
 *     G = U V;     e = X - G / workers */
#include <stdlib.h>

#include "base/random.h"
#include "sync/codecs/codec.h"

typedef struct factors {
    tt_view u, v, residual; /* without data for a tensor that travels exactly */
} factors;

typedef struct power_codec {
    tt_codec base;
    factors *tensors;
    uint64_t steps, uncompressed_steps;
} power_codec;

/* The same on all workers. */
static tutti_status draw_normal(const tt_device *device, tt_view matrix, uint64_t key) {
    double *values = calloc(matrix.rows * matrix.cols, sizeof *values);
    if (!values) return TT_NO_MEMORY();
    for (size_t i = 0; i < matrix.rows * matrix.cols; i++)
        values[i] = tt_random_normal(key, i);
    device->backend->upload(device, matrix, values, TT_DOUBLE);
    free(values);
    return TUTTI_OK;
}

static tutti_status open_tensor(power_codec *self, size_t tensor, size_t rank, tt_states *states) {
    tt_codec *codec = &self->base;
    tt_view g = tt_codec_matrix(codec, tensor);
    if (!tt_power_sgd_compresses(g.rows, g.cols, rank)) return TUTTI_OK;
    factors *f = &self->tensors[tensor];
    *f = (factors){{NULL, g.rows, rank, rank}, {NULL, rank, g.cols}, g};
    const char *v_name = tt_arena_format(&codec->arena, "factor_of_rank_%zu", rank);
    if (!v_name) return TT_NO_MEMORY();
    TT_TRY(tt_codec_alloc(codec, g.rows * rank * tt_type_size(codec->device->type), &f->u.data));
    TT_TRY(tt_codec_add_state(codec, &states->own, "residual", tensor, &f->residual));
    TT_TRY(tt_codec_add_state(codec, &states->shared, v_name, tensor, &f->v));
    return draw_normal(codec->device, f->v, tensor);
}

static tutti_status open_power(tt_codec *codec, const tutti_gradient_options *options,
                               tt_states *states) {
    power_codec *self = (power_codec *)codec;
    self->uncompressed_steps = options->uncompressed_steps;
    self->tensors = TT_ARENA_NEW(&codec->arena, factors, codec->scope.n_tensors);
    if (!self->tensors) return TT_NO_MEMORY();
    for (size_t i = 0; i < codec->scope.n_tensors; i++)
        TT_TRY(open_tensor(self, i, options->rank ? options->rank : TT_DEFAULT_RANK, states));
    return tt_state_add(&states->shared, codec->scope.name,
                        TT_HOST_ARRAY("power_steps", &self->steps, TT_UINT64));
}

/* NULL if the tensor travels exactly in this step. */
static const factors *factors_of(const tt_codec *codec, size_t tensor) {
    const power_codec *self = (const power_codec *)codec;
    const factors *f = &self->tensors[tensor];
    return f->u.data && self->steps >= self->uncompressed_steps ? f : NULL;
}

static void run_stage(tt_codec *codec, size_t tensor, tt_low_rank_stage stage) {
    const factors *f = factors_of(codec, tensor);
    tt_low_rank task = {stage, tt_codec_matrix(codec, tensor), f->residual, f->u,
                        f->v,  1 / (double)codec->workers};
    codec->device->backend->low_rank(codec->device, &task);
}

static tutti_status send_u(tt_codec *codec, size_t tensor) {
    const factors *f = factors_of(codec, tensor);
    if (!f) return tt_codec_start_sum(codec, tensor, tt_codec_row(codec, tensor));
    run_stage(codec, tensor, TT_FIND_U);
    return tt_codec_start_sum(codec, tensor, f->u);
}

static tutti_status send_v(tt_codec *codec, size_t tensor) {
    const factors *f = factors_of(codec, tensor);
    if (!f) return TUTTI_OK;
    codec->device->backend->orthonormalize(codec->device, f->u);
    run_stage(codec, tensor, TT_FIND_V);
    return tt_codec_start_sum(codec, tensor, f->v);
}

static void receive(tt_codec *codec, size_t tensor) {
    if (factors_of(codec, tensor)) run_stage(codec, tensor, TT_EXPAND);
}

static void count_step(tt_codec *codec) {
    ((power_codec *)codec)->steps++;
}

const tt_codec_type tt_codec_power_sgd = {
    .size = sizeof(power_codec),
    .is_linear = true,
    .open = open_power,
    .send = send_u,
    .relay = send_v,
    .receive = receive,
    .end_step = count_step,
};
