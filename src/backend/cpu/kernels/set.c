#include "backend/cpu/kernels/set.h"

#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

/* A sliced product packs at least one tile's factors at their whole depth. */
static size_t scratch_floats(size_t n_rows) {
    size_t blocked = (size_t)(BLOCK_COLS + BLOCK_ROWS) * BLOCK_DEPTH;
    return tt_max(blocked, tt_round_up(n_rows * (TILE_COLS + TILE_ROWS), LINE_FLOATS));
}

const tt_kernels ISA(kernels) = {
    .name = QUOTE(TT_ISA),
    .scratch_floats = scratch_floats,
    .run =
        {
            [TT_MAP] = ISA(map),
            [TT_PRODUCT] = ISA(product),
            [TT_COLUMN_SUM] = ISA(column_sum),
            [TT_ROW_SUM] = ISA(row_reduce),
            [TT_ROW_LOG_SUM_EXP] = ISA(row_reduce),
            [TT_ROW_ARGMAX] = ISA(row_reduce),
            [TT_ROW_PICK] = ISA(row_reduce),
        },
    .update = ISA(update),
    .sum_of_multipliers = ISA(sum_of_multipliers),
    .blend = ISA(blend),
    .sum_of_squares = ISA(sum_of_squares),
    .encode = {[TT_FORMAT_COLUMNS] = ISA(encode_columns),
               [TT_FORMAT_BF16] = ISA(encode_bf16),
               [TT_FORMAT_QUANTA] = ISA(encode_quanta)},
    .decode = {[TT_FORMAT_COLUMNS] = ISA(decode_columns),
               [TT_FORMAT_BF16] = ISA(decode_bf16),
               [TT_FORMAT_QUANTA] = ISA(decode_quanta)},
};
