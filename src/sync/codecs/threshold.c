/* Threshold compression (Strom 2015). Gradients gather in a residual, and where that passes the
 * threshold, one quantum of that size leaves it for all workers.
 *
 * Unless it is fixed, the threshold steers the share of values that are sent towards a target. All
 * workers see all messages, so they steer alike without a word. */
#include <math.h>

#include "sync/codecs/codec.h"

static const double LEAST_THRESHOLD = 1e-30;
/* Of the density over its target. A burst raises the threshold no faster than this one does. */
static const double LARGEST_EXCESS = 8;

typedef struct sparse_tensor {
    tt_view residual;
    tt_bytes *messages; /* of each team */
} sparse_tensor;

typedef struct threshold_codec {
    tt_codec base;
    sparse_tensor *tensors;
    void *scratch;
    double density;            /* the target; 0 for a fixed threshold */
    double threshold;          /* 0 until the first gradients have shown their scale */
    double n_values, n_quanta; /* of all teams, in a step */
} threshold_codec;

static tt_code code_of(const threshold_codec *self) {
    return (tt_code){TT_FORMAT_QUANTA, .threshold = self->threshold};
}

static size_t room_for(const threshold_codec *self, size_t tensor) {
    return tt_message_size(code_of(self), 1, self->base.scope.tensors[tensor].count);
}

static tutti_status open_tensor(threshold_codec *self, size_t tensor, tt_states *states) {
    tt_codec *codec = &self->base;
    sparse_tensor *t = &self->tensors[tensor];
    void *memory = NULL;
    t->messages = TT_ARENA_NEW(&codec->arena, tt_bytes, codec->teams);
    if (!t->messages) return TT_NO_MEMORY();
    TT_TRY(tt_codec_alloc_messages(codec, codec->teams * room_for(self, tensor), &memory));
    for (size_t team = 0; team < codec->teams; team++)
        t->messages[team].data = (char *)memory + team * room_for(self, tensor);
    t->residual = tt_codec_row(codec, tensor);
    self->n_values += (double)(codec->teams * t->residual.cols);
    return tt_codec_add_residual(codec, states, "unsent", tensor, &t->residual);
}

static tutti_status open_threshold(tt_codec *codec, const tutti_gradient_options *options,
                                   tt_states *states) {
    threshold_codec *self = (threshold_codec *)codec;
    self->threshold = options->threshold;
    self->tensors = TT_ARENA_NEW(&codec->arena, sparse_tensor, codec->scope.n_tensors);
    if (!self->tensors) return TT_NO_MEMORY();
    size_t largest = 0;
    for (size_t i = 0; i < codec->scope.n_tensors; i++) {
        TT_TRY(open_tensor(self, i, states));
        largest = tt_max(largest, room_for(self, i));
    }
    TT_TRY(tt_codec_alloc_messages(codec, largest, &self->scratch));
    if (options->threshold > 0) return TUTTI_OK;
    self->density = options->density > 0 ? options->density : TT_DEFAULT_DENSITY;
    return tt_state_add(&states->shared, codec->scope.name,
                        TT_HOST_ARRAY("threshold", &self->threshold, TT_DOUBLE));
}

static tutti_status share(threshold_codec *self, size_t tensor) {
    tt_codec *codec = &self->base;
    sparse_tensor *t = &self->tensors[tensor];
    tt_bytes *mine = &t->messages[codec->team];
    tt_encode encode = {code_of(self), tt_codec_row(codec, tensor), t->residual, mine->data,
                        self->scratch};
    if (codec->leads) mine->size = codec->device->backend->encode(codec->device, &encode);
    return tt_comm_start_share(codec->scope.comm, TT_FOR_GRADIENTS, t->messages,
                               room_for(self, tensor), &codec->tickets[tensor]);
}

/* By Chebyshev's inequality, at most four times the target density then passes the threshold. */
static tutti_status calibrate(threshold_codec *self) {
    tt_codec *codec = &self->base;
    double squares = 0;
    for (size_t i = 0; i < codec->scope.n_tensors && codec->leads; i++) {
        tt_view gradient = tt_codec_row(codec, i);
        squares +=
            codec->device->backend->sum_of_squares(codec->device, gradient.data, gradient.cols);
    }
    TT_TRY(tt_comm_sum(codec->scope.comm, TT_FOR_GRADIENTS, &squares, 1));
    self->threshold = sqrt(squares / self->n_values / self->density) / 2;
    return TUTTI_OK;
}

/* A step without a threshold has to wait for all of its gradients. */
static tutti_status send_quanta(tt_codec *codec, size_t tensor) {
    threshold_codec *self = (threshold_codec *)codec;
    if (self->threshold != 0) return share(self, tensor);
    if (tensor + 1 < codec->scope.n_tensors) return TUTTI_OK;
    TT_TRY(calibrate(self));
    for (size_t i = 0; i <= tensor; i++)
        TT_TRY(share(self, i));
    return TUTTI_OK;
}

static void receive(tt_codec *codec, size_t tensor) {
    threshold_codec *self = (threshold_codec *)codec;
    tt_decode decode = {code_of(self), tt_codec_row(codec, tensor), self->tensors[tensor].messages,
                        codec->teams};
    codec->device->backend->decode(codec->device, &decode);
    for (size_t team = 0; team < codec->teams; team++)
        self->n_quanta += (double)tt_quanta_count(decode.messages[team], decode.out.cols);
}

/* A residual that wanders at random moves by about sqrt(density) thresholds in a step. Lowering the
 * threshold faster than that would set off bursts. */
static void steer(tt_codec *codec) {
    threshold_codec *self = (threshold_codec *)codec;
    if (self->density > 0 && self->threshold > 0) {
        double excess = fmin(self->n_quanta / self->n_values / self->density - 1, LARGEST_EXCESS);
        double change = self->threshold * excess * sqrt(self->density) / 4;
        self->threshold = fmax(self->threshold + change, LEAST_THRESHOLD);
    }
    self->n_quanta = 0;
}

const tt_codec_type tt_codec_threshold = {
    .size = sizeof(threshold_codec),
    .open = open_threshold,
    .send = send_quanta,
    .receive = receive,
    .end_step = steer,
};
