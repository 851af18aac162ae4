#include "data/fixtures.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/random.h"
#include "base/text.h"

static tt_arena arena;
static tt_text heard;
static TT_ARRAY(tutti_reader *) readers;

int release_fixtures(void **state) {
    (void)state;
    while (readers.count)
        tt_reader_close(readers.items[--readers.count]);
    tt_arena_free(&arena);
    return 0;
}

void *test_memory(size_t count, size_t size) {
    void *memory = tt_arena_alloc(&arena, count, size);
    assert_non_null(memory);
    return memory;
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    fseek(file, 0, SEEK_END);
    size_t length = (size_t)ftell(file);
    fseek(file, 0, SEEK_SET);
    char *bytes = test_memory(length + 1, 1);
    assert_int_equal(fread(bytes, 1, length, file), length);
    fclose(file);
    if (size) *size = length;
    return bytes;
}

static void put(tt_text *bytes, const htk_spec *spec, uint32_t word, int size) {
    for (int i = 0; i < size; i++) {
        char byte = (char)(word >> 8 * (spec->little_endian ? i : size - 1 - i));
        tt_text_append(bytes, &byte, 1);
    }
}

static void put_float(tt_text *bytes, const htk_spec *spec, float value) {
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    put(bytes, spec, word, 4);
}

static uint32_t checksum_of(const tt_text *bytes, const htk_spec *spec) {
    uint32_t sum = 0;
    const unsigned char *at = (const unsigned char *)bytes->bytes;
    for (size_t i = 12; i < bytes->length; i += 2)
        sum = (sum * 65536 + 256U * at[i + spec->little_endian] + at[i + !spec->little_endian]) %
              36897;
    return sum;
}

/* Compression uses A = 2 + index and B = 7, which keep small whole numbers exact. */
const char *make_htk(const char *name, htk_spec spec) {
    tt_text bytes = {0};
    put(&bytes, &spec, (uint32_t)spec.n_frames + (spec.compressed ? 4 : 0), 4);
    put(&bytes, &spec, spec.period || spec.no_period ? spec.period : 100000, 4);
    put(&bytes, &spec, (uint32_t)spec.dim * (spec.compressed ? 2 : 4), 2);
    put(&bytes, &spec, 9 | (spec.compressed ? 0x400 : 0) | (spec.checksum ? 0x1000 : 0), 2);
    for (size_t j = 0; spec.compressed && j < 2 * spec.dim; j++)
        put_float(&bytes, &spec, j < spec.dim ? (float)(2 + j) : 7);
    for (size_t t = 0; t < spec.n_frames; t++)
        for (size_t j = 0; j < spec.dim; j++) {
            float value = spec.values ? spec.values[t * spec.dim + j] : (float)(100 * t + j);
            if (spec.compressed)
                put(&bytes, &spec, (uint32_t)(int32_t)(value * (float)(2 + j) - 7), 2);
            else
                put_float(&bytes, &spec, value);
        }
    if (spec.checksum) put(&bytes, &spec, checksum_of(&bytes, &spec), 2);
    const char *path = scratch_bytes(name, bytes.bytes, bytes.length);
    tt_text_free(&bytes);
    return path;
}

tutti_stream_options stream_of(const char *name, tutti_stream_format format, const char *path,
                               size_t dim) {
    tutti_path *file = test_memory(1, sizeof *file);
    *file = (tutti_path){path, "conf:file"};
    return (tutti_stream_options){name, format, file, 1, dim, "conf:dim"};
}

tutti_stream_options stream_from(const char *name, tutti_stream_format format, const char *text,
                                 size_t dim) {
    return stream_of(name, format, scratch_text(name, text), dim);
}

static void hear(const tutti_event *event, void *user) {
    tt_text_format(user, "%s\n", event->message);
}

const char *notices(void) {
    return tt_text_string(&heard);
}

static tutti_status open_and_listen(const tutti_reader_options *options, tutti_reader **reader) {
    tt_text_clear(&heard);
    return tt_reader_open(options, (tt_notifier){hear, &heard}, reader);
}

tutti_reader *open_reader(tutti_reader_options options) {
    tutti_reader *reader = NULL;
    assert_ok(open_and_listen(&options, &reader));
    assert_ok(TT_PUSH(&readers, reader));
    return reader;
}

tutti_status try_reader(tutti_reader_options options) {
    tutti_reader *reader = NULL;
    tutti_status status = open_and_listen(&options, &reader);
    tt_reader_close(reader);
    return status;
}

static void gather_column(const tt_column_info *info, const void *column, size_t n_rows,
                          float *out) {
    const float *values = column;
    size_t n = info->n_nonzeros;
    if (!info->holds_classes && !n) memcpy(out, column, n_rows * tt_column_row_bytes(info));
    for (size_t row = 0; row < n_rows; row++, values += 2 * n) {
        if (info->holds_classes) out[row] = (float)((const int32_t *)column)[row];
        for (size_t i = 0; i < n; i++)
            out[row * info->dim + (size_t)values[i]] += values[n + i];
    }
}

static void gather(const tutti_reader *reader, const tt_batch *batch, size_t at, rows *all) {
    size_t n_columns = 0;
    const tt_column_info *infos = tt_reader_columns(reader, &n_columns);
    if (!batch->starts) memcpy(all->keys + at, batch->row_keys, batch->n_rows * sizeof(uint64_t));
    for (size_t c = 0; c < n_columns; c++) {
        size_t dim = infos[c].holds_classes ? 1 : infos[c].dim;
        if (!all->columns[c]) all->columns[c] = test_memory(all->count * dim, sizeof(float));
        gather_column(&infos[c], batch->columns[c], batch->n_rows, all->columns[c] + at * dim);
    }
}

static void read_share(tutti_reader *reader, const tt_read_plan *plan, rows *all) {
    uint64_t n_samples = 0, done = 0;
    assert_ok(tt_reader_start(reader, plan, &n_samples));
    all->count = n_samples;
    if (!all->keys) all->keys = test_memory(n_samples, sizeof(uint64_t));
    for (all->n_batches = 0;; all->n_batches++) {
        const tt_batch *batch = NULL;
        assert_ok(tt_reader_next(reader, &batch));
        if (batch->n_global_rows == 0) break;
        assert_true(done + batch->n_global_rows <= n_samples);
        tt_range share = tt_share(batch->n_global_rows, plan->share, plan->n_shares);
        assert_int_equal(batch->n_rows, share.end - share.begin);
        gather(reader, batch, done + share.begin, all);
        done += batch->n_global_rows;
    }
    assert_int_equal(done, n_samples);
}

rows read_plan(tutti_reader *reader, tt_read_plan plan) {
    rows all = {0};
    plan.n_shares = tt_max(plan.n_shares, 1);
    for (plan.share = 0; plan.share < plan.n_shares; plan.share++)
        read_share(reader, &plan, &all);
    return all;
}

rows read_pass(tutti_reader *reader) {
    return read_plan(reader, (tt_read_plan){TT_STORAGE_ORDER, 0, tt_reader_samples(reader), 1000});
}

tutti_status try_pass(tutti_reader *reader) {
    uint64_t n = tt_reader_samples(reader);
    TT_TRY(tt_reader_start(reader, &(tt_read_plan){TT_TRAINING_ORDER, 0, n, 2, .n_shares = 1}, &n));
    const tt_batch *batch = NULL;
    do
        TT_TRY(tt_reader_next(reader, &batch));
    while (batch->n_global_rows);
    return TUTTI_OK;
}

tutti_reader_options corpus_of_ids(uint64_t seed, size_t n_utterances, size_t longest) {
    static tutti_stream_options stream;
    tt_text script = {0};
    size_t n = 0;
    for (size_t u = 0; u < n_utterances; u++) {
        size_t length = 1 + tt_random(seed, u) % longest;
        tt_text_format(&script, "u%zu=ids.htk[%zu,%zu]\n", u, n, n + length - 1);
        n += length;
    }
    float *ids = test_memory(n, sizeof *ids);
    for (size_t i = 0; i < n; i++)
        ids[i] = (float)i;
    make_htk("ids.htk", (htk_spec){n, 1, ids});
    stream = stream_from("ids", TUTTI_STREAM_HTK, tt_text_string(&script), 1);
    tt_text_free(&script);
    return (tutti_reader_options){&stream, 1, .shuffle = true, .seed = seed, .frame_mode = true};
}

uint64_t draw(uint64_t seed, uint64_t what, uint64_t most) {
    return 1 + tt_random(~seed, what) % most;
}

tutti_reader *random_reader(uint64_t seed) {
    static const uint64_t windows[] = {0, 1, 40, 300, 900, 2500};
    tutti_reader_options options =
        corpus_of_ids(seed, seed < 3 ? seed + 1 : draw(seed, 0, 1200), draw(seed, 1, 9));
    options.window_samples = windows[seed % TT_COUNT(windows)];
    options.shuffle = seed % 7 != 5;
    return open_reader(options);
}

tt_read_counts cost_of(tutti_reader_options options, tt_read_plan plan) {
    tutti_reader *reader = open_reader(options);
    uint64_t n = 0;
    assert_ok(tt_reader_start(reader, &plan, &n));
    const tt_batch *batch = NULL;
    do
        assert_ok(tt_reader_next(reader, &batch));
    while (batch->n_global_rows);
    return tt_reader_counts(reader);
}
