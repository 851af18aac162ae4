/* A learner's update, and the other passes over whole tensors. None of them waits for the GPU: what
 * an update needs of an earlier sum, it reads where that was left. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/learning.cuh"
#include "backend/cuda/transfers.cuh"

namespace tt {
namespace {

/* Long sums. Their order depends on the count alone. */

constexpr size_t MOST_PARTS = 1024, LEAST_TERMS_EACH = 16;

template <class Terms> __global__ void add_up_parts(Terms terms, size_t count, double *parts) {
    double sum = 0;
    for (size_t i = thread_index(); i < count; i += static_cast<size_t>(gridDim.x) * blockDim.x)
        sum += terms(i);
    sum = over_block(sum, sum_of());
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}

__global__ void join_parts(const double *parts, size_t count, double *total, bool is_first) {
    double sum = 0;
    for (size_t i = threadIdx.x; i < count; i += WARP)
        sum += parts[i];
    sum = over_warp(sum, sum_of());
    if (threadIdx.x == 0) *total = is_first ? sum : *total + sum;
}

template <class Terms>
void add_up(gpu &g, Terms terms, size_t count, double *total, bool is_first) {
    size_t n_parts = tt_min(tt_divide_up(count, BLOCK * LEAST_TERMS_EACH), MOST_PARTS);
    double *parts = scratch<double>(g, n_parts);
    launch(g, add_up_parts<Terms>, {n_parts}, terms, count, parts);
    launch(g, join_parts, {1, WARP}, parts, n_parts, total, is_first);
}

struct squares_of {
    const float *values;

    __device__ double operator()(size_t i) const {
        return static_cast<double>(values[i]) * values[i];
    }
};

/* The rules of update.h */

/* It lets a NaN through. */
__device__ float clamp(float x, float limit) {
    return x > limit ? limit : x < -limit ? -limit : x;
}

/* One place of a tensor, and its multiplier where the rule has one. */
struct place {
    float w, g, v, state[TT_MOST_UPDATE_STATES], multiplier;
};

/* The instruction in floats. */
struct lesson {
    tt_update_rule rule;
    tt_update_arrays on;
    float gradient_scale, clip, l2, rate, momentum, gain, variance, news, epsilon, root_scale,
        decay;
    float increase, decrease, least, most, start, noise, shrink, norm_limit;
    bool nesterov;
    uint64_t noise_key;
    const double *squares;

    __device__ static float get(const void *array, size_t i) {
        return array ? static_cast<const float *>(array)[i] : 0;
    }

    __device__ place load(size_t i) const {
        place p = {get(on.values, i), get(on.gradient, i), get(on.velocity, i)};
        for (int k = 0; k < TT_MOST_UPDATE_STATES; k++)
            p.state[k] = get(on.state[k], i);
        p.g = clamp(gradient_scale * norm_factor() * p.g, clip) + l2 * p.w;
        return p;
    }

    /* Squares may lie beyond the range of floats, but few GPUs are quick at doubles. */
    __device__ float norm_factor() const {
        if (!squares) return 1;
        float rounded = static_cast<float>(*squares);
        float norm = isinf(rounded) ? static_cast<float>(sqrt(*squares)) : sqrtf(rounded);
        return norm > norm_limit ? norm_limit / norm : 1;
    }

    __device__ float smooth_square(float &average, float x) const {
        return average = variance * average + news * x * x;
    }

    __device__ float rmsprop(place &p) const {
        float sign = static_cast<float>((p.g > 0) - (p.g < 0)), z = p.state[1] + start;
        p.state[1] = sign * p.state[2] > 0 ? fminf(z * increase, most) : fmaxf(z * decrease, least);
        p.state[2] = sign;
        return p.state[1] / sqrtf(smooth_square(p.state[0], p.g) + epsilon);
    }

    /* Advances the place's state, and returns its step at this rate. */
    __device__ float advance(place &p, float at) const {
        switch (rule) {
        case TT_UPDATE_MOMENTUM:
            p.v = momentum * p.v + at * p.g;
            return nesterov ? momentum * p.v + at * p.g : p.v;
        case TT_UPDATE_ADAGRAD:
            p.state[0] += p.g * p.g;
            p.multiplier = 1 / sqrtf(p.state[0] + epsilon);
            return at * (p.multiplier * p.g);
        case TT_UPDATE_RMSPROP: p.multiplier = rmsprop(p); return at * (p.multiplier * p.g);
        case TT_UPDATE_FSADAGRAD: {
            float s = smooth_square(p.state[0], p.g);
            float a = s == 0 ? 1 : fminf(TT_FSADAGRAD_LIMIT, root_scale / sqrtf(s));
            p.v = momentum * p.v + gain * (a * p.g);
            return at * p.v;
        }
        case TT_UPDATE_ADAM: {
            float root = sqrtf(smooth_square(p.state[0], p.g));
            p.v = momentum * p.v + gain * p.g;
            return at * (p.v / (root_scale * root + epsilon)) + decay * p.w;
        }
        default: {
            float s = smooth_square(p.state[0], p.g);
            float x = p.g * sqrtf((p.state[1] + epsilon) / (s + epsilon));
            smooth_square(p.state[1], x);
            return at * x;
        }
        }
    }
};

lesson lesson_of(const tt_update &u) {
    auto f = [](double x) { return static_cast<float>(x); };
    return {u.rule,
            u.on,
            f(u.gradient_scale),
            f(u.clip),
            f(u.l2),
            f(u.rate),
            f(u.momentum),
            f(u.gain),
            f(u.variance),
            f(1 - u.variance),
            f(u.epsilon),
            f(u.root_scale),
            f(u.decay),
            f(u.factor.increase),
            f(u.factor.decrease),
            f(u.factor.least),
            f(u.factor.most),
            f(u.factor.start),
            f(u.noise),
            f(u.shrink),
            f(u.norm_limit),
            u.nesterov,
            u.noise_key,
            u.squares};
}

/* Their sum is the mean. */
struct shares_of_multipliers {
    lesson l;
    double share;

    __device__ double operator()(size_t i) const {
        place p = l.load(i);
        l.advance(p, 0);
        return share * p.multiplier;
    }
};

__device__ void put(void *array, size_t i, float value) {
    if (array) static_cast<float *>(array)[i] = value;
}

/* `refused` lies on the host, so it is touched only when there is cause. */
__global__ void apply(lesson l, const double *mean_multiplier, const void *volatile *refused) {
    size_t i = thread_index();
    if (i >= l.on.count) return;
    place p = l.load(i);
    float rate = mean_multiplier ? l.rate / static_cast<float>(*mean_multiplier) : l.rate;
    float step = l.advance(p, rate), w = p.w - step;
    if (!isfinite(w + p.v + p.state[0] + p.state[1])) {
        if (!*refused) *refused = l.on.values;
        return;
    }
    if (l.noise > 0) w += l.noise * static_cast<float>(tt_random_normal(l.noise_key, i));
    put(l.on.values, i, w - clamp(w, l.shrink));
    put(l.on.velocity, i, p.v);
    for (int k = 0; k < TT_MOST_UPDATE_STATES; k++)
        put(l.on.state[k], i, p.state[k]);
}

/* A term that is left out has no pointer. */
__global__ void mix(size_t count, float *out, float a, const float *x, float b, const float *y) {
    size_t i = thread_index();
    if (i < count) out[i] = (x ? a * x[i] : 0) + (y ? b * y[i] : 0);
}

} // namespace

void open_updates(gpu &g) {
    if (check(g, cudaMallocHost(reinterpret_cast<void **>(&g.refused), sizeof *g.refused),
              "pin the host's memory"))
        *g.refused = nullptr;
}

void close_updates(gpu &g) {
    if (g.refused) check(g, cudaFreeHost(g.refused), "free pinned memory");
}

bool update(gpu &g, const tt_update *task) {
    lesson l = lesson_of(*task);
    size_t count = task->on.count;
    double *mean = task->averages ? scratch<double>(g, 1) : nullptr;
    if (mean)
        add_up(g, shares_of_multipliers{l, 1 / static_cast<double>(count)}, count, mean, true);
    launch(g, apply, threads_for(count), l, mean, g.refused);
    return true;
}

const void *take_refusal(gpu &g) {
    if (!synchronize(g)) return nullptr;
    const void *values = *g.refused;
    *g.refused = nullptr;
    return values;
}

void blend(gpu &g, const tt_blend *task) {
    launch(
        g, mix, threads_for(task->count), task->count, static_cast<float *>(task->out),
        static_cast<float>(task->a), static_cast<const float *>(task->a != 0 ? task->x : nullptr),
        static_cast<float>(task->b), static_cast<const float *>(task->b != 0 ? task->y : nullptr));
}

void add_squares(gpu &g, const void *values, size_t count, double *total, bool is_first) {
    add_up(g, squares_of{static_cast<const float *>(values)}, count, total, is_first);
}

double sum_of_squares(gpu &g, const void *values, size_t count) {
    double *total = scratch<double>(g, 1), result = 0;
    add_squares(g, values, count, total, true);
    download_bytes(g, &result, total, sizeof result);
    return result;
}

} // namespace tt
