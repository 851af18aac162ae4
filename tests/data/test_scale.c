/* Corpora that are large in counts, offsets or files. */
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "data/fixtures.h"

enum { N_FRAMES = 2000000000, UTTERANCE = 1000000 };

/* A hole of 8 GB, but for its last value, which is 7. */
static void make_sparse_archive(const char *name) {
    const uint32_t header[] = {htobe32(N_FRAMES), htobe32(100000), htobe32(4 << 16 | 9)};
    int file = open(scratch_bytes(name, header, sizeof header), O_WRONLY);
    off_t last = (off_t)sizeof header + (off_t)sizeof(float) * (N_FRAMES - 1);
    assert_int_equal(pwrite(file, &(uint32_t){htobe32(0x40E00000)}, 4, last), 4);
    close(file);
}

static void counts_and_offsets_pass_32_bits(void **state) {
    (void)state;
    make_sparse_archive("large.htk");
    tt_text script = {0};
    for (size_t u = 0; u < 3 * (N_FRAMES / UTTERANCE); u++) {
        size_t first = u * UTTERANCE % N_FRAMES;
        tt_text_format(&script, "u%zu=large.htk[%zu,%zu]\n", u, first, first + UTTERANCE - 1);
    }
    tutti_stream_options stream = stream_from("x", TUTTI_STREAM_HTK, script.bytes, 1);
    tt_text_free(&script);
    tutti_reader *reader =
        open_reader((tutti_reader_options){&stream, 1, .window_samples = 1000, .frame_mode = true});
    uint64_t n = tt_reader_samples(reader);
    assert_int_equal(n, UINT64_C(3) * N_FRAMES);
    rows found = read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, n - 2, 3, 3});
    assert_floats(found.columns[0], 0, 7, 0);
}

static void more_archives_than_may_be_open(void **state) {
    (void)state;
    enum { N_ARCHIVES = 200 };
    const char *path = make_htk("one.htk", (htk_spec){5, 1});
    tt_text script = {0};
    for (size_t i = 0; i < N_ARCHIVES; i++) {
        char name[16];
        snprintf(name, sizeof name, "%zu.htk", i);
        assert_int_equal(link(path, scratch_path(name)), 0);
        tt_text_format(&script, "%s\n", name);
    }
    tutti_stream_options stream = stream_from("x", TUTTI_STREAM_HTK, script.bytes, 1);
    tt_text_free(&script);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){48, limit.rlim_max}), 0);
    tutti_reader_options options = {&stream, 1, true, .window_samples = 300, .frame_mode = true};
    assert_ok(try_pass(open_reader(options)));
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(counts_and_offsets_pass_32_bits),
        data_test(more_archives_than_may_be_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
