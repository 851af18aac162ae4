#include "train/learners/learner.h"

#include <math.h>

#include "base/random.h"
#include "base/schedule.h"

enum { STATE_ALIGNMENT = 16 }; /* in elements, so that no two threads share a cache line */

static bool ever_has_momentum(const tutti_learner_options *options) {
    for (size_t i = 0; i < options->momentum.count; i++)
        if (options->momentum.values[i] > 0) return true;
    return false;
}

/* Gives the tensor the next free part of the learner's arrays. */
static tutti_status add_array(tt_learner *learner, tt_state *state, const char *name,
                              tt_tensor tensor, void **address) {
    if (!name) return TUTTI_OK;
    tensor.offset = learner->array_elements;
    learner->array_elements += tt_round_up(tensor.count, STATE_ALIGNMENT);
    tt_array array = tt_model_array(learner->scope.model, &tensor, learner->arrays);
    *address = array.data;
    return tt_state_add(state, name, array);
}

static tutti_status allocate(tt_learner *learner, const char *velocity) {
    size_t n_arrays = velocity != NULL, elements = 0;
    for (size_t k = 0; k < TT_MOST_UPDATE_STATES; k++)
        n_arrays += learner->rule->states[k] != NULL;
    for (size_t i = 0; i < learner->scope.n_tensors; i++)
        elements += tt_round_up(learner->scope.tensors[i].count, STATE_ALIGNMENT);
    learner->tensors = TT_ARENA_NEW(&learner->arena, tt_update_arrays, learner->scope.n_tensors);
    if (!learner->tensors) return TT_NO_MEMORY();
    const tt_device *device = learner->scope.model->device;
    TT_TRY(tt_device_alloc(device, n_arrays * elements + STATE_ALIGNMENT, "a learner's state",
                           &learner->arrays));
    learner->squares = tt_device_at(device, learner->arrays, n_arrays * elements);
    return TUTTI_OK;
}

static tutti_status open_tensors(tt_learner *learner, tt_state *state) {
    const tutti_model *model = learner->scope.model;
    const char *velocity = ever_has_momentum(&learner->options) ? learner->rule->velocity : NULL;
    TT_TRY(allocate(learner, velocity));
    for (size_t i = 0; i < learner->scope.n_tensors; i++) {
        tt_tensor tensor = learner->scope.tensors[i];
        tt_update_arrays *on = &learner->tensors[i];
        on->count = tensor.count;
        on->values = tt_device_at(model->device, model->values, tensor.offset);
        on->gradient = tt_device_at(model->device, learner->scope.gradients, tensor.offset);
        TT_TRY(add_array(learner, state, velocity, tensor, &on->velocity));
        for (size_t k = 0; k < TT_MOST_UPDATE_STATES; k++)
            TT_TRY(add_array(learner, state, learner->rule->states[k], tensor, &on->state[k]));
    }
    return TUTTI_OK;
}

tutti_status tt_learner_open(tt_learner *learner, const tutti_learner_options *options,
                             tt_sync_scope scope, tt_state *state) {
    *learner = (tt_learner){*options, tt_rule_find(options->rule), .scope = scope};
    TT_TRY(tt_learner_options_adopt(&learner->options, &learner->arena));
    TT_TRY(open_tensors(learner, state));
    if (!learner->rule->memory) return TUTTI_OK;
    return tt_state_add(state, scope.name,
                        TT_HOST_ARRAY(learner->rule->memory, &learner->memory, TT_DOUBLE));
}

void tt_learner_close(tt_learner *learner) {
    if (learner->arrays) tt_device_release(learner->scope.model->device, learner->arrays);
    tt_arena_free(&learner->arena);
}

static tt_retention retention_of(double value, tutti_momentum_unit unit, double minibatch_size) {
    if (value == 0 || unit == TUTTI_MOMENTUM_PER_STEP) return (tt_retention){value, 0};
    if (unit == TUTTI_MOMENTUM_TIME_CONSTANT) return (tt_retention){1, -1 / value};
    return (tt_retention){1,
                          log(value) / (unit == TUTTI_MOMENTUM_PER_MINIBATCH ? minibatch_size : 1)};
}

/* Stays below 1, where nothing new would enter an average and Adam would divide 0 by 0. */
static double retained(tt_retention retention, double n_samples) {
    return fmin(retention.per_step * exp(retention.log_per_sample * n_samples), nextafter(1, 0));
}

void tt_learner_start_epoch(tt_learner *learner, uint64_t epoch, uint64_t minibatch_size) {
    const tutti_learner_options *o = &learner->options;
    double size = learner->minibatch_size = (double)minibatch_size;
    learner->rate = tt_schedule_at(o->rate, epoch, 0);
    if (o->rate_unit != TUTTI_RATE_PER_SAMPLE) learner->rate /= size;
    learner->momentum = retention_of(tt_schedule_at(o->momentum, epoch, 0), o->momentum_unit, size);
    learner->variance = retention_of(tt_schedule_at(o->variance, epoch, 0), o->variance_unit, size);
}

double tt_learner_momentum(const tt_learner *learner, double n_samples) {
    return retained(learner->momentum, n_samples);
}

double tt_learner_rate_at(const tt_learner *learner, tt_moment moment) {
    const tutti_learner_options *o = &learner->options;
    double rate = learner->rate;
    if (moment.step < o->warmup_steps) rate *= (double)(moment.step + 1) / (double)o->warmup_steps;
    if (o->cosine_epochs == 0) return rate;
    double height = (1 + cos(M_PI * fmin(1, moment.epochs / o->cosine_epochs))) / 2;
    return rate * (o->cosine_floor + (1 - o->cosine_floor) * height);
}

/* A rate per minibatch is for the mean gradient, whatever the loss's samples weigh. */
static double step_size(const tt_learner *learner, tt_amount amount, tt_moment moment) {
    double rate = tt_learner_rate_at(learner, moment);
    switch (learner->options.rate_unit) {
    case TUTTI_RATE_PER_SAMPLE: return rate;
    case TUTTI_RATE_MEAN_GRADIENT: return rate * learner->minibatch_size;
    case TUTTI_RATE_PER_ACTUAL_MINIBATCH: return rate * learner->minibatch_size / amount.weight;
    default: return rate * (amount.samples / amount.weight);
    }
}

/* All of the instruction that is the same for every tensor. It advances the rule's memory. */
static tt_update prepare(tt_learner *learner, tt_amount amount, tt_moment moment) {
    const tutti_learner_options *o = &learner->options;
    /* How many samples' worth of gradient the rule sees. */
    double weight = o->rate_unit == TUTTI_RATE_MEAN_GRADIENT ? 1 : amount.weight;
    double rate = step_size(learner, amount, moment);
    double momentum = tt_learner_momentum(learner, amount.samples);
    bool clamps = o->clip_per_sample > 0 && o->clipping == TUTTI_CLIP_VALUES;
    tt_update u = {.rule = learner->rule->instruction,
                   .gradient_scale = weight / amount.weight,
                   .clip = clamps ? o->clip_per_sample * weight : INFINITY,
                   .l2 = o->l2 * weight,
                   .rate = rate,
                   .momentum = momentum,
                   .gain = o->no_unit_gain ? 1 : 1 - momentum,
                   .variance = retained(learner->variance, amount.samples),
                   .epsilon = o->epsilon,
                   .averages =
                       (learner->rule->takes & TT_TAKES_AVERAGE) && !o->no_average_multiplier,
                   .noise = o->noise,
                   .shrink = rate * o->l1 * weight};
    if (learner->rule->prepare) learner->rule->prepare(o, amount.weight, &learner->memory, &u);
    return u;
}

/* Has the update bring these tensors' gradients within the limit, if it clips in this way. */
static void clip_norm(const tt_learner *learner, tutti_clipping clipping, tt_range tensors,
                      double weight, tt_update *update) {
    double limit = learner->options.clip_per_sample * weight;
    if (limit == 0 || learner->options.clipping != clipping) return;
    for (size_t i = tensors.begin; i < tensors.end; i++)
        tt_device_add_squares(learner->scope.model->device, learner->tensors[i].gradient,
                              learner->tensors[i].count, learner->squares, i == tensors.begin);
    update->squares = learner->squares;
    update->norm_limit = limit;
}

bool tt_learner_needs_all_gradients(const tt_learner *learner) {
    return learner->options.clip_per_sample > 0 &&
           learner->options.clipping == TUTTI_CLIP_GLOBAL_NORM;
}

tt_lesson tt_learner_begin(tt_learner *learner, tt_amount amount, tt_moment moment) {
    tt_range all = {0, learner->scope.n_tensors};
    tt_lesson lesson = {prepare(learner, amount, moment), amount.weight, moment.key};
    clip_norm(learner, TUTTI_CLIP_GLOBAL_NORM, all, amount.weight, &lesson.update);
    return lesson;
}

bool tt_learner_apply(tt_learner *learner, const tt_lesson *lesson, size_t tensor) {
    tt_device *device = learner->scope.model->device;
    tt_update u = lesson->update;
    u.on = learner->tensors[tensor];
    clip_norm(learner, TUTTI_CLIP_TENSOR_NORMS, (tt_range){tensor, tensor + 1}, lesson->weight, &u);
    double multiplier =
        tt_graph_node(learner->scope.model->graph, learner->scope.tensors[tensor].node)
            ->rate_multiplier;
    u.rate *= multiplier;
    u.decay *= multiplier;
    u.shrink *= multiplier;
    u.noise_key = tt_random(lesson->key, (uint64_t)learner->scope.tensors[tensor].node);
    return device->backend->update(device, &u);
}

const tt_tensor *tt_learner_update(tt_learner *learner, tt_amount amount, tt_moment moment) {
    tt_lesson lesson = tt_learner_begin(learner, amount, moment);
    for (size_t i = 0; i < learner->scope.n_tensors; i++)
        if (!tt_learner_apply(learner, &lesson, i)) return &learner->scope.tensors[i];
    return NULL;
}

void tt_learner_reset(tt_learner *learner) {
    tt_device *device = learner->scope.model->device;
    device->backend->blend(device, &(tt_blend){learner->array_elements, learner->arrays});
    learner->memory = (tt_rule_memory){0};
}
