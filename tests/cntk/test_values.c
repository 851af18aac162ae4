/* Variables and types. */
#include "fixture.h"

static const tt_setting *value(const char *text) {
    scratch_text("a.cntk", "");
    assert_ok(load_arguments(ARGUMENTS("configFile=a.cntk", text)));
    return get("x");
}

#define assert_rejected(call, part)                                                                \
    assert_fails(((void)(call), tt_document_status(&document)), TUTTI_ERR_USAGE, part)

static void the_last_definition_wins_everywhere(void **state) {
    (void)state;
    assert_ok(
        load("x=\"$dir$/$File$\"\nDir=a\nFile=$Stem$.txt\nStem=s\nDir=\"b\"\ny=$5 or 6$, z=a$ b$"));
    assert_string_equal(text_at("x"), "b/s.txt");
    assert_string_equal(text_at("y"), "$5 or 6$");
    assert_string_equal(text_at("z"), "a$ b$");
}

static void only_top_level_keys_are_variables(void **state) {
    (void)state;
    assert_ok(load("V=1\na=[V=2; x=$V$]"));
    assert_string_equal(text_at("a/x"), "1");
    assert_ok(load("a=[V=2\nx=$V$]"));
    assert_fails(status_at("a/V"), TUTTI_ERR_USAGE, "a.cntk:2: the variable $V$ is not defined");
}

static void an_undefined_variable_is_blamed_where_it_is_used(void **state) {
    (void)state;
    assert_ok(load("DataDir=d\nFile=$DataDr$/f\nb=[\nx=$File$\n]"));
    assert_fails(status_at("b/x"), TUTTI_ERR_USAGE,
                 "a.cntk:2: the variable $DataDr$ is not defined (did you mean $DataDir$?)");
}

static void a_variable_may_hold_items(void **state) {
    (void)state;
    assert_ok(
        load("More=\"a=1;b=2\"\nInner=[c=3]\nt=[\n$More$\ns=$Inner$\nd=4\n]\nu=$Inner$\nu=[e=5]"));
    assert_string_equal(text_at("t/b"), "2");
    assert_string_equal(text_at("t/s/c"), "3");
    assert_string_equal(get("t/d")->origin, "a.cntk:6");
    assert_string_equal(text_at("u/c"), "3");
    assert_ok(load("Long=[\n]\nx=$Long$"));
    assert_fails(status_at("x"), TUTTI_ERR_USAGE, "is not on one line");
}

static void cycles_are_found(void **state) {
    (void)state;
    assert_ok(load("a=$b$\nb=$a$"));
    assert_fails(status_at("a"), TUTTI_ERR_USAGE,
                 "a.cntk:2: the variable $a$ is defined only in terms of itself");
    assert_ok(load("N=$N$"));
    assert_fails(status_at("N"), TUTTI_ERR_USAGE, "add N=VALUE to the command line");
    assert_ok(load_arguments(ARGUMENTS("configFile=a.cntk", "n=3")));
    assert_string_equal(text_at("N"), "3");
}

static void expansion_is_bounded(void **state) {
    (void)state;
    tt_text doubling = {0}, chain = {0};
    for (int i = 0; i < 60; i++)
        tt_text_format(&doubling, "v%d=$v%d$$v%d$\nv60=x\n", i, i + 1, i + 1);
    for (int i = 0; i < 500; i++)
        tt_text_format(&chain, "v%d=$v%d$\n", i, i + 1);
    assert_ok(load(tt_text_string(&doubling)));
    assert_fails(status_at("v0"), TUTTI_ERR_USAGE, "variables expand to more than");
    assert_ok(load(tt_text_string(&chain)));
    assert_fails(status_at("v0"), TUTTI_ERR_USAGE, "variables nest more than");
    tt_text_free(&doubling);
    tt_text_free(&chain);
}

static void booleans(void **state) {
    (void)state;
    assert_true(tt_setting_bool(value("x=T"), false));
    assert_true(tt_setting_bool(value("x=\"1\""), false));
    assert_false(tt_setting_bool(value("x=FALSE"), true));
    assert_false(tt_setting_bool(value("x=\"\""), true));
    assert_true(tt_setting_bool(value("x=default"), true));
    assert_rejected(tt_setting_bool(value("x=yes"), true),
                    "argument 'x=yes': x = yes: expected true or false");
}

static void integers(void **state) {
    (void)state;
    assert_int_equal(tt_setting_integer(value("x=-12"), -20, 20, 0), -12);
    assert_int_equal(tt_setting_count(value("T=7; x=$T$"), 0, 0), 7);
    assert_rejected(tt_setting_count(value("x=1e6"), 0, 0), "expected a whole number");
    assert_rejected(tt_setting_count(value("x=2.0"), 0, 0), "expected a whole number");
    assert_rejected(tt_setting_count(value("x=99999999999999999999"), 0, 0),
                    "expected a whole number");
    assert_rejected(tt_setting_count(value("x=-1"), 0, 0), "must be at least 0");
}

static void reals(void **state) {
    (void)state;
    assert_close(tt_setting_real(value("x=2.5e-1"), TT_REAL_FRACTION, 0), 0.25, 0);
    assert_true(isinf(tt_setting_real(value("x=1#inf"), TT_REAL_POSITIVE, 0)));
    assert_rejected(tt_setting_real(value("x=0.5x"), TT_REAL_FRACTION, 0), "expected a number");
    assert_rejected(tt_setting_real(value("x=1"), TT_REAL_FRACTION, 0), "below 1");
    assert_rejected(tt_setting_real(value("x=nan"), TT_REAL_NOT_NEGATIVE, 0), "must be finite");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_definition_wins_everywhere),
        cmocka_unit_test(only_top_level_keys_are_variables),
        cmocka_unit_test(an_undefined_variable_is_blamed_where_it_is_used),
        cmocka_unit_test(a_variable_may_hold_items),
        cmocka_unit_test(cycles_are_found),
        cmocka_unit_test(expansion_is_bounded),
        cmocka_unit_test(booleans),
        cmocka_unit_test(integers),
        cmocka_unit_test(reals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
