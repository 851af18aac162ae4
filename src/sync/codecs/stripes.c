#include "sync/codecs/stripes.h"

/* The first workers own the odd columns, so worker 0 has the widest stripe. */
tt_view tt_stripe_of(const tt_codec *codec, tt_view matrix, size_t worker) {
    if (!matrix.data) return matrix;
    size_t width = matrix.cols / codec->workers, n_odd = matrix.cols % codec->workers;
    matrix.data = tt_device_at(codec->device, matrix.data, worker * width + tt_min(worker, n_odd));
    matrix.cols = width + (worker < n_odd);
    return matrix;
}

static size_t size_of(const tt_striped_codec *self, tt_view matrix) {
    return tt_message_size(self->code, matrix.rows, matrix.cols);
}

static tutti_status open_tensor(tt_striped_codec *self, tt_stripes *s) {
    tt_codec *codec = &self->base;
    size_t own_size = size_of(self, tt_stripe_of(codec, s->gradient, codec->rank));
    s->parts = TT_ARENA_NEW(&codec->arena, tt_bytes, codec->workers);
    s->incoming = TT_ARENA_NEW(&codec->arena, tt_bytes, codec->workers);
    s->outgoing = TT_ARENA_NEW(&codec->arena, tt_bytes, codec->workers);
    if (!s->parts || !s->incoming || !s->outgoing) return TT_NO_MEMORY();
    TT_TRY(tt_codec_alloc(codec, size_of(self, s->gradient), &s->whole));
    return tt_codec_alloc(codec, (codec->workers - 1) * own_size, &s->inbox);
}

tutti_status tt_stripes_open(tt_striped_codec *self, tt_code widest,
                             tt_view (*view)(const tt_codec *codec, size_t tensor)) {
    tt_codec *codec = &self->base;
    self->code = widest;
    self->tensors = TT_ARENA_NEW(&codec->arena, tt_stripes, codec->scope.n_tensors);
    if (!self->tensors) return TT_NO_MEMORY();
    for (size_t i = 0; i < codec->scope.n_tensors; i++) {
        self->tensors[i].gradient = view(codec, i);
        TT_TRY(open_tensor(self, &self->tensors[i]));
    }
    return TUTTI_OK;
}

static tt_bytes cut(char **rest, size_t size) {
    *rest += size;
    return (tt_bytes){*rest - size, size};
}

/* For the present code. This worker's share of its own stripe stays where it was encoded. */
static void lay_out_messages(const tt_striped_codec *self, tt_stripes *s) {
    const tt_codec *codec = &self->base;
    char *whole = s->whole, *inbox = s->inbox;
    for (size_t worker = 0; worker < codec->workers; worker++)
        s->parts[worker] = cut(&whole, size_of(self, tt_stripe_of(codec, s->gradient, worker)));
    tt_bytes own = s->parts[codec->rank];
    for (size_t worker = 0; worker < codec->workers; worker++) {
        s->incoming[worker] = worker == codec->rank ? own : cut(&inbox, own.size);
        s->outgoing[worker] = own;
    }
}

static void encode(const tt_striped_codec *self, tt_view values, tt_view residual,
                   tt_bytes message) {
    tt_device *device = self->base.device;
    if (values.cols > 0)
        device->backend->encode(device, &(tt_encode){self->code, values, residual, message.data});
}

static void decode(const tt_striped_codec *self, const tt_bytes *messages, size_t count,
                   tt_view out) {
    tt_device *device = self->base.device;
    if (out.cols > 0)
        device->backend->decode(device, &(tt_decode){self->code, out, messages, count});
}

static tutti_status start_round(tt_striped_codec *self, size_t tensor, const tt_bytes *to,
                                tt_bytes *from) {
    return tt_comm_start_all_to_all(self->base.scope.comm, TT_FOR_GRADIENTS, to, from,
                                    self->tensors[tensor].parts[0].size,
                                    &self->base.tickets[tensor]);
}

tutti_status tt_stripes_send(tt_codec *codec, size_t tensor) {
    tt_striped_codec *self = (tt_striped_codec *)codec;
    tt_stripes *s = &self->tensors[tensor];
    lay_out_messages(self, s);
    for (size_t worker = 0; worker < codec->workers; worker++)
        encode(self, tt_stripe_of(codec, s->gradient, worker),
               tt_stripe_of(codec, s->residual, worker), s->parts[worker]);
    return start_round(self, tensor, s->parts, s->incoming);
}

tutti_status tt_stripes_relay(tt_codec *codec, size_t tensor) {
    tt_striped_codec *self = (tt_striped_codec *)codec;
    tt_stripes *s = &self->tensors[tensor];
    tt_view sum = tt_stripe_of(codec, s->gradient, codec->rank);
    decode(self, s->incoming, codec->workers, sum);
    encode(self, sum, s->owner_residual, s->parts[codec->rank]);
    return start_round(self, tensor, s->outgoing, s->parts);
}

void tt_stripes_receive(tt_codec *codec, size_t tensor) {
    const tt_striped_codec *self = (tt_striped_codec *)codec;
    const tt_stripes *s = &self->tensors[tensor];
    for (size_t worker = 0; worker < codec->workers; worker++)
        decode(self, &s->parts[worker], 1, tt_stripe_of(codec, s->gradient, worker));
}
