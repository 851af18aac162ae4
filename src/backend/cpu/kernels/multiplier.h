/* The form in which a product's tiles take their factors: floats, floats rounded to bf16, or pairs
 * of bf16. Packed depth is counted in *words*, which are the size of a float. All three forms add
 * their terms in order of depth, so the last two give the same bits. */
#ifndef TUTTI_BACKEND_CPU_MULTIPLIER_H
#define TUTTI_BACKEND_CPU_MULTIPLIER_H

#include "backend/cpu/kernels/tile.h"

/* A range of a product's depth: all of it, if there are several slices. No word holds terms of two
 * slices, since another number of workers would part them. */
typedef struct stretch {
    tt_range depth;
    tt_cuts cuts; /* of the whole depth */
} stretch;

typedef struct multiplier {
    size_t terms_per_word;
    /* As ISA(pack_right) and ISA(pack_left) do. */
    void (*pack_right)(tt_view b, bool transposed, stretch s, tt_range cols, float *packed);
    void (*pack_left)(tt_view a, stretch s, tt_range rows, float *packed);
    /* Turns a left factor into rows of words, without gaps. NULL if it serves as it is. */
    void (*convert_rows)(tt_view a, float *words);
    void (*run_tile)(const tile *t, size_t rows, size_t vectors);
    void (*run_sliced_tile)(const tile *t);
} multiplier;

const multiplier *ISA(multiplier_for)(const tt_frame *frame);

extern const multiplier tt_bf16_pairs; /* in the shape of the AVX-512 set */

INLINE stretch unsliced(tt_range depth) {
    return (stretch){depth, tt_uncut(depth.end)};
}

/* What lies of the stretch in one slice. */
INLINE tt_range slice_of(stretch s, size_t slice) {
    return s.cuts.count > 1 ? tt_cut_rows(s.cuts, slice) : s.depth;
}

INLINE size_t words_for(const multiplier *m, size_t terms) {
    return tt_divide_up(terms, m->terms_per_word);
}

INLINE size_t words_in(const multiplier *m, stretch s) {
    size_t words = 0;
    for (size_t slice = 0; slice < s.cuts.count; slice++)
        words += words_for(m, length_of(slice_of(s, slice)));
    return words;
}

#endif
