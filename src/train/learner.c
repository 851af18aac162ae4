#include "train/learner.h"

#include <math.h>

#include "base/random.h"
#include "base/schedule.h"

static tutti_status adopt_options(tt_learner *learner) {
    tutti_learner_options *o = &learner->options;
    bool in_samples = o->momentum_unit == TUTTI_MOMENTUM_TIME_CONSTANT;
    TT_TRY(tt_schedule_adopt(&o->rate, &learner->arena, "the learning rate", 0, INFINITY));
    TT_TRY(
        tt_schedule_adopt(&o->momentum, &learner->arena, "momentum", 0, in_samples ? INFINITY : 1));
    if (o->clip_per_sample == INFINITY) o->clip_per_sample = 0;
    TT_TRY(tt_check_range(o->clip_per_sample, "the clipping threshold", 0, INFINITY));
    TT_TRY(tt_check_range(o->l1, "the L1 weight", 0, INFINITY));
    TT_TRY(tt_check_range(o->l2, "the L2 weight", 0, INFINITY));
    return tt_check_range(o->noise, "the noise", 0, INFINITY);
}

static bool ever_has_momentum(const tutti_learner_options *options) {
    for (size_t i = 0; i < options->momentum.count; i++)
        if (options->momentum.values[i] > 0) return true;
    return false;
}

tutti_status tt_learner_open(tt_learner *learner, const tutti_learner_options *options,
                             tt_sync_scope scope, tt_state *state) {
    *learner = (tt_learner){*options, .scope = scope};
    TT_TRY(adopt_options(learner));
    if (!ever_has_momentum(options)) return TUTTI_OK;
    const tutti_model *model = scope.model;
    TT_TRY(tt_device_alloc(model->device, model->layout.parameter_elements, "momentum",
                           &learner->velocity));
    for (size_t i = 0; i < scope.n_tensors; i++)
        TT_TRY(tt_state_add(state, "velocity",
                            tt_model_array(model, &scope.tensors[i], learner->velocity)));
    return TUTTI_OK;
}

void tt_learner_close(tt_learner *learner) {
    if (learner->velocity) tt_device_release(learner->scope.model->device, learner->velocity);
    tt_arena_free(&learner->arena);
}

static double log_momentum_per_sample(double value, tutti_momentum_unit unit, double minibatch) {
    if (value == 0) return -INFINITY;
    if (unit == TUTTI_MOMENTUM_TIME_CONSTANT) return -1 / value;
    return log(value) / (unit == TUTTI_MOMENTUM_PER_MINIBATCH ? minibatch : 1);
}

void tt_learner_start_epoch(tt_learner *learner, uint64_t epoch, uint64_t minibatch_size) {
    const tutti_learner_options *o = &learner->options;
    double size = (double)minibatch_size;
    learner->rate = tt_schedule_at(o->rate, epoch, 0);
    if (o->rate_unit == TUTTI_RATE_PER_MINIBATCH) learner->rate /= size;
    learner->log_momentum =
        log_momentum_per_sample(tt_schedule_at(o->momentum, epoch, 0), o->momentum_unit, size);
}

double tt_learner_momentum(const tt_learner *learner, double n_samples) {
    return exp(learner->log_momentum * n_samples);
}

static void set_clipping(const tt_learner *learner, double n_samples, tt_update *update) {
    double limit = learner->options.clip_per_sample * n_samples;
    update->gradient_scale = 1;
    update->clip = limit > 0 && !learner->options.clip_by_norm ? limit : INFINITY;
    if (limit == 0 || !learner->options.clip_by_norm) return;
    tt_device *device = learner->scope.model->device;
    double norm = sqrt(device->backend->sum_of_squares(device, update->gradient, update->count));
    if (norm > limit) update->gradient_scale = limit / norm;
}

void tt_learner_update(tt_learner *learner, double n_samples, tt_moment moment) {
    const tutti_learner_options *o = &learner->options;
    tutti_model *model = learner->scope.model;
    tt_device *device = model->device;
    double momentum = tt_learner_momentum(learner, n_samples);
    tt_update update = {.l2 = o->l2 * n_samples,
                        .rate = (1 - momentum) * learner->rate,
                        .momentum = momentum,
                        .nesterov = o->nesterov,
                        .noise = o->noise,
                        .shrink = learner->rate * o->l1 * n_samples};
    for (size_t i = 0; i < learner->scope.n_tensors; i++) {
        const tt_tensor *tensor = &learner->scope.tensors[i];
        update.count = tensor->count;
        update.values = tt_device_at(device, model->values, tensor->offset);
        update.gradient = tt_device_at(device, learner->scope.gradients, tensor->offset);
        if (learner->velocity)
            update.velocity = tt_device_at(device, learner->velocity, tensor->offset);
        update.noise_key = tt_random(moment.key, (uint64_t)tensor->node);
        set_clipping(learner, n_samples, &update);
        device->backend->update(device, &update);
    }
}

void tt_learner_reset(tt_learner *learner) {
    tutti_model *model = learner->scope.model;
    if (!learner->velocity) return;
    model->device->backend->blend(model->device,
                                  &(tt_blend){model->layout.parameter_elements, learner->velocity});
}
