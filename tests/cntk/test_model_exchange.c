/* From the blocks of the methods that exchange models to the options of the public API. */
#include <stdio.h>

#include "fixture.h"

static const tutti_sync_options *options(void) {
    return &plan.commands[0].train.learner.sync;
}

static tutti_status plan_method(const char *method, const char *keys) {
    char text[512];
    snprintf(text, sizeof text,
             "parallelTrain=true; train=[SGD=[ParallelTrain=[parallelizationMethod=%s; %s=[%s]]]]",
             method, method, keys);
    return plan_example(text);
}

static void a_method_needs_no_block_of_its_own(void **state) {
    (void)state;
    assert_ok(
        plan_example("parallelTrain=true; blockSize=70; train=[SGD=[ParallelTrain=["
                     "parallelizationMethod=blockmomentumsgd; parallelizationStartEpoch=3]]]"));
    assert_string_equal(notices(), "");
    assert_int_equal(options()->method, TUTTI_SYNC_BLOCK_MOMENTUM);
    assert_close(options()->block_size.values[0], 70, 0);
    assert_int_equal(options()->block_momentum.form, TUTTI_BLOCK_CNTK_NESTEROV);
    assert_false(options()->block_momentum.keep_learner_state);
    assert_int_equal(plan.commands[0].train.trainer.warm_epochs, 2);
}

static void old_names_count_per_worker(void **state) {
    (void)state;
    static const char *const keys[] = {"syncFrequencyInFrames=9:7", "syncPeriod=9:7",
                                       "syncPeriodPerWorker=9:7; blockSize=\"\""};
    for (size_t i = 0; i < TT_COUNT(keys); i++) {
        assert_ok(plan_method("ModelAveragingSGD", keys[i]));
        assert_string_equal(notices(), "");
        assert_int_equal(options()->block_unit, TUTTI_BLOCK_SAMPLES_PER_WORKER);
        assert_close(options()->block_size.values[1], 7, 0);
    }
}

static void a_ramp_is_a_staircase_unless_it_says_otherwise(void **state) {
    (void)state;
    assert_ok(plan_method("DataParallelASGD", "UsePipeline=true"));
    assert_true(options()->asgd.pipeline && options()->asgd.ramp == TUTTI_RAMP_NONE);
    assert_ok(plan_method("DataParallelASGD", "AdjustLearningRateAtBeginning=[]"));
    assert_int_equal(options()->asgd.ramp, TUTTI_RAMP_STAIRCASE);
    assert_ok(plan_method("DataParallelASGD", "AdjustLearningRateAtBeginning=[adjustType=linearly;"
                                              "adjustCoefficient=0.5; adjustPerMinibatches=9]"));
    assert_int_equal(options()->asgd.ramp, TUTTI_RAMP_LINEAR);
    assert_true(options()->asgd.ramp_start == 0.5 && options()->asgd.ramp_pushes == 9);
}

static void keys_without_effect_are_warned_of(void **state) {
    (void)state;
    assert_ok(plan_method("DataParallelASGD", "SimModelAverage=true; UsePipeline=true"));
    assert_contains(notices(), "UsePipeline has no effect");
    assert_ok(plan_method("ModelAveragingSGD", "blockLearningRate=2"));
    assert_contains(notices(), "it belongs in the BlockMomentumSGD block");
}

static void bad_settings_are_refused_with_the_reason(void **state) {
    (void)state;
    static const char *const faults[][3] = {
        {"ModelAveragingSGD", "blockSize=0", "blockSize = 0: must be at least 1"},
        {"ModelAveragingSGD", "blockSteps=1.5", "whole number"},
        {"ModelAveragingSGD", "blockSize=8; blockSizePerWorker=4", "blockSize is set too"},
        {"BlockMomentumSGD", "blockMomentumPerSync=1", "below 1"},
        {"BlockMomentumSGD", "blockMomentumPerSync=0; blockMomentumAsTimeConstant=5", "set too"},
        {"BlockMomentumSGD", "blockLearningRate=0", "blockLearningRate = 0"},
        {"BlockMomentumSGD", "blockLearningRate=1#INF", "must be finite"},
        {"BlockMomentumSGD", "blockMomentumForm=new", "classical"},
        {"ElasticAveragingSGD", "elasticRate=0", "elasticRate = 0"},
        {"AsyncElasticAveragingSGD", "elasticRate=1", "stability bound"},
        {"DataParallelASGD", "AdjustLearningRateAtBeginning=[adjustCoefficient=2]", "at most 1"},
    };
    for (size_t i = 0; i < TT_COUNT(faults); i++) {
        assert_fails(plan_method(faults[i][0], faults[i][1]), TUTTI_ERR_USAGE, faults[i][2]);
        assert_contains(tt_error_message(), "argument '");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_needs_no_block_of_its_own),
        cmocka_unit_test(old_names_count_per_worker),
        cmocka_unit_test(a_ramp_is_a_staircase_unless_it_says_otherwise),
        cmocka_unit_test(keys_without_effect_are_warned_of),
        cmocka_unit_test(bad_settings_are_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
