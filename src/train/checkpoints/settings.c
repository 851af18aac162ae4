#include "train/checkpoints/settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "data/hash.h"
#include "data/index/corpus.h"
#include "data/order/sampler.h"
#include "data/reader.h"

typedef struct recorder {
    json_t *settings;
    size_t learner;
    tt_text value;
    bool failed;
} recorder;

/* Takes the value that has been worded, unless it is empty. */
static void record(recorder *r, const char *key) {
    tt_text name = {0};
    tt_text_format(&name, "%s", key);
    if (r->learner > 0) tt_text_format(&name, " of learner %zu", r->learner);
    if (r->value.length)
        r->failed |= json_object_set_new(r->settings, tt_text_string(&name),
                                         json_string(r->value.bytes)) != 0;
    r->failed |= name.out_of_memory || r->value.out_of_memory;
    tt_text_clear(&r->value);
    tt_text_free(&name);
}

static void add_text(recorder *r, const char *key, const char *text) {
    if (text) tt_text_format(&r->value, "%s", text);
    record(r, key);
}

static void add_flag(recorder *r, const char *key, bool is_set) {
    add_text(r, key, is_set ? "true" : NULL);
}

static void add_count(recorder *r, const char *key, uint64_t count) {
    if (count) tt_text_format(&r->value, "%" PRIu64, count);
    record(r, key);
}

/* With the digits of a float, which is what a config's momentum has been rounded to. */
static void word_real(tt_text *text, double value) {
    size_t start = text->length;
    tt_text_format(text, value == floor(value) && fabs(value) < 1e15 ? "%.0f" : "%.7g", value);
    char *comma = text->bytes ? strchr(text->bytes + start, ',') : NULL; /* of the locale */
    if (comma) *comma = '.';
}

static void add_real(recorder *r, const char *key, double value) {
    if (value != 0) word_real(&r->value, value);
    record(r, key);
}

static void add_schedule(recorder *r, const char *key, tutti_schedule schedule) {
    for (size_t i = 0, end = 0; i < schedule.count; i = end) {
        while (end < schedule.count && (end == i || schedule.values[end] == schedule.values[i]))
            end++;
        if (i > 0) tt_text_format(&r->value, ":");
        word_real(&r->value, schedule.values[i]);
        if (end - i > 1) tt_text_format(&r->value, "*%zu", end - i);
    }
    record(r, key);
}

static tutti_status finish(recorder *r) {
    tt_text_free(&r->value);
    return r->failed ? TT_NO_MEMORY() : TUTTI_OK;
}

/* The names of an enum's values, in order. */
#define NAME_OF(value, ...)                                                                        \
    name_at((const char *const[]){__VA_ARGS__},                                                    \
            sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *), (size_t)(value))

static const char *name_at(const char *const *names, size_t count, size_t index) {
    return index < count ? names[index] : "other";
}

static void add_gradient_exchange(recorder *r, const tutti_gradient_options *o) {
    add_text(r, "compression", NAME_OF(o->compression, NULL, "threshold", "powerSGD"));
    add_schedule(r, "gradientBits", o->bits);
    add_flag(r, "useBufferedAsyncGradientAggregation", o->buffered);
    add_text(r, "useZeroThresholdFor1BitQuantization", o->split_at_mean ? "false" : NULL);
    add_real(r, "threshold", o->threshold);
    add_real(r, "density", o->density);
    add_count(r, "rank", o->rank);
    add_count(r, "uncompressedSteps", o->uncompressed_steps);
}

static void add_model_exchange(recorder *r, const tutti_sync_options *o) {
    const tutti_block_momentum_options *block = &o->block_momentum;
    add_schedule(r, NAME_OF(o->block_unit, "blockSize", "blockSizePerWorker", "blockSteps"),
                 o->block_size);
    add_flag(r, "SimModelAverage", o->averaging.equal_weights);
    add_text(r, "blockMomentumForm", NAME_OF(block->form, NULL, "classical", "twoModels"));
    add_schedule(r,
                 block->as_time_constant ? "blockMomentumAsTimeConstant" : "blockMomentumPerSync",
                 block->momentum);
    add_real(r, "blockLearningRate", block->rate);
    add_text(r, "resetSGDMomentum", block->keep_learner_state ? "false" : NULL);
    add_real(r, "elasticRate", o->elastic.rate);
    add_flag(r, "UsePipeline", o->asgd.pipeline);
    add_text(r, "adjustType", NAME_OF(o->asgd.ramp, NULL, "linearly", "staircase"));
    add_real(r, "adjustCoefficient", o->asgd.ramp_start);
    add_count(r, "adjustPerMinibatches", o->asgd.ramp_pushes);
}

static void add_rule(recorder *r, const tutti_learner_options *o) {
    add_text(
        r, "gradUpdateType",
        NAME_OF(o->rule, "None", "AdaGrad", "RmsProp", "FSAdaGrad", "Adam", "AdamW", "AdaDelta"));
    add_schedule(r,
                 NAME_OF(o->momentum_unit, "momentumPerMB", "momentumPerSample",
                         "momentumAsTimeConstant", "momentumPerStep"),
                 o->momentum);
    add_schedule(r,
                 NAME_OF(o->variance_unit, "variancePerMB", "variancePerSample",
                         "varianceTimeConstant", "variancePerStep"),
                 o->variance);
    add_text(r, "unitGain", o->no_unit_gain ? "false" : NULL);
    add_flag(r, "useNAG", o->nesterov);
    add_real(r, "epsilon", o->epsilon);
    add_real(r, "weightDecay", o->weight_decay);
    add_real(r, "fsAdagradTargetAvDenom", o->target_denominator);
    add_text(r, "normWithAveMultiplier", o->no_average_multiplier ? "false" : NULL);
    add_real(r, "rms_wgt_inc", o->rmsprop.increase);
    add_real(r, "rms_wgt_dec", o->rmsprop.decrease);
    add_real(r, "rms_wgt_min", o->rmsprop.least);
    add_real(r, "rms_wgt_max", o->rmsprop.most);
}

static void add_learner(recorder *r, const tutti_learner_options *o) {
    bool is_per_sample = o->rate_unit == TUTTI_RATE_PER_SAMPLE;
    add_schedule(r, is_per_sample ? "learningRatesPerSample" : "learningRatesPerMB", o->rate);
    add_text(r, "rateConvention", NAME_OF(o->rate_unit, NULL, NULL, "actualMB", "meanGradient"));
    add_count(r, "warmupSteps", o->warmup_steps);
    add_real(r, "cosineEpochs", o->cosine_epochs);
    add_real(r, "cosineFloor", o->cosine_floor);
    add_rule(r, o);
    add_real(
        r, o->clipping == TUTTI_CLIP_GLOBAL_NORM ? "clipGlobalNorm" : "clippingThresholdPerSample",
        o->clip_per_sample);
    add_text(r, "gradientClippingWithTruncation",
             o->clipping == TUTTI_CLIP_TENSOR_NORMS ? "false" : NULL);
    add_real(r, "L1RegWeight", o->l1);
    add_real(r, "L2RegWeight", o->l2);
    add_real(r, "gaussianNoiseInjectStd", o->noise);
    add_text(r, "parallelizationMethod",
             NAME_OF(o->sync.method, "DataParallelSGD", "ModelAveragingSGD", "BlockMomentumSGD",
                     "ElasticAveragingSGD", "AsyncElasticAveragingSGD", "DataParallelASGD"));
    if (o->sync.method == TUTTI_SYNC_GRADIENTS)
        add_gradient_exchange(r, &o->sync.gradients);
    else
        add_model_exchange(r, &o->sync);
}

tutti_status tt_settings_of_trainer(json_t *settings, const tutti_trainer_options *o) {
    recorder r = {settings};
    bool is_truncated = false;
    for (size_t i = 0; i < o->truncation.count; i++)
        is_truncated |= o->truncation.values[i] > 0;
    tt_text_format(&r.value, "%" PRIu64, o->seed);
    record(&r, "seed");
    add_flag(&r, "truncated", is_truncated);
    add_flag(&r, "reproducible", o->reproducible);
    add_text(&r, "trainCriterionNodeName", o->loss);
    add_text(&r, "evalCriterionNodeName", o->metric);
    add_schedule(&r, "minibatchSize", o->minibatch_size);
    add_schedule(&r, "nbruttsineachrecurrentiter", o->minibatch_sequences);
    add_schedule(&r, "truncationLength", o->truncation);
    add_schedule(&r, "dropoutRate", o->dropout);
    add_count(&r, "parallelizationStartEpoch", o->warm_epochs ? o->warm_epochs + 1 : 0);
    add_count(&r, "numSubminibatches", o->sub_minibatches > 1 ? o->sub_minibatches : 0);
    add_count(&r, "maxSamplesInRAM", o->max_samples_at_once);
    for (size_t i = 0; i < o->n_freeze; i++)
        tt_text_format(&r.value, "%s%s", i ? ":" : "", o->freeze[i]);
    record(&r, "freezeLayers");
    add_real(&r, "adaptationRegWeight", o->adaptation.weight);
    for (; r.learner < o->n_learners; r.learner++)
        add_learner(&r, &o->learners[r.learner]);
    return finish(&r);
}

static void add_data(recorder *r, const char *key, const tutti_reader *reader) {
    if (reader)
        tt_text_format(&r->value, "%" PRIu64 " samples with the digest %016" PRIx64,
                       tt_reader_samples(reader), tt_reader_digest(reader));
    record(r, key);
}

tutti_status tt_settings_of_data(json_t *settings, const tutti_reader *reader) {
    recorder r = {settings};
    add_data(&r, "the data", reader);
    return finish(&r);
}

static void add_order(recorder *r, const tutti_reader_options *o) {
    add_text(r, "sampler", NAME_OF(o->sampling.kind, NULL, "uniform", "balanced", "weighted"));
    add_flag(r, "randomize", o->shuffle);
    add_count(r, "randomizationSeed", o->seed);
    if (o->window_samples || o->window_chunks)
        tt_text_format(&r->value, "%" PRIu64 " %s",
                       o->window_samples ? o->window_samples : o->window_chunks,
                       o->window_samples ? "samples" : "chunks");
    record(r, "randomizationWindow");
    add_count(r, "chunkSizeInBytes", o->chunk_bytes);
    add_text(r, "frameMode", o->frame_mode ? "true" : "false");
    add_text(r, "miniBatchMode", o->drop_last_partial ? "full" : "partial");
}

/* Too many weights to read are given by their digest. */
static void add_sampler(recorder *r, const tt_sampler *sampler) {
    enum { MOST_SHOWN = 16 };
    if (!sampler->labels) return;
    const tt_column_info *labels =
        &sampler->corpus->infos[sampler->labels - sampler->corpus->columns];
    add_text(r, "samplerLabels", labels->name);
    if (sampler->kind != TUTTI_SAMPLE_WEIGHTED) return;
    if (labels->dim > MOST_SHOWN)
        tt_text_format(&r->value, "a list with the digest %016" PRIx64,
                       tt_hash_bytes(0, sampler->class_weights, labels->dim * sizeof(double)));
    add_schedule(
        r, "labelWeights",
        (tutti_schedule){sampler->class_weights, labels->dim > MOST_SHOWN ? 0 : labels->dim});
}

/* An even context follows from the size of the network's input. */
static void add_inputs(recorder *r, const tt_corpus *corpus) {
    const tt_column_info *end = corpus->infos + corpus->n_columns;
    for (const tt_column_info *c = corpus->infos; c < end; c++)
        if (c->context_left != c->context_right)
            tt_text_format(&r->value, "%s%zu:%zu for %s", r->value.length ? ", " : "",
                           c->context_left, c->context_right, c->name);
    record(r, "contextWindow");
    for (const tt_column_info *c = corpus->infos; c < end; c++)
        if (c->cmvn)
            tt_text_format(&r->value, "%s%s for %s", r->value.length ? ", " : "",
                           NAME_OF(c->cmvn, NULL, "mean", "meanVariance"), c->name);
    record(r, "cmvn");
}

static void add_features(recorder *r, const tt_corpus *corpus) {
    for (size_t i = 0; i < corpus->n_columns; i++)
        for (const char *at = corpus->infos[i].front_end; at && *at; at++)
            tt_text_append(&r->value, *at == '\n' ? " " : at, 1);
    record(r, "the front end");
    for (size_t i = 0; i < corpus->n_columns; i++) {
        const tutti_mask_options *masks = &corpus->columns[i].masks;
        if (masks->n_frequency_masks || masks->n_time_masks)
            tt_text_format(&r->value, "%s%zu masks of up to %zu bins and %zu of up to %zu frames",
                           r->value.length ? ", " : "", masks->n_frequency_masks,
                           masks->frequency_width, masks->n_time_masks, masks->time_width);
    }
    record(r, "SpecAugment");
    add_schedule(r, "speedPerturbation",
                 (tutti_schedule){corpus->augmentation.speeds, corpus->augmentation.n_speeds});
}

static void add_adjustment(recorder *r, const tutti_adjust_options *o) {
    add_text(r, "autoAdjustLR",
             NAME_OF(o->rate_control, NULL, "adjustAfterEpoch", "searchBeforeEpoch"));
    add_flag(r, "autoAdjustMinibatch", o->search_minibatch);
    if (o->rate_control != TUTTI_RATE_AFTER_EPOCH) return;
    add_count(r, "learnRateAdjustInterval", o->interval);
    add_real(r, "reduceLearnRateIfImproveLessThan", o->decrease_below);
    add_real(r, "learnRateDecreaseFactor", o->decrease_factor);
    add_real(r, "increaseLearnRateIfImproveMoreThan", o->increase_above);
    add_real(r, "learnRateIncreaseFactor", o->increase_factor);
    add_text(r, "loadBestModel", o->roll_back ? "true" : "false");
    add_flag(r, "continueReduce", o->keep_decreasing);
}

tutti_status tt_settings_of_fit(json_t *settings, const tutti_fit_options *o) {
    recorder r = {settings};
    add_count(&r, "maxEpochs", o->epochs);
    add_count(&r, "epochSize", o->epoch_size);
    add_real(&r, "minLearningRatePerSample", o->min_rate);
    add_data(&r, "the training data", o->data);
    add_data(&r, "the validation data", o->validation);
    add_order(&r, tt_reader_options(o->data));
    add_sampler(&r, tt_reader_sampler(o->data));
    add_inputs(&r, tt_reader_corpus(o->data));
    add_features(&r, tt_reader_corpus(o->data));
    if (o->adjust) add_adjustment(&r, o->adjust);
    return finish(&r);
}
