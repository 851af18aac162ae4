/* Threshold compression. Encoding leaves a map in the scratch, for tt_quanta_shorten. */
#include <math.h>

#include "backend/cpu/kernels/set.h"

enum { BLOCK_VALUES = 4096 }; /* stay in the first-level cache while all messages are counted */

/* Bit i is set where lane i is true. */
INLINE uint32_t lane_bits(ivec condition) {
#if defined(__AVX512F__) && TT_LANES == 16
    return _mm512_test_epi32_mask((__m512i)condition, (__m512i)condition);
#elif defined(__FMA__) && TT_LANES == 8
    return (uint32_t)_mm256_movemask_ps((vec)condition);
#else
    ivec weighted = condition & (1 << count_from(0));
    uint32_t bits = 0;
    UNROLL for (int lane = 0; lane < LANES; lane++) bits |= (uint32_t)weighted[lane];
    return bits;
#endif
}

INLINE uint32_t encode_word(const float *values, float *residual, size_t n, vec threshold) {
    uint32_t word = 0;
    UNROLL for (size_t i = 0; i < n; i += LANES) {
        vec x = load_some(residual + i, n - i, splat(0)) + load_some(values + i, n - i, splat(0));
        ivec is_lost = ~(magnitude(x) < INFINITY);
        ivec plus = (x > threshold) | is_lost, minus = (x < -threshold) | is_lost;
        store_some(residual + i, n - i, x - to_float(minus - plus) * threshold); /* true is -1 */
        word |= (lane_bits(plus) | lane_bits(minus) << TT_MAP_VALUES) << i;
    }
    return word;
}

void ISA(encode_quanta)(const tt_encode *e, tt_team team) {
    const float *values = e->values.data;
    float *residual = e->residual.data;
    uint32_t *map = e->scratch;
    vec threshold = splat((float)e->code.threshold);
    tt_range mine = share_in_units(e->values.cols, TT_MAP_VALUES, team.index, team.size);
    size_t i = mine.begin;
    for (; i + TT_MAP_VALUES <= mine.end; i += TT_MAP_VALUES)
        map[i / TT_MAP_VALUES] = encode_word(values + i, residual + i, TT_MAP_VALUES, threshold);
    if (i < mine.end)
        map[i / TT_MAP_VALUES] = encode_word(values + i, residual + i, mine.end - i, threshold);
}

/* `counts` starts at the block's first value, and has room for whole vectors. */
static void count_map(const uint32_t *map, tt_range block, float *counts) {
    for (size_t i = 0; i < length_of(block); i += LANES) {
        uvec word = (map[(block.begin + i) / TT_MAP_VALUES] + (uvec){0}) >>
                    (uvec)count_from(i % TT_MAP_VALUES);
        ivec plus = (ivec)word & 1, minus = (ivec)(word >> TT_MAP_VALUES) & 1;
        store(counts + i,
              load(counts + i) + choose(-(plus & minus), splat(NAN), to_float(plus - minus)));
    }
}

static size_t first_from(const uint32_t *list, size_t length, size_t index) {
    size_t low = 0, high = length;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((list[middle] & ~TT_MINUS) < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void count_list(const uint32_t *list, size_t length, tt_range block, float *counts) {
    for (size_t i = first_from(list, length, block.begin); i < length; i++) {
        size_t index = list[i] & ~TT_MINUS;
        if (index >= block.end) break;
        counts[index - block.begin] += (float)(1 - 2 * (int)(list[i] / TT_MINUS));
    }
}

static void decode_block(const tt_decode *d, tt_range block) {
    float counts[BLOCK_VALUES] = {0};
    for (const tt_bytes *message = d->messages; message < d->messages + d->n_messages; message++) {
        if (tt_quanta_are_mapped(*message, d->out.cols))
            count_map(message->data, block, counts);
        else
            count_list(message->data, message->size / sizeof(uint32_t), block, counts);
    }
    float *out = row_of(d->out, 0) + block.begin, threshold = (float)d->code.threshold;
    for (size_t i = 0; i < length_of(block); i += LANES)
        store_some(out + i, length_of(block) - i, load(counts + i) * threshold);
}

void ISA(decode_quanta)(const tt_decode *d, tt_team team) {
    tt_range mine = share_in_units(d->out.cols, TT_MAP_VALUES, team.index, team.size);
    for (size_t first = mine.begin; first < mine.end; first += BLOCK_VALUES)
        decode_block(d, (tt_range){first, tt_min(first + BLOCK_VALUES, mine.end)});
}
