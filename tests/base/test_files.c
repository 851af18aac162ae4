#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "support/support.h"

static void assert_lines(const char *path, const char *joined_by_bars) {
    tt_lines *lines = NULL;
    tt_text all = {0};
    assert_ok(tt_lines_open(path, &lines));
    for (tt_line line; assert_int_equal(tt_lines_next(lines, &line), TUTTI_OK), line.text;)
        tt_text_format(&all, "%s|", line.text);
    assert_string_equal(tt_text_string(&all), joined_by_bars);
    tt_text_free(&all);
    tt_lines_close(lines);
}

#define SAVED_AS(bytes) scratch_bytes("lines", bytes, sizeof(bytes) - 1)

static void every_way_of_saving_reads_alike(void **state) {
    (void)state;
    const char *expected = "a||\xC3\xA9\xF0\x9F\x8E\xB5|";
    assert_lines(SAVED_AS("a\n\n\xC3\xA9\xF0\x9F\x8E\xB5\n"), expected);
    assert_lines(SAVED_AS("a\r\r\xC3\xA9\xF0\x9F\x8E\xB5"), expected);
    assert_lines(SAVED_AS("\xEF\xBB\xBF\x61\r\n\r\n\xC3\xA9\xF0\x9F\x8E\xB5\r\n"), expected);
    assert_lines(SAVED_AS("\xFF\xFE\x61\0\r\0\n\0\n\0\xE9\0\x3C\xD8\xB5\xDF"), expected);
    assert_lines(SAVED_AS("\xFE\xFF\0\x61\0\n\0\n\0\xE9\xD8\x3C\xDF\xB5"), expected);
    assert_lines(SAVED_AS(""), "");
}

static void a_line_can_be_read_again_from_its_offset(void **state) {
    (void)state;
    tt_text text = {0};
    for (int i = 1; i <= 30000; i++)
        tt_text_format(&text, "%d\r\n", i);
    tt_lines *lines = NULL;
    tt_line line;
    assert_ok(tt_lines_open(scratch_text("long", text.bytes), &lines));
    uint64_t offset = 0;
    for (uint64_t i = 1; i <= 30000; i++) {
        assert_ok(tt_lines_next(lines, &line));
        assert_int_equal(strtoul(line.text, NULL, 10), i);
        if (i == 20000) offset = line.offset;
    }
    assert_ok(tt_lines_seek(lines, offset, 20000));
    assert_ok(tt_lines_next(lines, &line));
    assert_string_equal(line.text, "20000");
    assert_int_equal(line.number, 20000);
    tt_lines_close(lines);
    tt_text_free(&text);
}

static void what_is_not_text_is_refused(void **state) {
    (void)state;
    tt_lines *lines = NULL;
    tt_line line;
    assert_fails(tt_lines_open(scratch_path("absent"), &lines), TUTTI_ERR_DATA, "No such file");
    assert_fails(tt_lines_open(scratch_path("."), &lines), TUTTI_ERR_DATA, "directory");
    assert_ok(tt_lines_open(SAVED_AS("one\ntw\0o"), &lines));
    assert_ok(tt_lines_next(lines, &line));
    assert_fails(tt_lines_next(lines, &line), TUTTI_ERR_DATA, "lines:2: this is binary");
    tt_lines_close(lines);
}

static void a_failed_write_leaves_the_old_file_and_nothing_else(void **state) {
    (void)state;
    const char *path = scratch_text("new/folder/file", "old");
    tt_output output;
    assert_ok(tt_output_open(&output, path));
    tt_output_write(&output, "half", 4);
    assert_fails(tt_output_finish(&output, TT_FAIL(TUTTI_ERR_DATA, "why")), TUTTI_ERR_DATA, "why");
    assert_ok(tt_check_writable(path));
    assert_lines(path, "old|");
    glob_t found;
    assert_int_equal(glob(scratch_path("new/folder/*"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    globfree(&found);
    assert_fails(tt_check_writable(scratch_path("new/folder/file/below")), TUTTI_ERR_USAGE,
                 "in the way");
}

static tutti_status write_new(tutti_status (*open_output)(tt_output *, const char *),
                              const char *path) {
    tt_output output;
    TT_TRY(open_output(&output, path));
    tt_output_write(&output, "new", 3);
    return tt_output_finish(&output, TUTTI_OK);
}

static void an_output_goes_where_its_links_lead(void **state) {
    (void)state;
    scratch_text("disk/other", "");
    assert_int_equal(symlink("disk/second", scratch_path("first")), 0);
    assert_int_equal(symlink("file", scratch_path("disk/second")), 0);
    assert_ok(write_new(tt_output_open, scratch_path("first")));
    assert_lines(scratch_path("disk/file"), "new|");

    scratch_text("disk/file", "old");
    assert_ok(write_new(tt_output_open_own, scratch_path("first")));
    assert_lines(scratch_path("first"), "new|");
    assert_lines(scratch_path("disk/file"), "old|");

    assert_int_equal(symlink("circle", scratch_path("circle")), 0);
    assert_fails(tt_check_writable(scratch_path("circle")), TUTTI_ERR_USAGE, "symbolic links");
}

static void a_pipe_is_written_and_stays(void **state) {
    (void)state;
    const char *path = scratch_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_ok(tt_check_writable(path)); /* although it has no reader yet */
    assert_fails(tt_check_writable_own(path), TUTTI_ERR_USAGE, "not a pipe");
    int reader = open(path, O_RDONLY | O_NONBLOCK);
    assert_ok(write_new(tt_output_open, path));
    char found[8] = "";
    assert_int_equal(read(reader, found, sizeof found - 1), 3);
    assert_string_equal(found, "new");
    close(reader);
    assert_true(tt_is_stream(path));
}

static void an_open_descriptor_is_added_to(void **state) {
    (void)state;
    int descriptor = open(scratch_text("log", "old\n"), O_WRONLY | O_APPEND);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    assert_ok(write_new(tt_output_open, path));
    close(descriptor);
    assert_lines(scratch_path("log"), "old|new|");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_reads_alike),
        cmocka_unit_test(a_line_can_be_read_again_from_its_offset),
        cmocka_unit_test(what_is_not_text_is_refused),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_and_nothing_else),
        cmocka_unit_test(an_output_goes_where_its_links_lead),
        cmocka_unit_test(a_pipe_is_written_and_stays),
        cmocka_unit_test(an_open_descriptor_is_added_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
