/* No compression: the exact sum, in buckets of adjoining tensors, or in bands of a large one. */
#include "sync/codecs/codec.h"

/* Below this, a message's latency costs more than waiting for the next tensor does. */
enum { LEAST_BUCKET_ELEMENTS = 64 * 1024 };

typedef struct exact_codec {
    tt_codec base;
    size_t first_unsent; /* tensor */
} exact_codec;

/* All that is unsent, up to the first `n_values` of this tensor. */
static tt_view bucket_of(const tt_codec *codec, size_t tensor, size_t n_values) {
    const tt_sync_scope *scope = &codec->scope;
    size_t begin =
        scope->tensors[((const exact_codec *)codec)->first_unsent].offset + codec->n_early;
    size_t end = scope->tensors[tensor].offset + n_values;
    return tt_device_span(codec->device, scope->gradients, begin, end - begin);
}

static tutti_status send_band(tt_codec *codec, size_t tensor, size_t n_values) {
    exact_codec *self = (exact_codec *)codec;
    TT_TRY(tt_codec_start_sum(codec, tensor, bucket_of(codec, tensor, n_values)));
    for (; self->first_unsent < tensor; self->first_unsent++)
        codec->tickets[self->first_unsent] = codec->tickets[tensor];
    return TUTTI_OK;
}

static tutti_status send_bucket(tt_codec *codec, size_t tensor) {
    const tt_sync_scope *scope = &codec->scope;
    size_t count = scope->tensors[tensor].count;
    bool may_wait = codec->n_early == 0 && tensor + 1 < scope->n_tensors &&
                    tt_tensors_adjoin(&scope->tensors[tensor], &scope->tensors[tensor + 1]);
    if (may_wait && bucket_of(codec, tensor, count).cols < LEAST_BUCKET_ELEMENTS) return TUTTI_OK;
    TT_TRY(send_band(codec, tensor, count));
    ((exact_codec *)codec)->first_unsent = (tensor + 1) % scope->n_tensors;
    return TUTTI_OK;
}

const tt_codec_type tt_codec_exact = {
    .size = sizeof(exact_codec), .is_linear = true, .send_band = send_band, .send = send_bucket};
