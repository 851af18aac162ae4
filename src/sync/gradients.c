/* Data-parallel SGD: at every step all workers get the sum of their gradients, through the codec of
 * that epoch. Each tensor sets off as soon as backward has finished it. */
#include <math.h>

#include "base/schedule.h"
#include "sync/buffered.h"
#include "sync/codecs/residuals.h"

enum { BF16_BITS = 16, FLOAT_BITS = 32 };

typedef enum codec_kind { EXACT, BF16, QUANTIZED, THRESHOLD, POWER_SGD, N_KINDS } codec_kind;

static const tt_codec_type *const codec_types[N_KINDS] = {
    [EXACT] = &tt_codec_exact,         [BF16] = &tt_codec_bf16,
    [QUANTIZED] = &tt_codec_quantized, [THRESHOLD] = &tt_codec_threshold,
    [POWER_SGD] = &tt_codec_power_sgd,
};

typedef struct gradient_sync {
    tt_sync base;
    tutti_gradient_options options;
    tt_arena arena;
    tt_codec *codecs[N_KINDS]; /* those that some epoch uses */
    tt_codec *codec;           /* this epoch's */
    tt_buffered buffered;
} gradient_sync;

static double bits_at(const tutti_gradient_options *options, uint64_t epoch) {
    return tt_schedule_at(options->bits, epoch, FLOAT_BITS);
}

static codec_kind kind_at(const tutti_gradient_options *options, uint64_t epoch) {
    if (options->compression == TUTTI_COMPRESSION_THRESHOLD) return THRESHOLD;
    if (options->compression == TUTTI_COMPRESSION_POWER_SGD) return POWER_SGD;
    if (bits_at(options, epoch) >= FLOAT_BITS) return EXACT;
    return bits_at(options, epoch) == BF16_BITS ? BF16 : QUANTIZED;
}

static size_t n_distinct_epochs(const tutti_gradient_options *options) {
    return tt_max(1, options->bits.count);
}

static bool is_exact(const tutti_sync_options *options) {
    for (size_t epoch = 0; epoch < n_distinct_epochs(&options->gradients); epoch++)
        if (kind_at(&options->gradients, epoch) != EXACT) return false;
    return true;
}

static tutti_status refuse_if(bool is_wrong, const char *reason) {
    return is_wrong ? TT_FAIL(TUTTI_ERR_USAGE, "%s", reason) : TUTTI_OK;
}

static tutti_status check_bits(const tutti_gradient_options *o, double full_width) {
    bool has_one_bit = false;
    for (size_t epoch = 0; epoch < o->bits.count; epoch++) {
        double bits = o->bits.values[epoch];
        int exponent = 0;
        if (bits < 1 || bits > full_width || frexp(bits, &exponent) != 0.5)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "gradients cannot have %g bits: codes must fill whole words, so take a "
                           "power of two from 1 to %g",
                           bits, full_width);
        TT_TRY(refuse_if(bits < FLOAT_BITS && o->compression != TUTTI_COMPRESSION_BITS,
                         "gradients can have fewer bits or another compression, but not both"));
        has_one_bit |= bits == 1;
    }
    return refuse_if(o->split_at_mean && !has_one_bit,
                     "only 1-bit gradients can be split at the mean");
}

static tutti_status check_compression(const tutti_gradient_options *o) {
    if ((unsigned)o->compression > TUTTI_COMPRESSION_POWER_SGD)
        return TT_FAIL(TUTTI_ERR_USAGE, "%d is no kind of compression", (int)o->compression);
    if (o->threshold != 0) TT_TRY(tt_check_range(o->threshold, "the threshold", 1e-30, 1e30));
    TT_TRY(tt_check_range(o->density, "the density", 0, 1));
    TT_TRY(refuse_if(o->threshold > 0 && o->density > 0,
                     "a threshold is either fixed or steered to a density; set only one of them"));
    TT_TRY(refuse_if((o->threshold > 0 || o->density > 0) &&
                         o->compression != TUTTI_COMPRESSION_THRESHOLD,
                     "a threshold or a density needs threshold compression"));
    return refuse_if((o->rank || o->uncompressed_steps) &&
                         o->compression != TUTTI_COMPRESSION_POWER_SGD,
                     "a rank or uncompressed first steps need PowerSGD compression");
}

static void configure(tt_sync *sync, uint64_t epoch, uint64_t minibatch_size) {
    (void)minibatch_size;
    gradient_sync *self = (gradient_sync *)sync;
    tt_codec *codec = self->codec = self->codecs[kind_at(&self->options, epoch)];
    if (codec->type->configure)
        codec->type->configure(codec, (unsigned)bits_at(&self->options, epoch));
}

static tutti_status open_gradients(tt_sync *sync, const tutti_sync_options *options,
                                   tt_states *states) {
    gradient_sync *self = (gradient_sync *)sync;
    tutti_gradient_options *o = &self->options;
    tt_sync_scope scope = sync->scope;
    *o = options->gradients;
    TT_TRY(tt_schedule_adopt(&o->bits, &self->arena, "the number of gradient bits", 1, INFINITY));
    TT_TRY(check_compression(o));
    TT_TRY(check_bits(o, 8 * (double)tt_type_size(scope.model->device->type)));
    if (o->buffered) TT_TRY(tt_buffered_open(&self->buffered, &scope, states));
    for (size_t epoch = 0; epoch < n_distinct_epochs(o); epoch++) {
        codec_kind kind = kind_at(o, epoch);
        if (!self->codecs[kind])
            TT_TRY(tt_codec_open(codec_types[kind], o, scope, states, &self->codecs[kind]));
    }
    configure(sync, 0, 0);
    return TUTTI_OK;
}

static tutti_status band_ready(tt_sync *sync, size_t n_values) {
    gradient_sync *self = (gradient_sync *)sync;
    return self->options.buffered ? TUTTI_OK : tt_codec_take_band(self->codec, n_values);
}

static tutti_status gradient_ready(tt_sync *sync, size_t tensor) {
    gradient_sync *self = (gradient_sync *)sync;
    return self->options.buffered ? tt_buffered_advance(self->codec, tensor)
                                  : tt_codec_take_next(self->codec);
}

static tutti_status finish_gradients(tt_sync *sync, tt_step_counts counts, tt_amount *covered) {
    gradient_sync *self = (gradient_sync *)sync;
    if (self->options.buffered)
        return tt_buffered_swap(&self->buffered, self->codec, counts.global, covered);
    *covered = counts.global;
    return tt_codec_send_all(self->codec);
}

static tutti_status await_gradient(tt_sync *sync, size_t tensor) {
    gradient_sync *self = (gradient_sync *)sync;
    (void)tensor;
    return self->options.buffered ? TUTTI_OK : tt_codec_receive_next(self->codec);
}

static tutti_status pause_gradients(tt_sync *sync) {
    return tt_codec_finish(((gradient_sync *)sync)->codec);
}

static tutti_status drain_gradients(tt_sync *sync, tt_amount *covered) {
    gradient_sync *self = (gradient_sync *)sync;
    *covered = (tt_amount){0};
    return self->options.buffered ? tt_buffered_drain(&self->buffered, self->codec, covered)
                                  : TUTTI_OK;
}

static void close_gradients(tt_sync *sync) {
    gradient_sync *self = (gradient_sync *)sync;
    for (size_t kind = 0; kind < N_KINDS; kind++)
        tt_codec_close(self->codecs[kind]);
    tt_buffered_close(&self->buffered);
    tt_arena_free(&self->arena);
}

const tt_sync_method tt_sync_gradients = {
    .size = sizeof(gradient_sync),
    .is_exact = is_exact,
    .open = open_gradients,
    .configure = configure,
    .band_ready = band_ready,
    .gradient_ready = gradient_ready,
    .finish_gradients = finish_gradients,
    .await_gradient = await_gradient,
    .pause = pause_gradients,
    .drain_gradients = drain_gradients,
    .inherit = tt_residuals_inherit,
    .close = close_gradients,
};
