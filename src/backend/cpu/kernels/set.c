#include "backend/cpu/kernels/set.h"

#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

const tt_kernels ISA(kernels) = {
    .name = QUOTE(TT_ISA),
    .scratch_floats = SCRATCH_FLOATS,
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
    .blend = ISA(blend),
    .sum_of_squares = ISA(sum_of_squares),
};
