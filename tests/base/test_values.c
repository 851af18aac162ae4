#include "base/number.h"
#include "base/random.h"
#include "base/spelling.h"
#include "support/support.h"

/* The C++ standard requires this of std::mt19937_64. */
static void the_twister_gives_the_standard_ten_thousandth_value(void **state) {
    (void)state;
    tt_twister twister;
    tt_twister_seed(&twister, 5489);
    for (int i = 1; i < 10000; i++)
        tt_twister_next(&twister);
    assert_true(tt_twister_next(&twister) == 9981545732273789042U);
}

static void normal_draws_have_the_normal_moments(void **state) {
    (void)state;
    const int n = 100000;
    double moments[5] = {0};
    for (int i = 0; i < n; i++)
        for (int power = 1; power <= 4; power++)
            moments[power] += pow(tt_random_normal(3, (uint64_t)i), power) / n;
    assert_close(moments[1], 0, 0.01);
    assert_close(moments[2], 1, 0.02);
    assert_close(moments[4], 3, 0.1);
}

static void numbers_must_fill_their_text(void **state) {
    (void)state;
    uint64_t count = 0;
    int64_t integer = 0;
    double real = 0;
    assert_true(tt_parse_unsigned("18446744073709551615", &count) && count == UINT64_MAX);
    assert_true(tt_parse_integer("-12", &integer) && integer == -12);
    assert_true(tt_parse_real("1e+008", &real) && real == 1e8);
    assert_false(tt_parse_unsigned("18446744073709551616", &count));
    assert_false(tt_parse_unsigned("-1", &count));
    assert_false(tt_parse_integer("1e6", &integer));
    assert_false(tt_parse_real("0,5", &real));
    assert_false(tt_parse_real("", &real));
}

static void the_nearest_name_is_suggested(void **state) {
    (void)state;
    assert_int_equal(tt_edit_distance("kitten", "SITTING"), 3);
    tt_suggestion suggestion = {.word = "maxEpoch"};
    tt_suggestion_offer(&suggestion, "epochSize");
    tt_suggestion_offer(&suggestion, "maxEpochs");
    tt_suggestion_offer(&suggestion, "makeMode");
    assert_string_equal(suggestion.nearest, "maxEpochs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_twister_gives_the_standard_ten_thousandth_value),
        cmocka_unit_test(normal_draws_have_the_normal_moments),
        cmocka_unit_test(numbers_must_fill_their_text),
        cmocka_unit_test(the_nearest_name_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
