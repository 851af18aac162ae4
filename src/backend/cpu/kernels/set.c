#include "backend/cpu/kernels/set.h"

#include "backend/mistakes.h"

#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

#define RECURRENCE                                                                                 \
    { ISA(recurrence), ISA(recurrence_scratch), ISA(recurrence_work), ISA(recurrence_shared) }

const tt_kernels ISA(kernels) = {
    .name = QUOTE(TT_ISA),
    .least_scratch_floats = BLOCKED_SCRATCH_FLOATS,
    .has_bf16 = ISA(has_bf16),
    .instructions =
        {
            [TT_MAP] = {ISA(map)},
            [TT_PRODUCT] = {ISA(product), ISA(product_scratch), ISA(product_work)},
            [TT_COLUMN_SUM] = {ISA(column_sum)},
            [TT_ROW_SUM] = {ISA(row_reduce)},
            [TT_ROW_LOG_SUM_EXP] = {ISA(row_reduce)},
            [TT_ROW_ARGMAX] = {ISA(row_reduce)},
            [TT_ROW_PICK] = {ISA(row_reduce)},
            [TT_LSTM] = RECURRENCE,
            [TT_LSTM_GRAD] = RECURRENCE,
            [TT_GRU] = RECURRENCE,
            [TT_GRU_GRAD] = RECURRENCE,
            [TT_JOIN] = {ISA(copy)},
            [TT_GATHER_COLUMNS] = {ISA(gather_columns)},
            [TT_GATHER_FRAMES] = {ISA(copy), .work = ISA(out_elements)},
            [TT_SCATTER_FRAMES] = {ISA(scatter_frames), .work = ISA(scatter_work)},
            [TT_STORE_STEP] = {ISA(copy), .work = ISA(a_elements)},
            [TT_RECALL] = {ISA(copy)},
            [TT_REMEMBER] = {ISA(copy)},
            [TT_POSITIONS] = {ISA(positions), ISA(positions_scratch)},
            [TT_LOOKUP] = {ISA(lookup), .work = ISA(lookup_work)},
            [TT_LOOKUP_GRAD] = {ISA(lookup_grad), ISA(lookup_grad_scratch), ISA(lookup_grad_work)},
            [TT_STANDARDIZE] = {ISA(standardize)},
            [TT_STANDARDIZE_GRAD] = {ISA(standardize_grad)},
            [TT_ATTENTION] = {ISA(attention), ISA(attention_scratch), ISA(attention_work)},
            [TT_ATTENTION_GRAD] = {ISA(attention_grad), ISA(attention_grad_scratch),
                                   ISA(attention_work)},
            [TT_CTC] = {ISA(ctc), ISA(ctc_scratch), ISA(ctc_work)},
            [TT_EDIT_DISTANCE] = {ISA(edit_distance), tt_mistakes_scratch, ISA(edit_distance_work)},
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
    .low_rank = ISA(low_rank),
};
