/* A learner by itself, on two tensors of four values, with gradients that the test supplies. */
#include "support/network.h"
#include "support/support.h"
#include "train/learners/learner.h"

enum { COUNT = 4 };

#define SCHEDULE(...)                                                                              \
    ((tutti_schedule){(const double[]){__VA_ARGS__},                                               \
                      sizeof((double[]){__VA_ARGS__}) / sizeof(double)})

static const double start[COUNT] = {1, 2, 3, 4};
static const double gradients[2][COUNT] = {{5, -3, 3, -7}, {-1, -5, 7, 1}};

/* The learner has the second tensor alone. */
static struct {
    tutti_model *model;
    tt_sync_scope scope;
    tt_state state;
    tt_learner learner;
} rig;

static int close_rig(void **state) {
    (void)state;
    if (!rig.model) return 0;
    tt_learner_close(&rig.learner);
    tt_state_free(&rig.state);
    tt_device_release(rig.model->device, rig.scope.gradients);
    tt_model_destroy(rig.model);
    memset(&rig, 0, sizeof rig);
    return 0;
}

static void set(void *buffer, size_t tensor, const double *values) {
    tt_array array = tt_model_array(rig.model, &rig.model->layout.tensors.items[tensor], buffer);
    tt_array_set(&array, values, TT_DOUBLE);
}

static void get(tt_array array, double *values) {
    array.device->backend->download(array.device, (tt_view){array.data, 1, COUNT}, values,
                                    TT_DOUBLE);
}

static tt_array weights(size_t tensor) {
    return rig.model->tensors.arrays.items[tensor];
}

static void assert_holds(tt_array array, const double *expected) {
    double found[COUNT];
    get(array, found);
    for (size_t i = 0; i < COUNT; i++)
        assert_close(found[i], expected[i], 0);
}

static tutti_status open_rig(tutti_learner_options options) {
    close_rig(NULL);
    tutti_graph *graph = new_graph();
    parameter(graph, 1, COUNT);
    parameter(graph, 1, COUNT);
    assert_ok(tt_model_create(graph, &(tutti_model_options){0}, &rig.model));
    tutti_graph_destroy(graph);
    rig.scope = (tt_sync_scope){.model = rig.model,
                                .tensors = &rig.model->layout.tensors.items[1],
                                .n_tensors = 1,
                                .name = "learner7"};
    assert_ok(tt_device_alloc(rig.model->device, rig.model->layout.parameter_elements, "gradients",
                              &rig.scope.gradients));
    for (size_t i = 0; i < 2; i++)
        set(rig.model->values, i, start);
    set(rig.scope.gradients, 0, (double[]){100, 100, 100, 100});
    TT_TRY(tt_learner_open(&rig.learner, &options, rig.scope, &rig.state));
    tt_learner_start_epoch(&rig.learner, 0, 2);
    return TUTTI_OK;
}

/* Of 4 samples, and then of 2. */
static void step(size_t index) {
    set(rig.scope.gradients, 1, gradients[index]);
    tt_learner_update(&rig.learner, index ? (tt_amount){2, 2} : (tt_amount){4, 4},
                      (tt_moment){index});
}

static void unit_gain_momentum_gives_the_exact_values(void **state) {
    (void)state;
    static const double velocities[2][COUNT] = {{0.46875, -0.28125, 0.28125, -0.65625},
                                                {0.171875, -0.453125, 0.578125, -0.265625}};
    static const double values[2][2][COUNT] = {
        {{0.53125, 2.28125, 2.71875, 4.65625}, {0.359375, 2.734375, 2.140625, 4.921875}},
        {{0.4140625, 2.3515625, 2.6484375, 4.8203125}, {0.390625, 2.890625, 1.921875, 4.890625}}};
    for (int nesterov = 0; nesterov < 2; nesterov++) {
        assert_ok(open_rig((tutti_learner_options){
            .rate = SCHEDULE(0.125), .momentum = SCHEDULE(0.5), .nesterov = nesterov}));
        for (size_t i = 0; i < 2; i++) {
            step(i);
            assert_holds(rig.state.arrays.items[0], velocities[i]);
            assert_holds(weights(1), values[nesterov][i]);
        }
    }
}

static void open_rule(tutti_rule rule) {
    tutti_learner_options options = {.rule = rule, .rate = SCHEDULE(0.125)};
    tutti_schedule momentum = SCHEDULE(0.5);
    if (tt_rule_find(rule)->takes & TT_TAKES_MOMENTUM) options.momentum = momentum;
    assert_ok(open_rig(options));
}

static void reset_and_the_state_each_cover_all_that_it_remembers(void **state) {
    (void)state;
    for (tutti_rule rule = 0; tt_rule_find(rule); rule++) {
        static const double zeros[COUNT * 2];
        double fresh[COUNT];
        open_rule(rule);
        for (int round = 0; round < 3; round++) {
            set(rig.model->values, 1, start);
            step(0);
            step(1);
            if (round == 0) get(weights(1), fresh);
            assert_holds(weights(1), fresh);
            if (round == 0) tt_learner_reset(&rig.learner);
            for (size_t i = 0; round == 1 && i < rig.state.arrays.count; i++)
                tt_array_set(&rig.state.arrays.items[i], zeros, TT_DOUBLE);
        }
        assert_true(fresh[0] != start[0]);
        assert_holds(weights(0), start);
    }
}

static void state_is_for_its_own_tensors_under_its_rules_own_names(void **state) {
    (void)state;
    tt_state all = {0};
    for (tutti_rule rule = 0; tt_rule_find(rule); rule++) {
        open_rule(rule);
        for (size_t i = 0; i < rig.state.arrays.count; i++) {
            tt_array array = rig.state.arrays.items[i];
            assert_contains(array.name, array.device ? weights(1).name : "learner7/");
            for (size_t k = 0; k < all.arrays.count; k++)
                assert_string_not_equal(array.name, all.arrays.items[k].name);
            assert_ok(tt_state_add(&all, NULL, array));
        }
    }
    tt_state_free(&all);
    assert_ok(open_rig((tutti_learner_options){.momentum = SCHEDULE(0, 0)}));
    assert_int_equal(rig.state.arrays.count, 0);
}

static void the_global_norm_leaves_out_other_learners_tensors(void **state) {
    (void)state;
    assert_ok(open_rig((tutti_learner_options){
        .rate = SCHEDULE(1), .clip_per_sample = 1, .clipping = TUTTI_CLIP_GLOBAL_NORM}));
    set(rig.scope.gradients, 1, (double[]){2, -2, 2, 2});
    tt_learner_update(&rig.learner, (tt_amount){2, 2}, (tt_moment){0});
    assert_holds(weights(1), (double[]){0, 3, 2, 3});
}

static void l1_is_the_same_under_every_convention(void **state) {
    (void)state;
    for (tutti_rate_unit unit = 0; unit <= TUTTI_RATE_MEAN_GRADIENT; unit++) {
        assert_ok(open_rig(
            (tutti_learner_options){.rate = SCHEDULE(unit == TUTTI_RATE_PER_SAMPLE ? 0.25 : 0.5),
                                    .rate_unit = unit,
                                    .l1 = 3}));
        assert_close(rig.learner.rate, 0.25, 0);
        tt_learner_update(&rig.learner, (tt_amount){2, 2}, (tt_moment){0});
        assert_holds(weights(1), (double[]){0, 0.5, 1.5, 2.5});
    }
}

static void the_shapes_multiply_a_rate_that_is_set_later(void **state) {
    (void)state;
    assert_ok(open_rig(
        (tutti_learner_options){.warmup_steps = 4, .cosine_epochs = 3, .cosine_floor = 0.5}));
    assert_close(rig.learner.rate, 0, 0);
    rig.learner.rate = 8;
    assert_close(tt_learner_rate_at(&rig.learner, (tt_moment){0, 0}), 2, 1e-12);
    assert_close(tt_learner_rate_at(&rig.learner, (tt_moment){3, 0}), 8, 1e-12);
    assert_close(tt_learner_rate_at(&rig.learner, (tt_moment){1, 1.5}), 3, 1e-12);
    assert_close(tt_learner_rate_at(&rig.learner, (tt_moment){99, 7}), 4, 1e-12);
}

static void an_epoch_can_be_tried_on_a_copy(void **state) {
    (void)state;
    assert_ok(open_rig((tutti_learner_options){
        .rule = TUTTI_RULE_ADAM, .rate = SCHEDULE(1, 6), .rate_unit = TUTTI_RATE_MEAN_GRADIENT}));
    tt_learner copy = rig.learner;
    tt_learner_start_epoch(&copy, 1, 3);
    assert_close(copy.rate, 2, 0);
    step(0); /* Adam's first step is its rate, against the gradient */
    double found[COUNT];
    get(weights(1), found);
    assert_close(found[1], 3, 1e-6);
}

static void options_that_cannot_work_are_refused(void **state) {
    (void)state;
    const struct {
        tutti_learner_options options;
        const char *message;
    } faults[] = {
        {{.rule = TUTTI_RULE_ADADELTA + 1}, "no learning rule number 7"},
        {{.rate_unit = TUTTI_RATE_MEAN_GRADIENT + 1}, "no rate unit"},
        {{.clipping = TUTTI_CLIP_GLOBAL_NORM + 1}, "no kind of clipping"},
        {{.rate = SCHEDULE(1, -1)}, "the learning rate is -1"},
        {{.momentum = SCHEDULE(1), .momentum_unit = TUTTI_MOMENTUM_PER_STEP}, "momentum is 1"},
        {{.rule = TUTTI_RULE_ADAM, .variance = SCHEDULE(1)}, "variance's momentum is 1"},
        {{.rule = TUTTI_RULE_ADAM, .epsilon = 1e-60}, "epsilon is 1e-60"},
        {{.rule = TUTTI_RULE_ADAMW, .weight_decay = NAN}, "the weight decay is nan"},
        {{.rule = TUTTI_RULE_RMSPROP, .rmsprop.least = 11}, "11, is above its largest, 10"},
        {{.cosine_epochs = 1, .cosine_floor = 2}, "the floor of the cosine is 2"},
        {{.cosine_floor = 0.5}, "needs cosine_epochs"},
        {{.rule = TUTTI_RULE_ADAGRAD, .momentum = SCHEDULE(0.9)},
         "AdaGrad cannot use the option momentum"},
        {{.rule = TUTTI_RULE_ADADELTA, .no_unit_gain = true}, "no_unit_gain"},
        {{.rule = TUTTI_RULE_ADAM, .nesterov = true}, "nesterov"},
        {{.rule = TUTTI_RULE_ADAM, .weight_decay = 0.1}, "weight_decay"},
        {{.rule = TUTTI_RULE_FSADAGRAD, .epsilon = 0.1}, "epsilon"},
        {{.variance = SCHEDULE(0.9)}, "SGD cannot use the option variance"},
        {{.target_denominator = 1}, "target_denominator"},
        {{.no_average_multiplier = true}, "no_average_multiplier"},
        {{.rmsprop.most = 5}, "rmsprop"},
    };
    for (size_t i = 0; i < TT_COUNT(faults); i++)
        assert_fails(open_rig(faults[i].options), TUTTI_ERR_USAGE, faults[i].message);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unit_gain_momentum_gives_the_exact_values),
        cmocka_unit_test(reset_and_the_state_each_cover_all_that_it_remembers),
        cmocka_unit_test(state_is_for_its_own_tensors_under_its_rules_own_names),
        cmocka_unit_test(the_global_norm_leaves_out_other_learners_tensors),
        cmocka_unit_test(l1_is_the_same_under_every_convention),
        cmocka_unit_test(the_shapes_multiply_a_rate_that_is_set_later),
        cmocka_unit_test(an_epoch_can_be_tried_on_a_copy),
        cmocka_unit_test(options_that_cannot_work_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, close_rig);
}
