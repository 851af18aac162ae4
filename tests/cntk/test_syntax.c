/* Items, blocks, arrays and lookup. */
#include "fixture.h"

static void items_end_at_newline_semicolon_and_comma(void **state) {
    (void)state;
    assert_ok(load("a = 1 ; b=2, flag\n2nd=\" x;y \"\nc=1 d=2\ne=\"\"\nf='q'\ng [ h=3 ]\nk.x=4"));
    assert_string_equal(text_at("A"), "1");
    assert_string_equal(text_at("b"), "2");
    assert_string_equal(text_at("flag"), "true");
    assert_string_equal(text_at("2nd"), "x;y");
    assert_string_equal(text_at("c"), "1 d=2");
    assert_string_equal(text_at("e"), "");
    assert_string_equal(text_at("f"), "'q'");
    assert_string_equal(text_at("g/h"), "3");
    assert_string_equal(text_at("k.x"), "4");
}

static void a_value_goes_on_after_a_group(void **state) {
    (void)state;
    assert_ok(load(
        "x=\"a\":\"b\"\ny=d/a(1)/b\nz=C:/Program Files (x86)/my tools\nw=m(1)final\nv=\"a\"*2"));
    assert_string_equal(elements_at("x"), "a|b");
    assert_string_equal(text_at("y"), "d/a(1)/b");
    assert_string_equal(text_at("z"), "C:/Program Files (x86)/my tools");
    assert_string_equal(text_at("w"), "m(1)final");
    assert_string_equal(elements_at("v"), "a|a");
}

static void an_item_may_follow_a_group(void **state) {
    (void)state;
    assert_ok(load("a=[x=1] b={x=2} c=\"s\" d=f(1) e=5\ng=f(2) flag\nh=f(3) // see (this) (too)"));
    assert_string_equal(text_at("a/x"), "1");
    assert_string_equal(text_at("b/x"), "2");
    assert_string_equal(text_at("c"), "s");
    assert_string_equal(text_at("d"), "f(1)");
    assert_string_equal(text_at("e"), "5");
    assert_string_equal(text_at("flag"), "true");
    assert_string_equal(text_at("h"), "f(3)");
}

static void syntax_errors_name_their_line(void **state) {
    (void)state;
    assert_fails(load("\nx=\n"), TUTTI_ERR_USAGE, "a.cntk:2: x has no value");
    assert_fails(load("x =\n[ a=1 ]"), TUTTI_ERR_USAGE, "a.cntk:1: x has no value");
    assert_fails(load("x\n[ a=1 ]"), TUTTI_ERR_USAGE, "a.cntk:2: a value has no key");
    assert_fails(load("\nx=[\ny=[\n]\n"), TUTTI_ERR_USAGE, "a.cntk:2: this '[' is never closed");
    assert_fails(load("x=[\ny=(\n]"), TUTTI_ERR_USAGE,
                 "a.cntk:2: this '(' is closed by a ']', at a.cntk:3");
    assert_fails(load("x=[\n]\n]"), TUTTI_ERR_USAGE, "a.cntk:3: this ']' closes nothing");
    assert_fails(load("x=[\na=\"1\nb=\"2\"\nc=\"3\"\n]"), TUTTI_ERR_USAGE,
                 "a.cntk:2: this '\"' is not closed");
}

static void nesting_is_bounded(void **state) {
    (void)state;
    char text[2003] = "x=";
    memset(text + 2, '[', 1000);
    memset(text + 1002, ']', 1000);
    assert_fails(load(text), TUTTI_ERR_USAGE, "a.cntk:1: this '[' nests too deep");
}

static void an_unused_block_only_has_to_balance(void **state) {
    (void)state;
    assert_ok(load("x=1\nidle=[\n f(a) = \n y = $Undefined$ // \"]\"\n]"));
    assert_string_equal(text_at("x"), "1");
    assert_ok(load("used=[\n y =\n]"));
    assert_fails(status_at("used/y"), TUTTI_ERR_USAGE, "a.cntk:2: y has no value");
}

static void a_list_may_choose_its_separator(void **state) {
    (void)state;
    assert_ok(load("b=[|a=1;2|c=3]\nx=(;c:/x;d:/y)\ny=(../a:./b)\nz=(-1-2-3)"));
    assert_string_equal(text_at("b/a"), "1;2");
    assert_string_equal(text_at("b/c"), "3");
    assert_string_equal(elements_at("x"), "c:/x|d:/y");
    assert_string_equal(elements_at("y"), "../a|./b");
    assert_string_equal(elements_at("z"), "1|2|3");
}

static void a_leading_number_keeps_its_sign(void **state) {
    (void)state;
    assert_ok(load("x=(-1:2)\ny=(.5:.25)\nz=(-1e-3)"));
    assert_string_equal(elements_at("x"), "-1|2");
    assert_string_equal(elements_at("y"), ".5|.25");
    assert_string_equal(elements_at("z"), "-1e-3");
}

static void arrays_repeat_and_extend(void **state) {
    (void)state;
    assert_ok(
        load("a=0.01:0.8*3:0.125\nb=\"1 : 2\"\nc=(1,2\n3:)\nd=(x)*2:y\ne=W0*features\nf=1*100001"));
    assert_string_equal(elements_at("a"), "0.01|0.8|0.8|0.8|0.125");
    assert_string_equal(tt_setting_at(tt_setting_array(get("a")), 99)->text, "0.125");
    assert_string_equal(elements_at("b"), "1|2");
    assert_string_equal(elements_at("c"), "1|2|3");
    assert_string_equal(tt_setting_array(get("c")).items[2].origin, "a.cntk:4");
    assert_string_equal(elements_at("d"), "(x)*2|y");
    assert_string_equal(elements_at("e"), "W0*features");
    tt_setting_array(get("f"));
    assert_fails(tt_document_status(&document), TUTTI_ERR_USAGE,
                 "a.cntk:7: f has more than 100000 elements");
}

static void square_blocks_merge(void **state) {
    (void)state;
    assert_ok(load("t={a=1; s=[b=2; c=3]}\nT=[s=[c=4]]\nt=[d=5]\nx=1\nx=[y=2]"));
    assert_string_equal(text_at("t/a"), "1");
    assert_string_equal(text_at("t/s/b"), "2");
    assert_string_equal(text_at("t/s/c"), "4");
    assert_string_equal(get("t/s/c")->origin, "a.cntk:2");
    assert_string_equal(text_at("t/d"), "5");
    assert_string_equal(text_at("x/y"), "2");
    assert_string_equal(notices(), "");
}

static void a_curly_block_replaces_with_a_warning(void **state) {
    (void)state;
    assert_ok(load("t=[a=1]\nt={b=2}"));
    assert_string_equal(text_at("t/a"), "(none)");
    assert_contains(notices(), "a.cntk:2: t = { } replaces the whole block of a.cntk:1");
}

static void lookup_goes_outward(void **state) {
    (void)state;
    assert_ok(load("x=1\ny=2\nr=[z=3]\nt=[w=4; s=[y=default]; list=([a=1]:[a=2])]"));
    assert_string_equal(text_at("t/s/x"), "1");
    assert_string_equal(text_at("t/s/y"), "(none)");
    assert_string_equal(text_at("t/r/z"), "3");
    assert_string_equal(text_at("t/r/w"), "(none)");
    assert_null(tt_block_get_own(get("t")->block, "x"));
    tt_block *element = tt_block_open(&tt_setting_array(get("t/list")).items[1], 0);
    assert_string_equal(tt_block_get(element, "a")->text, "2");
    assert_null(tt_block_get(element, "x"));
}

static void an_empty_required_key_is_missing(void **state) {
    (void)state;
    assert_ok(load("\nx=\"\""));
    assert_null(tt_block_require(&document.top, "x"));
    assert_fails(tt_document_status(&document), TUTTI_ERR_USAGE, "a.cntk:2: x is empty");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_end_at_newline_semicolon_and_comma),
        cmocka_unit_test(a_value_goes_on_after_a_group),
        cmocka_unit_test(an_item_may_follow_a_group),
        cmocka_unit_test(syntax_errors_name_their_line),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(an_unused_block_only_has_to_balance),
        cmocka_unit_test(a_list_may_choose_its_separator),
        cmocka_unit_test(a_leading_number_keeps_its_sign),
        cmocka_unit_test(arrays_repeat_and_extend),
        cmocka_unit_test(square_blocks_merge),
        cmocka_unit_test(a_curly_block_replaces_with_a_warning),
        cmocka_unit_test(lookup_goes_outward),
        cmocka_unit_test(an_empty_required_key_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
