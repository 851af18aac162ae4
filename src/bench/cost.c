/* A worker has a core and a link, and each does one thing at a time. A step is played through on
 * the two, tensor by tensor, as sync/codecs/codec.c would run it. */
#include "bench/cost.h"

#include <math.h>
#include <stdlib.h>

#include "comm/lanes.h"
#include "sync/blocks.h"
#include "sync/codecs/codec.h"

static const double PAGE_BYTES = 4096;
static const double PACKET_S = 2e-6; /* of the core, to start and finish one */
/* Over a model's worth of memory: to swap gradients with the buffered ones, and to end a block. */
static const double SWAP_PASSES = 2, BLOCK_PASSES = 6;
/* A method that changes training more must be faster by more than this to be chosen. */
static const double WORTHWHILE = 1.05;

const tt_bench_method_info tt_bench_methods[TT_BENCH_METHODS] = {
    [TT_BENCH_EXACT] = {"32-bit", "parallelizationMethod = DataParallelSGD"},
    [TT_BENCH_BF16] = {"bf16", "gradientBits = 16"},
    [TT_BENCH_8_BITS] = {"8-bit", "gradientBits = 8"},
    [TT_BENCH_LATE] = {"32-bit late", "useBufferedAsyncGradientAggregation = true"},
    [TT_BENCH_POWER_SGD] = {"PowerSGD", "compression = powerSGD"},
    [TT_BENCH_1_BIT] = {"1-bit", "gradientBits = 1"},
    [TT_BENCH_THRESHOLD] = {"threshold", "compression = threshold"},
    [TT_BENCH_BLOCK_MOMENTUM] = {"block momentum", "parallelizationMethod = BlockMomentumSGD"},
};

/* For one tensor. */
typedef struct traffic {
    double bytes[2]; /* that a worker sends in each round; 0 if there is no second */
    double memory;   /* of the method */
} traffic;

typedef struct play {
    const tt_cost_inputs *in;
    tt_bench_method method;
    double workers, n_values;
    double core, link; /* when each is next free */
    double *arrivals;  /* of each tensor's latest round */
    double bytes, largest_packet;
} play;

static double sum_bytes(const play *p, double n_values) {
    double direct = n_values * (double)p->in->value_size * (p->workers - 1);
    return direct <= TT_DIRECT_LIMIT ? direct : 2 * direct / p->workers;
}

static traffic striped(const play *p, tt_code code, size_t rows, size_t cols, double residual) {
    double message = (double)tt_message_size(code, rows, cols);
    double others = message * (p->workers - 1) / p->workers;
    return (traffic){{others, others}, residual * (1 + 1 / p->workers) + message + others};
}

/* A residual that wanders at random passes the threshold as often as its steps' squares say. So
 * the quanta crowd into the tensors with large gradients, whose messages may then be maps. */
static traffic thresholded(const play *p, size_t tensor) {
    size_t count = p->in->tensors[tensor].count;
    double quanta = p->in->energies[tensor] * p->n_values * TT_DEFAULT_DENSITY;
    double map = (double)tt_message_size((tt_code){TT_FORMAT_QUANTA}, 1, count);
    double message = fmin(fmax(1, quanta) * sizeof(uint32_t), map);
    return (traffic){{message * (p->workers - 1)},
                     (double)(count * p->in->value_size) + map * p->workers};
}

static traffic traffic_of(const play *p, size_t index) {
    const tt_tensor *tensor = &p->in->tensors[index];
    size_t rows = tensor->shape.rows, cols = tensor->shape.dim;
    double count = (double)tensor->count, size = count * (double)p->in->value_size;
    tt_code columns = {TT_FORMAT_COLUMNS, p->method == TT_BENCH_1_BIT ? 1 : 8};
    switch (p->method) {
    case TT_BENCH_BF16: return striped(p, (tt_code){TT_FORMAT_BF16}, 1, tensor->count, 0);
    case TT_BENCH_8_BITS:
    case TT_BENCH_1_BIT:
        return rows == 1 ? striped(p, columns, tensor->count, 1, size)
                         : striped(p, columns, rows, cols, size);
    case TT_BENCH_THRESHOLD: return thresholded(p, index);
    case TT_BENCH_POWER_SGD:
        if (!tt_power_sgd_compresses(rows, cols, TT_DEFAULT_RANK)) break;
        return (traffic){{sum_bytes(p, (double)(TT_DEFAULT_RANK * rows)),
                          sum_bytes(p, (double)(TT_DEFAULT_RANK * cols))},
                         size};
    case TT_BENCH_LATE: return (traffic){{sum_bytes(p, count)}, size};
    case TT_BENCH_BLOCK_MOMENTUM: return (traffic){{sum_bytes(p, count)}, 3 * size};
    default: break;
    }
    return (traffic){{sum_bytes(p, count)}};
}

/* A relay works on a worker's own stripe alone, but PowerSGD's on the whole matrix. */
static tt_codec_times times_of(const tt_cost_inputs *in, tt_bench_method method, double workers) {
    tt_codec_times times = in->codecs[method];
    if (method != TT_BENCH_POWER_SGD) times.relay /= workers;
    return times;
}

static double steps_in_block(const tt_cost_inputs *in, double workers) {
    const tt_block_policy *policy = &tt_block_momentum_policy;
    double samples =
        fmin(policy->samples_per_worker, in->epoch_samples / policy->blocks_per_epoch / workers);
    return ceil(samples / in->step.samples);
}

double tt_cost_of_codec(const tt_cost_inputs *in, tt_bench_method method, size_t workers) {
    if (method == TT_BENCH_LATE) return SWAP_PASSES * in->pass_s;
    if (method == TT_BENCH_BLOCK_MOMENTUM)
        return BLOCK_PASSES * in->pass_s / steps_in_block(in, (double)workers);
    tt_codec_times times = times_of(in, method, (double)workers);
    return times.send + times.relay + times.receive;
}

static void compute(play *p, size_t tensor, double seconds_for_all) {
    p->core += seconds_for_all * (double)p->in->tensors[tensor].count / p->n_values;
}

static void transmit(play *p, size_t tensor, double bytes) {
    const tt_bench_link *link = &p->in->link;
    double each = bytes / (p->workers - 1),
           capacity = (double)tt_packet_capacity((size_t)p->workers);
    double packets = (p->workers - 1) * ceil(each / capacity);
    bytes += packets * sizeof(tt_intent);
    p->link = fmax(p->link, p->core) + bytes / link->bytes_per_s;
    p->core += bytes * link->core_s_per_byte + packets * PACKET_S;
    p->arrivals[tensor] = p->link + link->latency_s;
    p->bytes += bytes;
    p->largest_packet = fmax(p->largest_packet, fmin(each, capacity));
}

static void relay(play *p, size_t tensor) {
    double bytes = traffic_of(p, tensor).bytes[1];
    if (bytes == 0) return;
    p->core = fmax(p->core, p->arrivals[tensor]);
    compute(p, tensor, times_of(p->in, p->method, p->workers).relay);
    transmit(p, tensor, bytes);
}

/* Only the exact sum sends bands. Their product is at most a third of the tensor's share of the
 * step, and what else backward does since the last tensor comes before it. */
static void finish_and_send(play *p, size_t index) {
    const tt_step_times *step = &p->in->step;
    const tt_tensor *tensor = &p->in->tensors[index];
    size_t rows = tensor->shape.rows;
    size_t height = p->method == TT_BENCH_EXACT ? tt_band_rows(rows, tensor->shape.dim) : rows;
    double seconds = step->ready[index] - (index > 0 ? step->ready[index - 1] : 0);
    double product = fmin(seconds, step->backward_end * (double)tensor->count / p->n_values / 3);
    p->core += seconds - product;
    compute(p, index, p->in->codecs[p->method].send);
    for (size_t row = 0; row < rows; row += height) {
        double share = (double)tt_min(height, rows - row) / (double)rows;
        p->core += share * product;
        transmit(p, index, share * traffic_of(p, index).bytes[0]);
    }
}

static double play_overlapped_step(play *p) {
    const tt_step_times *step = &p->in->step;
    size_t n = p->in->n_tensors, n_relayed = 0;
    for (size_t i = 0; i < n; i++) {
        finish_and_send(p, i);
        while (n_relayed < tt_relays_due(i + 1, n))
            relay(p, n_relayed++);
    }
    p->core += step->backward_end - step->ready[n - 1];
    for (size_t i = 0; i < n; i++) {
        while (n_relayed < n && (n_relayed <= i || p->arrivals[n_relayed] <= p->core))
            relay(p, n_relayed++);
        p->core = fmax(p->core, p->arrivals[i]);
        compute(p, i, p->in->codecs[p->method].receive + step->seconds - step->backward_end);
    }
    return p->core;
}

static double play_step(play *p) {
    if (p->method != TT_BENCH_LATE && p->method != TT_BENCH_BLOCK_MOMENTUM)
        return play_overlapped_step(p);
    for (size_t i = 0; i < p->in->n_tensors; i++)
        transmit(p, i, traffic_of(p, i).bytes[0]);
    double alone = p->in->step.seconds,
           own = tt_cost_of_codec(p->in, p->method, (size_t)p->workers);
    double journey = p->arrivals[p->in->n_tensors - 1];
    if (p->method == TT_BENCH_LATE) return fmax(alone + own + p->core, journey);
    double steps = steps_in_block(p->in, p->workers);
    p->bytes /= steps;
    return alone + own + fmax(p->core, journey) / steps;
}

/* A worker touches only the pages of its lanes that its packets reach. */
static tt_bench_cost cost_of(play p) {
    double seconds = play_step(&p), memory = p.in->memory_bytes;
    memory += 2 * TT_LANES * (p.workers - 1) * (p.largest_packet + PAGE_BYTES);
    for (size_t i = 0; i < p.in->n_tensors; i++)
        memory += traffic_of(&p, i).memory;
    return (tt_bench_cost){p.in->step.seconds / seconds, p.bytes, memory};
}

tutti_status tt_cost_predict(const tt_cost_inputs *in, size_t workers,
                             tt_bench_prediction *prediction) {
    play start = {in, .workers = (double)workers,
                  .arrivals = calloc(in->n_tensors, sizeof(double))};
    if (!start.arrivals) return TT_NO_MEMORY();
    for (size_t i = 0; i < in->n_tensors; i++)
        start.n_values += (double)in->tensors[i].count;
    *prediction = (tt_bench_prediction){workers};
    double best = 0;
    for (start.method = 0; start.method < TT_BENCH_METHODS; start.method++) {
        prediction->costs[start.method] = cost_of(start);
        best = fmax(best, prediction->costs[start.method].efficiency);
    }
    while (prediction->costs[prediction->choice].efficiency * WORTHWHILE < best)
        prediction->choice++;
    free(start.arrivals);
    return TUTTI_OK;
}
