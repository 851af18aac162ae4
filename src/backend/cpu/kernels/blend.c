#include "backend/cpu/kernels/set.h"

INLINE vec term(double factor, const float *values, size_t i, size_t count) {
    return factor == 0 ? splat(0) : (float)factor * load_some(values + i, count, splat(0));
}

void ISA(blend)(const tt_blend *blend, tt_team team) {
    const tt_blend b = *blend; /* a copy, which the stores below cannot alias */
    tt_range mine = share_in_units(b.count, LINE_FLOATS, team.index, team.size);
    for (size_t i = mine.begin; i < mine.end; i += LANES) {
        size_t count = mine.end - i;
        store_some((float *)b.out + i, count, term(b.a, b.x, i, count) + term(b.b, b.y, i, count));
    }
}
