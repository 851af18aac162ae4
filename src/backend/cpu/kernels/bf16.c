/* Floats to and from their upper halves. */
#include "backend/cpu/kernels/set.h"

typedef uint16_t halves __attribute__((vector_size(2 * LANES)));

INLINE void encode_vector(const float *values, uint16_t *message, size_t n) {
    uvec kept = (uvec)nearest_bf16(load_some(values, n, splat(0)));
    halves upper = __builtin_convertvector(kept >> 16, halves);
    memcpy(message, &upper, n * sizeof *message);
}

void ISA(encode_bf16)(const tt_encode *e, tt_team team) {
    const float *values = e->values.data;
    uint16_t *message = e->message;
    tt_range mine = share_in_units(e->values.cols, LINE_FLOATS, team.index, team.size);
    size_t i = mine.begin;
    for (; i + LANES <= mine.end; i += LANES)
        encode_vector(values + i, message + i, LANES);
    if (i < mine.end) encode_vector(values + i, message + i, mine.end - i);
}

INLINE void decode_vector(const tt_decode *d, size_t i, size_t n) {
    vec sum = splat(0);
    for (size_t m = 0; m < d->n_messages; m++) {
        halves upper = {0};
        memcpy(&upper, (const uint16_t *)d->messages[m].data + i, n * sizeof(uint16_t));
        sum += (vec)(__builtin_convertvector(upper, uvec) << 16);
    }
    store_some(row_of(d->out, 0) + i, n, sum);
}

void ISA(decode_bf16)(const tt_decode *decode, tt_team team) {
    const tt_decode d = *decode; /* a copy, which the stores below cannot alias */
    tt_range mine = share_in_units(d.out.cols, LINE_FLOATS, team.index, team.size);
    size_t i = mine.begin;
    for (; i + LANES <= mine.end; i += LANES)
        decode_vector(&d, i, LANES);
    if (i < mine.end) decode_vector(&d, i, mine.end - i);
}
