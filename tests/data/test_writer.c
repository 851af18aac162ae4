#include "base/file.h"
#include "data/fixtures.h"
#include "tutti/writer.h"

static const tutti_utterance utterances[] = {
    {"u%s", 0, 0, 2, 2, (const float[]){1, -0.0F, -2.5F, 3}},
    {"v", 2, 1, 1, 2, (const float[]){0, 0.25F}},
};

static tutti_status write_text(const tutti_text_format *format, tutti_status outcome) {
    tutti_writer *writer = NULL;
    TT_TRY(tutti_writer_open_text((tutti_path){scratch_path("out/z")}, "z", format, &writer));
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < TT_COUNT(utterances) && status == TUTTI_OK; i++)
        status = tutti_writer_put(writer, &utterances[i]);
    return tutti_writer_close(writer, status == TUTTI_OK ? outcome : status);
}

static const char *text_of(tutti_text_format format) {
    assert_ok(write_text(&format, TUTTI_OK));
    return read_file(scratch_path("out/z"), NULL);
}

#define assert_text(expected, ...)                                                                 \
    assert_string_equal(text_of((tutti_text_format){__VA_ARGS__}), expected)

static void writes_each_kind(void **state) {
    (void)state;
    assert_text("1.000000 0.000000\n-2.500000 3.000000\n0.000000 0.250000\n", 0);
    assert_text("1.0 -2.5\n0.0 3.0\n0.0\n0.2\n", .row_per_dimension = true,
                .precision_format = ".1");
    assert_text("1.00[0]\n-2.50[0] 3.00[1]\n0.25[1]\n", TUTTI_TEXT_SPARSE,
                .precision_format = ".2");
    assert_text("0\n1\n1\n", TUTTI_TEXT_CATEGORY);
    assert_text("a\na\na\n", TUTTI_TEXT_CATEGORY, {scratch_text("names", "a\na")});
    assert_text("%n %d\n%d\n", TUTTI_TEXT_CATEGORY, {scratch_text("names", "%n\r\n%d")}, true);
}

static void pads_as_printf_does(void **state) {
    (void)state;
    assert_text("+01.0 +00.0\n-02.5 +03.0\n+00.0 +00.2\n", .precision_format = "+05.1");
    assert_text("  1   0\n -2   3\n  0   0\n", .precision_format = "3.0");
    assert_text("1.  0. \n-2. 3. \n0.  0. \n", .precision_format = "-#3.");
}

static void expands_escapes_and_nothing_else(void **state) {
    (void)state;
    assert_text("%s\\n<u%s 0 2 2>0\t1 z0%p\\|<v 2 2 1>1 z1%p\\%n", TUTTI_TEXT_CATEGORY,
                .prologue = "%s\\n", .epilogue = "%n", .sequence_separator = "|",
                .sequence_prologue = "<%k %d %x>", .sequence_epilogue = "\\s%s%n%p\\",
                .sample_separator = "\\t", .write_keys = true);
}

static void refuses_bad_formats(void **state) {
    (void)state;
    const char *styles[] = {"s%n", "*", ".100", "99999999999", ".3f"};
    for (size_t i = 0; i < TT_COUNT(styles); i++) {
        tutti_text_format format = {.precision_format = styles[i], .precision_origin = "conf:3"};
        assert_fails(write_text(&format, TUTTI_OK), TUTTI_ERR_USAGE,
                     "conf:3: the precision format");
    }
    assert_fails(write_text(&(tutti_text_format){.sequence_prologue = "%k"}, TUTTI_OK),
                 TUTTI_ERR_USAGE, "writeSequenceKey");
    tutti_text_format format = {TUTTI_TEXT_CATEGORY, {scratch_text("names", "one")}};
    assert_fails(write_text(&format, TUTTI_OK), TUTTI_ERR_DATA,
                 "names 1 labels, but node 'z' has 2");
    format.kind = TUTTI_TEXT_REAL;
    assert_fails(write_text(&format, TUTTI_OK), TUTTI_ERR_USAGE, "need type = category");
}

static void a_failure_keeps_the_older_file(void **state) {
    (void)state;
    const char *path = scratch_text("out/z", "older");
    assert_int_equal(write_text(NULL, TUTTI_ERR_WORKERS), TUTTI_ERR_WORKERS);
    assert_string_equal(read_file(path, NULL), "older");
}

static void writes_htk_files_line_by_line(void **state) {
    (void)state;
    tutti_writer *writer = NULL;
    tutti_path script = {scratch_text("out.scp", ".../h/u.htk\r\n.../h/skipped\n\nv=.../i/v.htk")};
    assert_ok(tutti_writer_open_htk(script, &writer));
    assert_ok(tutti_writer_put(writer, &utterances[1]));
    assert_fails(tutti_writer_put(writer, &(tutti_utterance){"w", 3, .dim = 1}), TUTTI_ERR_DATA,
                 "names 3 output files, but 'w' is utterance 4");
    assert_ok(tutti_writer_close(writer, TUTTI_OK));
    const unsigned char expected[] = {0, 0, 0, 1, 0, 1, 0x86, 0xA0, 0, 8,
                                      0, 9, 0, 0, 0, 0, 0x3E, 0x80, 0, 0};
    size_t size = 0;
    const char *bytes = read_file(scratch_path("i/v.htk"), &size);
    assert_int_equal(size, sizeof expected);
    assert_memory_equal(bytes, expected, size);
    assert_false(tt_file_exists(scratch_path("h/u.htk")));
}

static void refuses_bad_output_scripts(void **state) {
    (void)state;
    tutti_writer *writer = NULL;
    tutti_path script = {scratch_text("out.scp", ".../a\n.../a")};
    assert_fails(tutti_writer_open_htk(script, &writer), TUTTI_ERR_DATA,
                 "replace the output of line 1");
    scratch_text("out.scp", ".../out.scp/a");
    assert_fails(tutti_writer_open_htk(script, &writer), TUTTI_ERR_USAGE,
                 "out.scp:1: cannot write");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(writes_each_kind),
        data_test(pads_as_printf_does),
        data_test(expands_escapes_and_nothing_else),
        data_test(refuses_bad_formats),
        data_test(a_failure_keeps_the_older_file),
        data_test(writes_htk_files_line_by_line),
        data_test(refuses_bad_output_scripts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
