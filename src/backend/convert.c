#include <string.h>

#include "backend/device.h"

/* `from` may lie in a mapped file, at any alignment. */
static double read_element(const void *from, tt_type type, size_t i) {
    union {
        float single;
        double twice;
        int32_t whole;
    } element;
    if (type == TT_DOUBLE) {
        memcpy(&element, (const char *)from + i * sizeof(double), sizeof(double));
        return element.twice;
    }
    memcpy(&element, (const char *)from + i * sizeof(float), sizeof(float));
    return type == TT_FLOAT ? (double)element.single : (double)element.whole;
}

void tt_convert(void *to, tt_type to_type, const void *from, tt_type from_type, size_t count) {
    if (to_type == from_type) {
        memcpy(to, from, count * tt_type_size(to_type));
    } else if (to_type == TT_FLOAT) {
        for (size_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)read_element(from, from_type, i);
    } else {
        for (size_t i = 0; i < count; i++)
            ((double *)to)[i] = read_element(from, from_type, i);
    }
}
