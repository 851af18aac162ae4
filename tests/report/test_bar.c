#include "report/bar.h"
#include "support/support.h"

static tutti_event tick_at(uint64_t done) {
    return (tutti_event){.kind = TUTTI_EVENT_TICK,
                         .message = "training",
                         .epoch = 2,
                         .n_epochs = 8,
                         .samples_done = done,
                         .samples_due = 10000000000};
}

/* 2e9 samples in the 20 seconds since the first tick, and 6e9 to go. */
static const char *midway(int columns) {
    static char text[TT_BAR_SIZE];
    tt_bar bar = {0};
    tutti_event first = tick_at(2000000000), later = tick_at(4000000000);
    assert_true(tt_bar_follow(&bar, &first, 100));
    assert_true(tt_bar_follow(&bar, &later, 120));
    tt_bar_word(&bar, &later, 120, columns, text);
    return text;
}

static void tells_the_true_percentage_and_time(void **state) {
    (void)state;
    assert_string_equal(midway(101), "Epoch 2/8 training [==========               ]  40%  1:00 "
                                     "left (11:00 in all)  100000000 samples/s");
}

static void fits_any_width(void **state) {
    (void)state;
    for (int columns = 1; columns < 300; columns++) {
        assert_in_range(strlen(midway(columns)), 0, columns - 1);
        if (columns > 16) assert_contains(midway(columns), "40%  1:00 left");
    }
}

static void is_throttled_within_a_pass(void **state) {
    (void)state;
    tt_bar bar = {0};
    tutti_event tick = tick_at(10);
    assert_true(tt_bar_follow(&bar, &tick, 5));
    assert_false(tt_bar_follow(&bar, &tick, 5.05));
    assert_true(tt_bar_follow(&bar, &tick, 5.11));
    tick.message = "validating";
    assert_true(tt_bar_follow(&bar, &tick, 5.12));
}

static void guesses_nothing_without_a_total(void **state) {
    (void)state;
    tt_bar bar = {0};
    tutti_event tick = {.message = "testing", .samples_done = 12};
    char text[TT_BAR_SIZE];
    tt_bar_follow(&bar, &tick, 1);
    tt_bar_word(&bar, &tick, 1, 80, text);
    assert_string_equal(text, "testing 12 samples");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_the_true_percentage_and_time),
        cmocka_unit_test(fits_any_width),
        cmocka_unit_test(is_throttled_within_a_pass),
        cmocka_unit_test(guesses_nothing_without_a_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
