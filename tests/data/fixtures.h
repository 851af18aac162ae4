/* Small corpora, and a reader's output gathered in memory. All of it lasts until the test ends. */
#ifndef TUTTI_TESTS_DATA_FIXTURES_H
#define TUTTI_TESTS_DATA_FIXTURES_H

#include "base/array.h"
#include "data/reader.h"
#include "support/support.h"

#define data_test(name) cmocka_unit_test_teardown(name, release_fixtures)
int release_fixtures(void **state);

typedef struct htk_spec {
    size_t n_frames, dim;
    const float *values; /* by default 100 * frame + index */
    bool little_endian, compressed, checksum, no_period;
    uint32_t period; /* by default 10 ms */
} htk_spec;

const char *make_htk(const char *name, htk_spec spec);

/* The origins are "conf:file" and "conf:dim". */
tutti_stream_options stream_of(const char *name, tutti_stream_format format, const char *path,
                               size_t dim);
/* The same for a file with this text, which is named after the stream. */
tutti_stream_options stream_from(const char *name, tutti_stream_format format, const char *text,
                                 size_t dim);

tutti_reader *open_reader(tutti_reader_options options);
/* Opens a reader and closes it again. */
tutti_status try_reader(tutti_reader_options options);
/* The notes and warnings of the reader that was opened last, one on each line. */
const char *notices(void);

typedef struct rows {
    size_t count, n_batches;
    float *columns[4]; /* classes too are floats here, and sparse rows are dense */
    uint64_t *keys;
} rows;

/* Interleaves the shares' rows as the global minibatches hold them, using `n_shares` runs. */
rows read_plan(tutti_reader *reader, tt_read_plan plan);
rows read_pass(tutti_reader *reader);
/* The failure that ends a pass, or TUTTI_OK. */
tutti_status try_pass(tutti_reader *reader);

/* Utterances u0, u1... whose frames hold their own ids; shuffled, and in frame mode. */
tutti_reader_options corpus_of_ids(uint64_t seed, size_t n_utterances, size_t longest);
/* From one utterance up, with windows from one frame to the whole, shuffled or not. */
tutti_reader *random_reader(uint64_t seed);
/* From 1 to `most`. */
uint64_t draw(uint64_t seed, uint64_t what, uint64_t most);
/* What a new reader spends on a plan. */
tt_read_counts cost_of(tutti_reader_options options, tt_read_plan plan);

#define assert_floats(found, ...)                                                                  \
    do {                                                                                           \
        const float wanted_[] = {__VA_ARGS__};                                                     \
        for (size_t i_ = 0; i_ < TT_COUNT(wanted_); i_++)                                          \
            assert_close((found)[i_], wanted_[i_], 0);                                             \
    } while (0)

void *test_memory(size_t count, size_t size);
char *read_file(const char *path, size_t *size);

#endif
