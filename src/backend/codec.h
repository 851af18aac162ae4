/* The instructions that compress gradients into messages, and the formats of those messages, which
 * are the same on every back end and in either precision. Whatever is not finite when it is encoded
 * is not finite when it is decoded. Messages, and their scratch, lie in the host's memory. */
#ifndef TUTTI_BACKEND_CODEC_H
#define TUTTI_BACKEND_CODEC_H

#include "backend/instruction.h"
#include "base/bytes.h"

typedef enum tt_code_format {
    /* Each column x of a matrix becomes two floats (a, b), and a code of `bits` for each value.
     *   1 bit:  the code is 1 where x >= 0. It decodes to b, the mean of those values, and a 0 to
     * a, the mean of the others. About the mean: with m = mean x and d = mean |x - m|, the code is
     * 1 where x >= m; a = m - d, b = m + d. more:   a = 4 sqrt(mean x x), b = 2 a / (2^bits - 1).
     * The code is floor((x + a) / b), clamped, and decodes to (code - tt_zero_code) b. A message is
     * a matrix of 32-bit words with the same columns, so that vectors run across them: a row of a,
     * a row of b, then the codes of 32 / bits rows in each, from the low bits up. */
    TT_FORMAT_COLUMNS,
    /* One row. The upper half of each value as a float, rounded to even. Sums are floats too. */
    TT_FORMAT_BF16,
    /* One row. Each value beyond +-threshold gives up one quantum of that size. A message is
     *   a map:  a word for each 16 values, with bit i for plus and bit 16 + i for minus, or both
     * for a value that is not finite; or, if it is shorter and all are finite, a list: a word for
     * each quantum, in order: the value's index, and TT_MINUS. */
    TT_FORMAT_QUANTA
} tt_code_format;

enum { TT_FORMAT_COUNT = TT_FORMAT_QUANTA + 1 };

typedef struct tt_code {
    tt_code_format format;
    unsigned bits; /* 1, 2, 4 or 8 */
    bool about_mean;
    double threshold;
} tt_code;

/* x = values + residual;  message = code of x;  residual = x - what the message decodes to. */
typedef struct tt_encode {
    tt_code code;
    tt_view values, residual; /* bf16 has no residual */
    void *message;
    void *scratch; /* for quanta, as large as the message may be */
} tt_encode;

/* out = the sum of the messages, added in their order. */
typedef struct tt_decode {
    tt_code code;
    tt_view out;
    const tt_bytes *messages;
    size_t n_messages;
} tt_decode;

typedef enum tt_low_rank_stage {
    TT_FIND_U, /* x += g;  u = x v' */
    TT_FIND_V, /* v = u' x */
    TT_EXPAND  /* g = u v;  x -= share g */
} tt_low_rank_stage;

/* A stage of a power iteration. g and x are R x C, u is R x rank and v is rank x C. */
typedef struct tt_low_rank {
    tt_low_rank_stage stage;
    tt_view g, x, u, v;
    double share;
} tt_low_rank;

enum { TT_WORD_BITS = 32, TT_LEVEL_ROWS = 2, TT_MAP_VALUES = 16 };
/* In orthonormalising, a column of which less than this share is left holds only rounding errors.
 */
#define TT_LEAST_INDEPENDENT_SHARE 1e-6
#define TT_MINUS 0x80000000U

static inline unsigned tt_top_code(unsigned bits) {
    return (1U << bits) - 1;
}

static inline unsigned tt_zero_code(unsigned bits) {
    return tt_top_code(bits) / 2;
}

static inline size_t tt_map_words(size_t n_values) {
    return tt_divide_up(n_values, TT_MAP_VALUES);
}

static inline bool tt_quanta_are_mapped(tt_bytes message, size_t n_values) {
    return message.size == tt_map_words(n_values) * sizeof(uint32_t);
}

/* The bytes of a message; for quanta, the most that it can have. */
size_t tt_message_size(tt_code code, size_t rows, size_t cols);

/* On the host. Writes the shorter form of a map of quanta to `message`, and returns its size. */
size_t tt_quanta_shorten(const uint32_t *map, size_t n_values, uint32_t *message);
size_t tt_quanta_count(tt_bytes message, size_t n_values);

#endif
