/* Commands, gzip, the spool and keyed lists. */
#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "data/formats/keyed.h"
#include "data/io/location.h"
#include "data/io/spool.h"
#include "fixtures.h"

static tt_arena arena;

static const char *make_gzip(const char *name, const char *mode, const char *text) {
    const char *path = scratch_path(name);
    gzFile file = gzopen(path, mode);
    gzputs(file, text);
    assert_int_equal(gzclose(file), Z_OK);
    return path;
}

static tutti_status join_line(tt_line *line, void *joined) {
    tt_text_format(joined, "<%s>", line->text);
    return TUTTI_OK;
}

static tutti_status try_lines(const char *location, bool allow_commands, const char **lines) {
    tt_text joined = {0};
    tutti_status status =
        tt_location_each_line((tutti_path){location, "conf:3"}, allow_commands, join_line, &joined);
    if (lines) *lines = tt_arena_string(&arena, tt_text_string(&joined));
    tt_text_free(&joined);
    return status;
}

static const char *lines_of(const char *location) {
    const char *lines = NULL;
    assert_ok(try_lines(location, true, &lines));
    return lines;
}

static size_t count_spooled(const char *folder) {
    glob_t found = {0};
    glob(tt_arena_format(&arena, "%s/spool/*/*", folder), 0, NULL, &found);
    size_t n = found.gl_pathc;
    globfree(&found);
    return n;
}

static void gzip_is_told_by_content(void **state) {
    (void)state;
    make_gzip("list.txt", "wb", "\xEF\xBB\xBFone\r\n");
    const char *path = make_gzip("list.txt", "ab", "two");
    assert_string_equal(lines_of(path), "<one><two>");
    assert_string_equal(lines_of(tt_arena_format(&arena, "cat '%s' |", path)), "<one><two>");
    assert_string_equal(lines_of(scratch_text("plain.gz", "three\n")), "<three>");
    size_t size = 0;
    const char *bytes = read_file(path, &size);
    assert_fails(try_lines(scratch_bytes("short.gz", bytes, size - 5), false, NULL), TUTTI_ERR_DATA,
                 "short.gz: the gzip data is cut short");
}

static void commands_run_only_when_allowed(void **state) {
    (void)state;
    const char *mark = scratch_path("mark");
    const char *command = tt_arena_format(&arena, "echo ran >'%s' |", mark), *path = NULL;
    assert_fails(try_lines(command, false, NULL), TUTTI_ERR_USAGE, "--allow-commands");
    assert_contains(tt_error_message(), "conf:3");
    tt_spooler spooler = {scratch_path("refused")};
    assert_fails(tt_spool(&spooler, command, &arena, &path), TUTTI_ERR_USAGE, "--allow-commands");
    assert_int_not_equal(access(mark, F_OK), 0);
}

static void half_an_output_is_never_kept(void **state) {
    (void)state;
    tt_spooler spooler = {scratch_path("half"), true};
    const char *path = NULL;
    assert_fails(tt_spool(&spooler, "echo half; exit 1 |", &arena, &path), TUTTI_ERR_DATA,
                 "exit status 1: echo half");
    assert_fails(tt_spool(&spooler, "(echo half; exit 3) | cat |", &arena, &path), TUTTI_ERR_DATA,
                 "exit status 3");
    assert_int_equal(count_spooled(spooler.folder), 0);
    assert_string_equal(lines_of("yes | head -n 2 |"), "<y><y>");
}

typedef struct racer {
    tt_spooler *spooler;
    const char *command, *path;
    tt_arena arena;
    tutti_status status;
} racer;

static void *race(void *user) {
    racer *r = user;
    r->status = tt_spool(r->spooler, r->command, &r->arena, &r->path);
    return NULL;
}

static void a_command_runs_once_until_its_files_change(void **state) {
    (void)state;
    tt_spooler spooler = {scratch_path("once"), true};
    const char *runs = scratch_text("runs", ""), *path = NULL;
    const char *spaced = scratch_text("a name.txt", "a\n");
    scratch_text("part.1", "b\n");
    const char *command = tt_arena_format(&arena, "echo run >>'%s'; cat '%s' %s |", runs, spaced,
                                          scratch_path("part.*"));
    racer racers[4];
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        racers[i] = (racer){&spooler, command};
        pthread_create(&threads[i], NULL, race, &racers[i]);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_ok(racers[i].status);
        assert_string_equal(lines_of(racers[i].path), "<a><b>");
        tt_arena_free(&racers[i].arena);
    }
    assert_string_equal(lines_of(runs), "<run>");
    assert_int_equal(count_spooled(spooler.folder), 1);
    assert_int_equal(spooler.n_bytes, 4);

    scratch_text("part.2", "c\n");
    assert_ok(tt_spool(&spooler, command, &arena, &path));
    assert_string_equal(lines_of(path), "<a><b><c>");
    scratch_text("a name.txt", "new\n");
    assert_ok(tt_spool(&spooler, command, &arena, &path));
    assert_string_equal(lines_of(path), "<new><b><c>");
}

static void only_what_cannot_be_sought_is_spooled(void **state) {
    (void)state;
    tt_spooler spooler = {scratch_path("unpacked")};
    const char *plain = scratch_text("plain", "x"), *path = NULL;
    assert_ok(tt_spool(&spooler, plain, &arena, &path));
    assert_ptr_equal(path, plain);
    assert_ok(tt_spool(&spooler, make_gzip("packed", "wb", "x"), &arena, &path));
    assert_true(tt_location_is_plain(path));
    assert_string_equal(lines_of(path), "<x>");
    assert_fails(tt_spool(&spooler, "nowhere.ark", &arena, &path), TUTTI_ERR_DATA,
                 "cannot open nowhere.ark");
}

static void keys_come_in_any_order_and_any_script(void **state) {
    (void)state;
    const char *text = "1_2 a\n13_1\t\xC4\xB0stanbul  \xE4\xB8\xAD \r\n1_4\n\na\xC2\xA0z b\n";
    tt_keyed_list list;
    assert_ok(tt_keyed_list_read(&list, (tutti_path){scratch_text("text", text)}, false, NULL));
    assert_string_equal(tt_keyed_list_find(&list, "13_1")->rest, "\xC4\xB0stanbul  \xE4\xB8\xAD");
    assert_string_equal(tt_keyed_list_find(&list, "1_4")->rest, "");
    assert_int_equal(tt_keyed_list_find(&list, "a\xC2\xA0z")->number, 5);
    assert_null(tt_keyed_list_find(&list, "a"));
    tt_keyed_list_free(&list);
    const char *path = scratch_text("utt2spk", "a s\nb s\n\na t\n");
    assert_fails(tt_keyed_list_read(&list, (tutti_path){path}, false, NULL), TUTTI_ERR_DATA,
                 "utt2spk:4: the key 'a' is already on line 1");
    tt_keyed_list_free(&list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(gzip_is_told_by_content),
        data_test(commands_run_only_when_allowed),
        data_test(half_an_output_is_never_kept),
        data_test(a_command_runs_once_until_its_files_change),
        data_test(only_what_cannot_be_sought_is_spooled),
        data_test(keys_come_in_any_order_and_any_script),
    };
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    tt_arena_free(&arena);
    return n_failed;
}
