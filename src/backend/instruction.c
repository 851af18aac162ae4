#include "backend/instruction.h"

const tt_step_info tt_step_table[TT_STEP_COUNT] = {
    [TT_ADD] = {"add", .has_operand = true},
    [TT_SUBTRACT] = {"subtract", .has_operand = true},
    [TT_MULTIPLY] = {"multiply", .has_operand = true},
    [TT_SCALE] = {"scale", .has_constant = true},
    [TT_SHIFT] = {"shift", .has_constant = true},
    [TT_ADD_ONE_HOT] = {"add_one_hot", .has_operand = true, .has_constant = true},
    [TT_DIFFERS] = {"differs", .has_operand = true},
    [TT_SQUARE] = {"square"},
    [TT_EXP] = {"exp"},
    [TT_LOG_OR] = {"log_or", .has_constant = true},
    [TT_DIVIDE_OR_0] = {"divide_or_0", .has_operand = true},
    [TT_SOFTPLUS] = {"softplus"},
    [TT_SIGMOID] = {"sigmoid"},
    [TT_TANH] = {"tanh"},
    [TT_RELU] = {"relu"},
    [TT_SIGMOID_GRAD] = {"sigmoid_grad", .has_operand = true},
    [TT_TANH_GRAD] = {"tanh_grad", .has_operand = true},
    [TT_RELU_GRAD] = {"relu_grad", .has_operand = true},
    [TT_DROPOUT] = {"dropout", .has_constant = true},
    [TT_STORE] = {"store", .has_operand = true},
};

const char *const tt_opcode_names[TT_OPCODE_COUNT] = {
    [TT_MAP] = "map",
    [TT_PRODUCT] = "product",
    [TT_COLUMN_SUM] = "column_sum",
    [TT_ROW_SUM] = "row_sum",
    [TT_ROW_LOG_SUM_EXP] = "row_log_sum_exp",
    [TT_ROW_ARGMAX] = "row_argmax",
    [TT_ROW_PICK] = "row_pick",
};
