#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/fixtures.h"
#include "data/index/corpus.h"

#define LABELS "#!MLF!#\nu\n0 1 a\n1 3 b\n.\nv\n0 2 b\n.\n"

static tutti_stream_options streams[3];

/* Utterance w has no labels. Each test has its own cache. */
static tutti_reader_options corpus(const char *cache) {
    make_htk("a.htk", (htk_spec){6, 1});
    streams[0] = stream_from("x", TUTTI_STREAM_HTK, "u=a.htk[0,2]\nw=a.htk[3,3]\nv=a.htk[4,5]", 1);
    streams[1] = stream_from("y", TUTTI_STREAM_MLF, LABELS, 2);
    streams[1].state_list.path = scratch_text("states", "a\nb\n");
    streams[2] = stream_from("z", TUTTI_STREAM_CTF_DENSE, "u |z 7\nv |z 8\n|z 9\nw |z 1", 1);
    return (tutti_reader_options){streams, 3, .cache = {scratch_path(cache), "conf:cache"}};
}

static bool is_mapped(const tutti_reader *reader) {
    return tt_reader_corpus(reader)->mapping.bytes != NULL;
}

static tutti_reader *open_cached(tutti_reader_options options) {
    tutti_reader *reader = open_reader(options);
    assert_true(is_mapped(reader));
    return reader;
}

static const char *index_in(const char *cache) {
    char pattern[1024];
    snprintf(pattern, sizeof pattern, "%s/*.index", scratch_path(cache));
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    size_t size = strlen(found.gl_pathv[0]) + 1;
    char *path = memcpy(test_memory(size, 1), found.gl_pathv[0], size);
    globfree(&found);
    return path;
}

static ino_t inode_of(const char *path) {
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info.st_ino;
}

static void assert_pass(tutti_reader *reader, int32_t first_class) {
    uint64_t n = 0;
    const tt_batch *batch = NULL;
    assert_ok(tt_reader_start(reader, &(tt_read_plan){TT_FILE_ORDER, 0, 5, 9, 0, 1}, &n));
    assert_ok(tt_reader_next(reader, &batch));
    assert_floats((const float *)batch->columns[0], 0, 100, 200, 400, 500);
    const int32_t classes[] = {first_class, 1, 1, 1, 1};
    assert_memory_equal(batch->columns[1], classes, sizeof classes);
    assert_floats((const float *)batch->columns[2], 7, 8, 9);
    assert_string_equal(batch->sequences[1].name, "v");
    assert_int_equal(batch->sequences[1].number, 2);
}

static void a_second_start_maps_the_index_and_repeats_its_warnings(void **state) {
    (void)state;
    tutti_reader_options options = corpus("second");
    uint64_t digest = tt_reader_digest(open_cached(options));
    ino_t first = inode_of(index_in("second"));
    tutti_reader *reader = open_reader(options);
    assert_true(is_mapped(reader));
    assert_int_equal(inode_of(index_in("second")), first);
    assert_contains(notices(), "x:2: utterance 'w' is not in");
    assert_int_equal(tt_reader_digest(reader), digest);
    assert_pass(reader, 0);
}

/* In place, to the same size, and with the time of modification set back. */
static void change_slyly(const char *path, long offset, char byte) {
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte, file);
    fflush(file);
    futimens(fileno(file), (struct timespec[]){info.st_atim, info.st_mtim});
    fclose(file);
}

static void any_changed_source_rebuilds_it(void **state) {
    (void)state;
    tutti_reader_options options = corpus("changed");
    uint64_t digest = tt_reader_digest(open_cached(options));
    change_slyly(scratch_path("y"), strchr(LABELS, 'a') - LABELS, 'b');
    tutti_reader *reader = open_reader(options);
    assert_contains(notices(), "/y has changed");
    assert_pass(reader, 1);
    assert_int_not_equal(tt_reader_digest(reader), digest);

    open_cached(options);
    scratch_text("states", "a\nc\n");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "unknown state 'b'");
    open_cached(corpus("changed"));
    assert_int_equal(truncate(scratch_path("a.htk"), 20), 0);
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "a.htk is truncated");
}

static void damage_anywhere_rebuilds_it(void **state) {
    (void)state;
    tutti_reader_options options = corpus("damaged");
    open_cached(options);
    const char *path = index_in("damaged");
    size_t size = 0;
    read_file(path, &size);
    for (size_t at = 0; at < size; at += 47) {
        if (at % 2)
            change_slyly(path, (long)at, (char)~read_file(path, NULL)[at]);
        else
            assert_int_equal(truncate(path, (off_t)at), 0);
        tutti_reader *reader = open_reader(options);
        assert_contains(notices(), "is damaged");
        assert_true(is_mapped(reader));
        assert_pass(reader, 0);
    }
}

static tutti_status refuse_first(const tt_screened *sequence, void *user) {
    (void)user;
    return strcmp(sequence->name, "u") == 0 ? TT_FAIL(TUTTI_ERR_DATA, "no") : TUTTI_OK;
}

static void screening_leaves_the_file_alone(void **state) {
    (void)state;
    tutti_reader_options options = corpus("screened");
    options.max_errors = 1;
    tutti_reader *reader = open_cached(options);
    tt_reader_remember(reader, 1, "abc", 3);
    assert_ok(tt_reader_screen(reader, 1, refuse_first, NULL));
    assert_int_equal(tt_reader_samples(reader), 2);
    assert_false(tt_reader_recall(reader, 1, (char[3]){0}, 3));
    assert_pass(open_cached(options), 0);
}

static void results_last_as_long_as_the_data_and_the_order(void **state) {
    (void)state;
    tutti_reader_options options = corpus("results");
    char found[3] = {0};
    tt_reader_remember(open_cached(options), 1, "abc", 3);
    assert_true(tt_reader_recall(open_cached(options), 1, found, 3));
    assert_memory_equal(found, "abc", 3);
    assert_false(tt_reader_recall(open_cached(options), 2, found, 3));
    options.seed = 1;
    assert_false(tt_reader_recall(open_cached(options), 1, found, 3));
    options.seed = 0;
    change_slyly(scratch_path("a.htk"), 15, 1);
    assert_false(tt_reader_recall(open_reader(options), 1, found, 3));
}

static void it_is_optional_but_a_wrong_place_is_an_error(void **state) {
    (void)state;
    tutti_reader_options options = corpus("x/cache");
    assert_fails(try_reader(options), TUTTI_ERR_USAGE, "conf:cache: cannot");
    options.cache.path = "None";
    tutti_reader *reader = open_reader(options);
    assert_null(tt_reader_corpus(reader)->cache_folder);
    assert_pass(reader, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(a_second_start_maps_the_index_and_repeats_its_warnings),
        data_test(any_changed_source_rebuilds_it),
        data_test(damage_anywhere_rebuilds_it),
        data_test(screening_leaves_the_file_alone),
        data_test(results_last_as_long_as_the_data_and_the_order),
        data_test(it_is_optional_but_a_wrong_place_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
