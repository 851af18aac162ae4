/* How a table is read. tests/e2e/test_tables*.py judge what is read. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/index/corpus.h"
#include "data/writers/writer.h"
#include "fixtures.h"

enum { N_ENTRIES = 30, N_FRAMES = 200, DIM = 8, N_VALUES = N_FRAMES * DIM };

/* Each value is its place among all. */
static const char *make_archive(const char *name) {
    const char *path = scratch_path(name);
    char wspecifier[4096], key[16];
    snprintf(wspecifier, sizeof wspecifier, "ark:%s", path);
    tutti_writer *writer = NULL;
    assert_ok(tutti_writer_open_kaldi(&(tutti_kaldi_output){{wspecifier}}, &writer));
    for (size_t u = 0; u < N_ENTRIES; u++) {
        float values[N_VALUES];
        for (size_t i = 0; i < N_VALUES; i++)
            values[i] = (float)(u * N_VALUES + i);
        snprintf(key, sizeof key, "u%zu", u);
        assert_ok(tutti_writer_put(writer, &(tutti_utterance){key, u, 0, N_FRAMES, DIM, values}));
    }
    assert_ok(tutti_writer_close(writer, TUTTI_OK));
    return path;
}

static uint64_t count_reads(void) {
    char text[512] = "";
    FILE *file = fopen("/proc/thread-self/io", "re");
    if (!file) skip();
    size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    const char *count = length ? strstr(text, "syscr:") : NULL;
    return count ? strtoull(count + strlen("syscr:"), NULL, 10) : 0;
}

static void open_corpus(tt_corpus *corpus, const char *path) {
    tutti_stream_options stream = stream_of("x", TUTTI_STREAM_TABLE, path, DIM);
    assert_ok(tt_corpus_open(corpus, &(tutti_reader_options){&stream, 1}, (tt_notifier){0}, false));
}

static tutti_status read_all(const tt_corpus *corpus, tt_frames *frames) {
    return tt_member_read(corpus, corpus->members, (tt_range){0, N_ENTRIES}, frames,
                          (tt_notifier){0});
}

static void adjacent_entries_take_one_read(void **state) {
    (void)state;
    uint64_t start = count_reads(), of_counting = count_reads() - start;
    if (of_counting == 0) skip();
    tt_corpus corpus;
    tt_frames frames = {0};
    open_corpus(&corpus, make_archive("adjacent.ark"));
    start = count_reads();
    assert_ok(read_all(&corpus, &frames));
    assert_int_equal(count_reads() - start - of_counting, 1);
    assert_int_equal(frames.cells.count, N_ENTRIES * N_VALUES);
    for (size_t i = 0; i < frames.cells.count; i++)
        assert_close(frames.cells.items[i].value, i, 0);
    tt_frames_free(&frames);
    tt_corpus_close(&corpus);
}

static void an_archive_that_shrinks_is_noticed(void **state) {
    (void)state;
    tt_corpus corpus;
    tt_frames frames = {0};
    const char *path = make_archive("shrinks.ark");
    open_corpus(&corpus, path);
    assert_int_equal(truncate(path, 10000), 0);
    assert_fails(read_all(&corpus, &frames), TUTTI_ERR_DATA, "has changed since the reader opened");
    tt_frames_free(&frames);
    tt_corpus_close(&corpus);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(adjacent_entries_take_one_read),
        data_test(an_archive_that_shrinks_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
