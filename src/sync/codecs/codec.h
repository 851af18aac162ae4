/* A codec replaces each worker's gradients by an estimate of their sum, the same bits on all. Each
 * is one file that fills in the table below. */
#ifndef TUTTI_SYNC_CODECS_CODEC_H
#define TUTTI_SYNC_CODECS_CODEC_H

#include "sync/sync.h"

/* In backward, a tensor goes on so many tensors later, when what it waits for has most likely
 * arrived: its team's sum, and its first round. */
enum { TT_POOL_LAG = 2, TT_RELAY_LAG = 3 };

/* How many tensors are to be relayed once `n_sent` are sent. The lag shrinks towards backward's
 * end, after which there is no computing left for a second round to hide behind. */
static inline size_t tt_relays_due(size_t n_sent, size_t n_tensors) {
    size_t lag = tt_max(1, tt_min(TT_RELAY_LAG, n_tensors - n_sent));
    return n_sent - tt_min(lag, n_sent);
}

enum { TT_DEFAULT_RANK = 4 };
#define TT_DEFAULT_DENSITY 0.01

/* Only if that more than halves the matrix. */
static inline bool tt_power_sgd_compresses(size_t rows, size_t cols, size_t rank) {
    return 2 * rank * (rows + cols) < rows * cols;
}

/* Memory that is handed out in pieces, and released as a whole. */
typedef struct tt_pool {
    TT_ARRAY(void *) blocks;
    tt_bytes spare; /* what is left of the last */
} tt_pool;

/* A codec that is not linear works between the teams of comm/teams.h. Each first *pools* its
 * gradients in an exact sum, which its leader then encodes. All workers decode. */
typedef struct tt_codec {
    const struct tt_codec_type *type;
    tt_sync_scope scope;
    tt_device *device;
    size_t workers, team, teams;
    bool pools, leads;
    tt_arena arena;
    tt_pool on_device, on_host;
    tt_ticket *tickets; /* for each tensor, of the collective that it waits for */
    size_t n_taken, n_sent, n_relayed, n_received; /* tensors, in this step */
    size_t n_early;                                /* values of the next one, sent in bands */
} tt_codec;

/* A step takes each tensor through `send`, `relay` and `receive`, each in the tensors' order, and
 * once the tensor's ticket is complete. All hooks but `send` may be NULL. */
typedef struct tt_codec_type {
    size_t size;    /* of the codec's own struct, which starts with a tt_codec */
    bool is_linear; /* it needs only sums, which go host by host anyway */
    /* Takes checked options, and adds to `states` all that it carries from step to step. */
    tutti_status (*open)(tt_codec *codec, const tutti_gradient_options *options, tt_states *states);
    /* Takes an epoch's width. */
    void (*configure)(tt_codec *codec, unsigned bits);

    /* Sends the gradient's values from `n_early` up to `n_values`, ahead of the others. */
    tutti_status (*send_band)(tt_codec *codec, size_t tensor, size_t n_values);
    /* Encodes the gradient, and starts its first round. */
    tutti_status (*send)(tt_codec *codec, size_t tensor);
    /* Starts a second round. */
    tutti_status (*relay)(tt_codec *codec, size_t tensor);
    /* Decodes the result into the gradient. */
    void (*receive)(tt_codec *codec, size_t tensor);
    void (*end_step)(tt_codec *codec);
} tt_codec_type;

extern const tt_codec_type tt_codec_exact, tt_codec_bf16, tt_codec_quantized, tt_codec_threshold,
    tt_codec_power_sgd;

/* Close it even after a failure. */
TT_MUST_USE tutti_status tt_codec_open(const tt_codec_type *type,
                                       const tutti_gradient_options *options, tt_sync_scope scope,
                                       tt_states *states, tt_codec **codec);
/* Accepts NULL, and a codec in the middle of a step. */
void tt_codec_close(tt_codec *codec);

/* A step. Every worker must make these calls alike, because they start collectives. */

/* Takes the first `n_values` of the next tensor, if the codec has a use for them. */
TT_MUST_USE tutti_status tt_codec_take_band(tt_codec *codec, size_t n_values);
/* Takes the next tensor from backward, and moves earlier ones on. */
TT_MUST_USE tutti_status tt_codec_take_next(tt_codec *codec);
/* Only takes it, for a caller that has all of them at hand. */
TT_MUST_USE tutti_status tt_codec_take_held(tt_codec *codec);
/* Sends all that have been taken. */
TT_MUST_USE tutti_status tt_codec_send_all(tt_codec *codec);
/* Relays those of the first `n_tensors` that are sent and not yet relayed. */
TT_MUST_USE tutti_status tt_codec_relay(tt_codec *codec, size_t n_tensors);
/* Once all are sent: waits for the next tensor, and decodes it. The last completes the step. */
TT_MUST_USE tutti_status tt_codec_receive_next(tt_codec *codec);
/* Completes the step, if all tensors have been sent. */
TT_MUST_USE tutti_status tt_codec_finish(tt_codec *codec);

/* For the codecs themselves. */

/* Zeroed memory on the device, which is released with the codec. */
TT_MUST_USE tutti_status tt_codec_alloc(tt_codec *codec, size_t bytes, void **memory);
/* The same on the host. */
TT_MUST_USE tutti_status tt_codec_alloc_messages(tt_codec *codec, size_t bytes, void **memory);
/* A zeroed matrix that is also added to `state`, as "PREFIX/the tensor's name". */
TT_MUST_USE tutti_status tt_codec_add_state(tt_codec *codec, tt_state *state, const char *prefix,
                                            size_t tensor, tt_view *matrix);
/* The same for what only a leader keeps. On its mates, `matrix` has no data. */
TT_MUST_USE tutti_status tt_codec_add_residual(tt_codec *codec, tt_states *states,
                                               const char *prefix, size_t tensor, tt_view *matrix);
/* A tensor's gradient as outputs x inputs, and as one row. */
tt_view tt_codec_matrix(const tt_codec *codec, size_t tensor);
tt_view tt_codec_row(const tt_codec *codec, size_t tensor);
/* Starts an exact sum of contiguous values, as what `tensor` waits for. */
TT_MUST_USE tutti_status tt_codec_start_sum(tt_codec *codec, size_t tensor, tt_view values);

#endif
