/* 1-bit and n-bit SGD (Seide et al. 2014). What either of the two quantisations loses is kept in a
 * residual, and added to the next step's values. */
#include "sync/codecs/stripes.h"

enum { MOST_BITS = 8 };

/* A column holds the weights that leave one input. A bias is one column. */
static tt_view columns_of(const tt_codec *codec, size_t tensor) {
    tt_view matrix = tt_codec_matrix(codec, tensor);
    return matrix.rows == 1 ? (tt_view){matrix.data, matrix.cols, 1, 1} : matrix;
}

static unsigned widest(tutti_schedule bits) {
    double most = 1;
    for (size_t i = 0; i < bits.count; i++)
        if (bits.values[i] > most && bits.values[i] <= MOST_BITS) most = bits.values[i];
    return (unsigned)most;
}

static tutti_status open_quantized(tt_codec *codec, const tutti_gradient_options *options,
                                   tt_states *states) {
    tt_striped_codec *self = (tt_striped_codec *)codec;
    tt_code code = {TT_FORMAT_COLUMNS, widest(options->bits), options->split_at_mean};
    TT_TRY(tt_stripes_open(self, code, columns_of));
    for (size_t i = 0; i < codec->scope.n_tensors; i++) {
        tt_stripes *s = &self->tensors[i];
        s->residual = s->gradient;
        s->owner_residual = tt_stripe_of(codec, s->gradient, codec->team);
        TT_TRY(tt_codec_add_residual(codec, states, "residual", i, &s->residual));
        TT_TRY(tt_codec_add_residual(codec, states, "owner_residual", i, &s->owner_residual));
    }
    return TUTTI_OK;
}

static void configure(tt_codec *codec, unsigned bits) {
    ((tt_striped_codec *)codec)->code.bits = bits;
}

const tt_codec_type tt_codec_quantized = {
    .size = sizeof(tt_striped_codec),
    .open = open_quantized,
    .configure = configure,
    .send = tt_stripes_send,
    .relay = tt_stripes_relay,
    .receive = tt_stripes_receive,
};
