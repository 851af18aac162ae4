/* A learner's whole update, in one pass over memory. */
#include <math.h>

#include "backend/cpu/kernels/set.h"
#include "base/random.h"

typedef struct factors {
    vec gradient_scale, clip, l2, rate, momentum, shrink;
} factors;

INLINE vec clamp(vec v, vec limit) {
    return at_most(at_least(v, -limit), limit);
}

static vec noise_at(const tt_update *u, size_t first) {
    vec noise;
    for (size_t lane = 0; lane < LANES; lane++)
        noise[lane] = (float)(u->noise * tt_random_normal(u->noise_key, first + lane));
    return noise;
}

INLINE void update_vector(const tt_update *u, const factors *f, size_t i, size_t count) {
    float *values = u->values, *velocity = u->velocity;
    vec w = load_some(values + i, count, splat(0));
    vec g = load_some((const float *)u->gradient + i, count, splat(0));
    vec push = f->rate * multiply_add(f->l2, w, clamp(f->gradient_scale * g, f->clip));
    vec v = push;
    if (velocity) {
        v = multiply_add(f->momentum, load_some(velocity + i, count, splat(0)), push);
        store_some(velocity + i, count, v);
    }
    w -= u->nesterov ? multiply_add(f->momentum, v, push) : v;
    if (__builtin_expect(u->noise > 0, 0)) w += noise_at(u, i);
    if (u->shrink > 0) w -= clamp(w, f->shrink);
    store_some(values + i, count, w);
}

void ISA(update)(const tt_update *update, tt_team team) {
    const tt_update u = *update; /* a copy, which the stores below cannot alias */
    const factors f = {
        splat((float)u.gradient_scale), splat((float)u.clip),     splat((float)u.l2),
        splat((float)u.rate),           splat((float)u.momentum), splat((float)u.shrink)};
    tt_range mine = share_in_units(u.count, LINE_FLOATS, team.index, team.size);
    size_t i = mine.begin;
    for (; i + LANES <= mine.end; i += LANES)
        update_vector(&u, &f, i, LANES);
    if (i < mine.end) update_vector(&u, &f, i, mine.end - i);
}
