/* The learner's keys: what draws a warning, and what is rejected. */
#include "fixture.h"

typedef struct example {
    const char *keys, *message;
} example;

static void a_key_that_the_rule_does_not_use_draws_a_warning(void **state) {
    (void)state;
    static const example examples[] = {
        {"gradUpdateType=AdaGrad; momentumPerMB=0.9",
         "momentumPerMB has no effect with gradUpdateType = AdaGrad"},
        {"gradUpdateType=RmsProp; momentumAsTimeConstant=9", "momentumAsTimeConstant has no"},
        {"gradUpdateType=RmsProp; varianceTimeConstant=9", "varianceTimeConstant has no"},
        {"gradUpdateType=AdaDelta; unitGain=false", "unitGain has no"},
        {"gradUpdateType=FSAdaGrad; epsilon=1", "epsilon has no"},
        {"gradUpdateType=Adam; useNAG=true", "useNAG has no"},
        {"gradUpdateType=Adam; weightDecay=0.1", "weightDecay has no"},
        {"gradUpdateType=Adam; rms_gamma=0.9", "rms_gamma has no"},
        {"rms_wgt_max=2", "rms_wgt_max has no effect with gradUpdateType = None"},
        {"normWithAveMultiplier=false", "normWithAveMultiplier has no"},
        {"fsAdagradTargetAvDenom=2", "fsAdagradTargetAvDenom has no"},
        {"clipGlobalNorm=1; gradientClippingWithTruncation=true", "WithTruncation has no"},
        {"cosineEpochs=0.5", "the learning rate is 0 after 0.5 of the"},
    };
    for (size_t i = 0; i < TT_COUNT(examples); i++) {
        assert_ok(plan_example(examples[i].keys));
        assert_contains(notices(), examples[i].message);
    }
    assert_ok(plan_example("gradUpdateType=AdaGrad; momentumPerMB=\"\""));
    assert_string_equal(notices(), "");
}

static void bad_values_and_contradictions_are_rejected(void **state) {
    (void)state;
    static const example examples[] = {
        {"gradUpdateType=Lion", "takes None, AdaGrad, RmsProp, FSAdaGrad, Adam, AdamW, AdaDelta"},
        {"gradUpdateType=Adam; useAdagrad=true", "gradUpdateType is set too"},
        {"gradUpdateType=Adam; variancePerStep=1", "below 1"},
        {"gradUpdateType=Adam; variancePerStep=0.9; varianceTimeConstant=9", "is set too"},
        {"gradUpdateType=Adam; epsilon=0", "must be above 0"},
        {"gradUpdateType=Adam; epsilon=1e-60", "must be between"},
        {"gradUpdateType=RmsProp; rms_wgt_min=3; rms_wgt_max=2", "not be above rms_wgt_max"},
        {"gradUpdateType=RmsProp; rms_wgt_max=0.05", "rms_wgt_max = 0.05: rms_wgt_min, 0.1,"},
        {"momentumPerStep=0.9; momentumPerMB=0.9", "momentumPerMB is set too"},
        {"rateConvention=mean", "takes configuredMB, actualMB, meanGradient"},
        {"train=[SGD=[learningRatesPerMB=\"\"; learningRatesPerSample=1; rateConvention=actualMB]]",
         "applies to learningRatesPerMB"},
        {"warmupSteps=-1", "warmupSteps = -1"},
        {"cosineFloor=0.1", "needs cosineEpochs"},
        {"clipGlobalNorm=1; clippingThresholdPerSample=1", "clippingThresholdPerSample is set too"},
    };
    for (size_t i = 0; i < TT_COUNT(examples); i++) {
        assert_int_not_equal(plan_example(examples[i].keys), TUTTI_OK);
        assert_contains(tt_error_message(), examples[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_that_the_rule_does_not_use_draws_a_warning),
        cmocka_unit_test(bad_values_and_contradictions_are_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
