/* The exchange in two rounds that quantisation and bf16 share. Each team owns a stripe of every
 * tensor's columns. It gets that stripe from all, adds them up in order, encodes the sum, and
 * hands it to all. So what a team sends hardly grows with the number of teams. */
#ifndef TUTTI_SYNC_CODECS_STRIPES_H
#define TUTTI_SYNC_CODECS_STRIPES_H

#include "sync/codecs/codec.h"

typedef struct tt_stripes {
    tt_view gradient;
    tt_view residual, owner_residual; /* of the two encodings; may have no data */
    void *whole, *inbox;              /* the memory of `parts` and `incoming` */
    /* A message for each team: its stripe, and its share of this team's stripe. */
    tt_bytes *parts, *incoming;
} tt_stripes;

typedef struct tt_striped_codec {
    tt_codec base;
    tt_code code;
    tt_stripes *tensors;
} tt_striped_codec;

/* `view` shows a tensor's gradient with the columns that are to be shared out. Later codes may make
 * shorter messages than `widest` does. */
TT_MUST_USE tutti_status tt_stripes_open(tt_striped_codec *self, tt_code widest,
                                         tt_view (*view)(const tt_codec *codec, size_t tensor));
/* The columns of a matrix that a team owns. */
tt_view tt_stripe_of(const tt_codec *codec, tt_view matrix, size_t team);

/* The hooks of tt_codec_type. */
TT_MUST_USE tutti_status tt_stripes_send(tt_codec *codec, size_t tensor);
TT_MUST_USE tutti_status tt_stripes_relay(tt_codec *codec, size_t tensor);
void tt_stripes_receive(tt_codec *codec, size_t tensor);

#endif
