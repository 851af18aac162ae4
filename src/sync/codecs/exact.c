/* No compression: the exact sum, in buckets of adjoining tensors. */
#include "sync/codecs/codec.h"

/* Below this, a message's latency costs more than waiting for the next tensor does. */
enum { LEAST_BUCKET_ELEMENTS = 64 * 1024 };

typedef struct exact_codec {
    tt_codec base;
    size_t first_unsent; /* tensor */
} exact_codec;

static tutti_status send_bucket(tt_codec *codec, size_t tensor) {
    exact_codec *self = (exact_codec *)codec;
    const tt_sync_scope *scope = &codec->scope;
    size_t begin = scope->tensors[self->first_unsent].offset;
    bool run_goes_on = tensor + 1 < scope->n_tensors &&
                       tt_tensors_adjoin(&scope->tensors[tensor], &scope->tensors[tensor + 1]);
    size_t count = scope->tensors[tensor].offset + scope->tensors[tensor].count - begin;
    if (count < LEAST_BUCKET_ELEMENTS && run_goes_on) return TUTTI_OK;
    TT_TRY(tt_codec_start_sum(codec, tensor,
                              tt_device_span(codec->device, scope->gradients, begin, count)));
    for (size_t i = self->first_unsent; i < tensor; i++)
        codec->tickets[i] = codec->tickets[tensor];
    self->first_unsent = (tensor + 1) % scope->n_tensors;
    return TUTTI_OK;
}

const tt_codec_type tt_codec_exact = {
    .size = sizeof(exact_codec), .is_linear = true, .send = send_bucket};
