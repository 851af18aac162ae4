/* The warnings about keys that do nothing. */
#include <string.h>

#include "fixture.h"

static const char *warnings_for(const char *override) {
    assert_ok(plan_example(override));
    return notices();
}

static void a_misspelt_key_gets_the_nearest_known_one(void **state) {
    (void)state;
    assert_contains(warnings_for("train=[SGD=[minibachSize=4]]"),
                    "argument 'train=[SGD=[minibachSize=4]]': unknown key 'minibachSize'; did you "
                    "mean 'minibatchSize'?");
    assert_contains(warnings_for("train=[cvReadr=[a=1]]"), "did you mean 'cvReader'?");
    assert_contains(warnings_for("trian=[SGD=[maxEpochs=1]]"), "'train'");
    assert_contains(warnings_for("DataDir=a; modelPath=$DataDir$; DataDr=b"),
                    "did you mean 'DataDir'?");
    assert_contains(warnings_for("train=[SGD=[momentum=0.9]]"), "key is 'momentum");
    assert_contains(warnings_for("train=[SGD=[learningRate=1]]"), "key is 'learningRatesPer");
}

static void a_key_like_no_other_gets_no_suggestion(void **state) {
    (void)state;
    const char *const overrides[] = {"Colour=red", "RunDir=a", "other.cntk"};
    for (size_t i = 0; i < TT_COUNT(overrides); i++) {
        const char *warning = warnings_for(overrides[i]);
        assert_contains(warning, "is neither a known key nor used as a variable");
        assert_null(strstr(warning, "nearest"));
    }
}

static void a_key_in_the_wrong_place_is_told_its_place(void **state) {
    (void)state;
    assert_contains(warnings_for("train=[reader=[dropoutRate=0.1]]"),
                    "it belongs in the SGD block");
    assert_contains(warnings_for("maxEpochs=5"), "a.cntk:9 sets it in an inner block; to change "
                                                 "that one, write train=[SGD=[maxEpochs=VALUE]]");
    assert_contains(warnings_for("outputPath=out"), "it belongs in a write command");
    assert_contains(warnings_for("V=1; train=[V=2; modelPath=$V$]"),
                    "only a top-level key defines $V$");
}

static void traps_that_keep_their_meaning_are_warned_of(void **state) {
    (void)state;
    assert_contains(warnings_for("modelPath=a,zzz"), "if it is part of the value of modelPath");
    assert_contains(warnings_for("learningRatesPerMB=0,5"), "unknown key '5'; if it is part of");
    assert_contains(warnings_for("// a note"), "use '#'");
    assert_contains(warnings_for("dropoutRate=0:0.1"), "set addDropoutNodes = true");
    assert_contains(warnings_for("miniBatchMode=partal"), "a short last minibatch is dropped");
}

static void harmless_keys_draw_no_warning(void **state) {
    (void)state;
    assert_string_equal(warnings_for("Dir=a; modelPath=$Dir$/m"), "");
    assert_string_equal(
        warnings_for("Dir=a; outputNodeNames=H1; idle=[action=write; outputPath=$Dir$; odd=1]"),
        "");
    assert_string_equal(
        warnings_for("train=[BrainScriptNetworkBuilder=[f(x) = x]; NDLNetworkBuilder_old=[]]"), "");
    assert_string_equal(
        warnings_for("initOnCPUOnly; forceDeterministicAlgorithms; train=[reader=[verbosity=0]]"),
        "");
    assert_string_equal(warnings_for("dropoutRate=0; NDLNetworkBuilder=[a=$Undefined$]"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_misspelt_key_gets_the_nearest_known_one),
        cmocka_unit_test(a_key_like_no_other_gets_no_suggestion),
        cmocka_unit_test(a_key_in_the_wrong_place_is_told_its_place),
        cmocka_unit_test(traps_that_keep_their_meaning_are_warned_of),
        cmocka_unit_test(harmless_keys_draw_no_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
