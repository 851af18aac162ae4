#include "backend/cpu/kernels/set.h"

#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

const tt_kernels ISA(kernels) = {
    .name = QUOTE(TT_ISA),
    .least_scratch_floats = BLOCKED_SCRATCH_FLOATS,
    .instructions =
        {
            [TT_MAP] = {ISA(map)},
            [TT_PRODUCT] = {ISA(product), ISA(product_scratch), ISA(product_work)},
            [TT_COLUMN_SUM] = {ISA(column_sum)},
            [TT_ROW_SUM] = {ISA(row_reduce)},
            [TT_ROW_LOG_SUM_EXP] = {ISA(row_reduce)},
            [TT_ROW_ARGMAX] = {ISA(row_reduce)},
            [TT_ROW_PICK] = {ISA(row_reduce)},
            [TT_JOIN] = {ISA(copy)},
            [TT_GATHER_COLUMNS] = {ISA(gather_columns)},
            [TT_GATHER_FRAMES] = {ISA(copy), .work = ISA(out_elements)},
            [TT_SCATTER_FRAMES] = {ISA(scatter_frames), .work = ISA(scatter_work)},
            [TT_STORE_STEP] = {ISA(copy), .work = ISA(a_elements)},
            [TT_RECALL] = {ISA(copy)},
            [TT_REMEMBER] = {ISA(copy)},
            [TT_POSITIONS] = {ISA(positions), ISA(positions_scratch)},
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
