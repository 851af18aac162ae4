#include "backend/reference/reference.h"

#include <math.h>

#include "base/random.h"

static double clamp(double x, double limit) {
    if (x > limit) return limit;
    return x < -limit ? -limit : x;
}

void tt_reference_update(tt_device *device, const tt_update *u) {
    (void)device;
    double *values = u->values, *velocity = u->velocity;
    const double *gradient = u->gradient;
    for (size_t i = 0; i < u->count; i++) {
        double w = values[i];
        double g = clamp(u->gradient_scale * gradient[i], u->clip) + u->l2 * w;
        double v = u->rate * g;
        if (velocity) v = velocity[i] = u->momentum * velocity[i] + v;
        w -= u->nesterov ? u->momentum * v + u->rate * g : v;
        if (u->noise > 0) w += u->noise * tt_random_normal(u->noise_key, i);
        values[i] = w - clamp(w, u->shrink);
    }
}

double tt_reference_sum_of_squares(tt_device *device, const void *values, size_t count) {
    (void)device;
    const double *x = values;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i] * x[i];
    return sum;
}
