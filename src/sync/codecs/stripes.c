#include "sync/codecs/stripes.h"

/* The first teams own the odd columns, so team 0 has the widest stripe. */
tt_view tt_stripe_of(const tt_codec *codec, tt_view matrix, size_t team) {
    if (!matrix.data) return matrix;
    size_t width = matrix.cols / codec->teams, n_odd = matrix.cols % codec->teams;
    matrix.data = tt_device_at(codec->device, matrix.data, team * width + tt_min(team, n_odd));
    matrix.cols = width + (team < n_odd);
    return matrix;
}

static size_t size_of(const tt_striped_codec *self, tt_view matrix) {
    return tt_message_size(self->code, matrix.rows, matrix.cols);
}

static tutti_status open_tensor(tt_striped_codec *self, tt_stripes *s) {
    tt_codec *codec = &self->base;
    size_t own_size = size_of(self, tt_stripe_of(codec, s->gradient, codec->team));
    s->parts = TT_ARENA_NEW(&codec->arena, tt_bytes, codec->teams);
    s->incoming = TT_ARENA_NEW(&codec->arena, tt_bytes, codec->teams);
    if (!s->parts || !s->incoming) return TT_NO_MEMORY();
    TT_TRY(tt_codec_alloc_messages(codec, size_of(self, s->gradient), &s->whole));
    return tt_codec_alloc_messages(codec, (codec->teams - 1) * own_size, &s->inbox);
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

/* For the present code. This team's share of its own stripe stays where it was encoded. */
static void lay_out_messages(const tt_striped_codec *self, tt_stripes *s) {
    const tt_codec *codec = &self->base;
    char *whole = s->whole, *inbox = s->inbox;
    for (size_t team = 0; team < codec->teams; team++)
        s->parts[team] = cut(&whole, size_of(self, tt_stripe_of(codec, s->gradient, team)));
    tt_bytes own = s->parts[codec->team];
    for (size_t team = 0; team < codec->teams; team++)
        s->incoming[team] = team == codec->team ? own : cut(&inbox, own.size);
}

static void encode(const tt_striped_codec *self, tt_view values, tt_view residual,
                   tt_bytes message) {
    tt_device *device = self->base.device;
    if (values.cols > 0 && self->base.leads)
        device->backend->encode(device, &(tt_encode){self->code, values, residual, message.data});
}

static void decode(const tt_striped_codec *self, const tt_bytes *messages, size_t count,
                   tt_view out) {
    tt_device *device = self->base.device;
    if (out.cols > 0)
        device->backend->decode(device, &(tt_decode){self->code, out, messages, count});
}

tutti_status tt_stripes_send(tt_codec *codec, size_t tensor) {
    tt_striped_codec *self = (tt_striped_codec *)codec;
    tt_stripes *s = &self->tensors[tensor];
    lay_out_messages(self, s);
    for (size_t team = 0; team < codec->teams; team++)
        encode(self, tt_stripe_of(codec, s->gradient, team), tt_stripe_of(codec, s->residual, team),
               s->parts[team]);
    return tt_comm_start_all_to_all(codec->scope.comm, TT_FOR_GRADIENTS, s->parts, s->incoming,
                                    s->parts[0].size, &codec->tickets[tensor]);
}

tutti_status tt_stripes_relay(tt_codec *codec, size_t tensor) {
    tt_striped_codec *self = (tt_striped_codec *)codec;
    tt_stripes *s = &self->tensors[tensor];
    tt_view sum = tt_stripe_of(codec, s->gradient, codec->team);
    if (codec->leads) decode(self, s->incoming, codec->teams, sum);
    encode(self, sum, s->owner_residual, s->parts[codec->team]);
    return tt_comm_start_share_known(codec->scope.comm, TT_FOR_GRADIENTS, s->parts,
                                     s->parts[0].size, &codec->tickets[tensor]);
}

void tt_stripes_receive(tt_codec *codec, size_t tensor) {
    const tt_striped_codec *self = (tt_striped_codec *)codec;
    const tt_stripes *s = &self->tensors[tensor];
    for (size_t team = 0; team < codec->teams; team++)
        decode(self, &s->parts[team], 1, tt_stripe_of(codec, s->gradient, team));
}
