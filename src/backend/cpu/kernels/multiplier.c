/* The two forms of factors that every CPU multiplies, and the choice between the forms. */
#include "backend/cpu/kernels/multiplier.h"

static void pack_right(tt_view b, bool transposed, stretch s, tt_range cols, float *packed) {
    ISA(pack_right)(b, transposed, s.depth, cols, packed);
}

static void pack_left(tt_view a, stretch s, tt_range rows, float *packed) {
    ISA(pack_left)(a, s.depth, rows, packed);
}

/* Like the CPU's own conversion, this takes a denormal number for zero. */
static void round_values(const float *from, size_t count, float *to) {
    for (size_t i = 0; i < count; i += LANES) {
        vec x = load_some(from + i, count - i, splat(0));
        vec normal = choose(((ivec)x & 0x7F800000) == 0, (vec)((ivec)x & INT32_MIN), x);
        store_some(to + i, count - i, nearest_bf16(normal));
    }
}

static void round_right(tt_view b, bool transposed, stretch s, tt_range cols, float *packed) {
    pack_right(b, transposed, s, cols, packed);
    round_values(packed, tt_round_up(length_of(cols), TILE_COLS) * length_of(s.depth), packed);
}

static void round_left(tt_view a, stretch s, tt_range rows, float *packed) {
    pack_left(a, s, rows, packed);
    round_values(packed, tt_round_up(length_of(rows), TILE_ROWS) * length_of(s.depth), packed);
}

static void round_rows(tt_view a, float *words) {
    for (size_t row = 0; row < a.rows; row++)
        round_values(row_of(a, row), a.cols, words + row * a.cols);
}

bool ISA(has_bf16)(void) {
#if IS_AVX512
    return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512bw");
#else
    return false;
#endif
}

const multiplier *ISA(multiplier_for)(const tt_frame *frame) {
    static const multiplier floats = {1,    pack_right,    pack_left,
                                      NULL, ISA(run_tile), ISA(run_sliced_tile)};
    static const multiplier rounded = {1,          round_right,   round_left,
                                       round_rows, ISA(run_tile), ISA(run_sliced_tile)};
    if (!frame->bf16_factors) return &floats;
#if IS_AVX512
    if (ISA(has_bf16)()) return &tt_bf16_pairs;
#endif
    return &rounded;
}
