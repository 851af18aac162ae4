/* Half the bytes: values travel as bf16, and their owner adds them as floats. A sum is thus rounded
 * twice however many workers there are, which is too little to need a residual. */
#include "sync/codecs/stripes.h"

static tutti_status open_bf16(tt_codec *codec, const tutti_gradient_options *options,
                              tt_states *states) {
    (void)options, (void)states;
    return tt_stripes_open((tt_striped_codec *)codec, (tt_code){TT_FORMAT_BF16}, tt_codec_row);
}

const tt_codec_type tt_codec_bf16 = {
    .size = sizeof(tt_striped_codec),
    .open = open_bf16,
    .send = tt_stripes_send,
    .relay = tt_stripes_relay,
    .receive = tt_stripes_receive,
};
