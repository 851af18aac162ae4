/* Arguments, files, comments and includes. */
#include "base/file.h"
#include "fixture.h"

static void later_arguments_win(void **state) {
    (void)state;
    scratch_text("a.cntk", "x=file\ny=file\nz=a");
    scratch_text("b.cntk", "z=b\n");
    assert_ok(
        load_arguments(ARGUMENTS("x=early", "CONFIGFILE=a.cntk+b.cntk", "y=late # no comment")));
    assert_string_equal(text_at("x"), "file");
    assert_string_equal(text_at("y"), "late # no comment");
    assert_string_equal(text_at("z"), "b");
    assert_string_equal(get("z")->origin, "b.cntk:1");
    assert_string_equal(get("y")->origin, "argument 'y=late # no comment'");
}

static void config_files_are_checked(void **state) {
    (void)state;
    scratch_text("a.cntk", "x=1");
    assert_fails(load_arguments(ARGUMENTS("configFile=a.cntk", "configFile=./a.cntk")),
                 TUTTI_ERR_USAGE, "named twice");
    assert_fails(load_arguments(ARGUMENTS("configFile=lost.cntk")), TUTTI_ERR_DATA, "lost.cntk");
    assert_fails(load_arguments(ARGUMENTS("x=1")), TUTTI_ERR_USAGE, "configFile=");
    scratch_text("c++.cntk", "x=2");
    assert_ok(load_arguments(ARGUMENTS("configFile=c++.cntk")));
    assert_string_equal(text_at("x"), "2");
}

static void current_directory_acts_at_once(void **state) {
    (void)state;
    assert_ok(tt_make_parent_folders(scratch_path("inner/b.cntk")));
    scratch_text("inner/b.cntk", "x=inner");
    assert_ok(load_arguments(ARGUMENTS("currentdirectory=inner", "configFile=b.cntk")));
    assert_string_equal(text_at("x"), "inner");
    assert_fails(load_arguments(ARGUMENTS("currentDirectory=lost")), TUTTI_ERR_USAGE,
                 "argument 'currentDirectory=lost': cannot enter");
}

static void comments_need_a_blank_before_them(void **state) {
    (void)state;
    assert_ok(
        load("# a=1\n  # b=1\nc=1#INF\nd=2\t# \"note\"\ne=1#INF # note\nf=\"a # b\" # note\n"));
    assert_string_equal(text_at("a"), "(none)");
    assert_string_equal(text_at("b"), "(none)");
    assert_string_equal(text_at("c"), "1#INF");
    assert_string_equal(text_at("d"), "2");
    assert_string_equal(text_at("e"), "1#INF");
    assert_string_equal(text_at("f"), "a # b");
}

static void windows_files_read_the_same(void **state) {
    (void)state;
    assert_ok(load("\xEF\xBB\xBFx = 1\r\n\r\nb = [\r\n\ty = \"c:\\dir\\\"\r\n]\r\n"));
    assert_string_equal(text_at("x"), "1");
    assert_string_equal(text_at("b/y"), "c:\\dir\\");
    assert_string_equal(get("b/y")->origin, "a.cntk:4");
}

static void includes_keep_their_own_lines(void **state) {
    (void)state;
    scratch_text("one.cntk", "\nx=1\ninclude=two.cntk\n");
    scratch_text("two.cntk", "y=2\ninclude=one.cntk\n");
    scratch_text("three.cntk", "w=4");
    assert_ok(load("b=[\ninclude=one.cntk+three.cntk\nz=3\n]"));
    assert_string_equal(get("b/x")->origin, "one.cntk:2");
    assert_string_equal(get("b/y")->origin, "two.cntk:1");
    assert_string_equal(get("b/w")->origin, "three.cntk:1");
    assert_string_equal(get("b/z")->origin, "a.cntk:3");
    assert_contains(notices(), "two.cntk:2: one.cntk has been read already");
    assert_fails(load("\ninclude=lost.cntk"), TUTTI_ERR_DATA, "a.cntk:2: ");
    assert_fails(load("include=$D$/f"), TUTTI_ERR_USAGE, "cannot hold a variable");
}

static void a_spaced_include_is_followed_with_a_warning(void **state) {
    (void)state;
    scratch_text("one.cntk", "x=1");
    assert_ok(load("  include = \"one.cntk\""));
    assert_string_equal(text_at("x"), "1");
    assert_contains(notices(), "a.cntk:1: including one.cntk, which CNTK would not");
    assert_ok(load("include = word\nx=$include$"));
    assert_string_equal(text_at("x"), "word");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_arguments_win),
        cmocka_unit_test(config_files_are_checked),
        cmocka_unit_test(current_directory_acts_at_once),
        cmocka_unit_test(comments_need_a_blank_before_them),
        cmocka_unit_test(windows_files_read_the_same),
        cmocka_unit_test(includes_keep_their_own_lines),
        cmocka_unit_test(a_spaced_include_is_followed_with_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
