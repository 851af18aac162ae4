/* The reference's instructions: the plainest code that meets each definition. */
#ifndef TUTTI_BACKEND_REFERENCE_INSTRUCTIONS_H
#define TUTTI_BACKEND_REFERENCE_INSTRUCTIONS_H

#include <math.h>
#include <string.h>

#include "backend/instruction.h"

/* `scratch` has as many values as the instruction's tt_reference_need asked for. */
typedef void tt_reference_instr(const tt_instr *instr, const tt_frame *frame, double *scratch);
typedef size_t tt_reference_need(const tt_instr *instr, const tt_frame *frame);

tt_reference_instr tt_reference_elements; /* maps, products and reductions */
tt_reference_instr tt_reference_lookup, tt_reference_lookup_grad;
tt_reference_instr tt_reference_standardize, tt_reference_standardize_grad;
tt_reference_instr tt_reference_attention, tt_reference_attention_grad;
tt_reference_instr tt_reference_ctc, tt_reference_edit_distance;
tt_reference_need tt_reference_ctc_need;
tt_reference_instr tt_reference_lstm, tt_reference_lstm_grad;
tt_reference_instr tt_reference_gru, tt_reference_gru_grad;
tt_reference_need tt_reference_lstm_need, tt_reference_gru_need;
tt_reference_instr tt_reference_gather_columns, tt_reference_scatter_frames, tt_reference_positions;

static inline double *at(tt_view view, size_t row, size_t col) {
    return (double *)view.data + row * view.stride + (view.cols == 1 ? 0 : col);
}

/* The nearest; ties go to even. */
static inline uint16_t to_bf16(float value) {
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return isnan(value) ? 0x7FC0 : (uint16_t)((word + 0x7FFF + (word >> 16 & 1)) >> 16);
}

static inline float from_bf16(uint16_t half) {
    uint32_t word = (uint32_t)half << 16;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

/* A value as a product takes it. */
static inline double as_factor(const tt_frame *frame, double x) {
    return frame->bf16_factors ? from_bf16(to_bf16((float)x)) : x;
}

/* ln(e^a + e^b) */
static inline double log_add(double a, double b) {
    double larger = a > b ? a : b, smaller = a > b ? b : a;
    return smaller == -INFINITY ? larger : larger + log1p(exp(smaller - larger));
}

static inline double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

#endif
