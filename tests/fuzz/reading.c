/* What the targets of data formats share. Every value is touched, so that ASan sees it. */
#include <string.h>

#include "data/inspect.h"
#include "data/reader.h"
#include "fuzz.h"

/* A short label file may truly describe hours of frames, which would only slow the search. */
enum { MOST_FRAMES = 1 << 16 };

static volatile uint8_t sink;

static void touch(const void *memory, size_t size) {
    for (size_t i = 0; memory && i < size; i += 1 + size / 64)
        sink = ((const uint8_t *)memory)[size - 1 - i];
}

static tutti_status visit(const tt_record *record, void *user) {
    (void)user;
    touch(record->key, strlen(record->key));
    size_t n_values = record->n_frames * tt_max(record->dim, 1);
    touch(record->floats, n_values * sizeof(float));
    touch(record->doubles, n_values * sizeof(double));
    touch(record->weights, record->n_weights * sizeof *record->weights);
    touch(record->ids, record->n_frames * sizeof(uint32_t));
    for (size_t i = 0; record->names && i < tt_min(record->n_frames, MOST_FRAMES); i++)
        touch(record->names[i], strlen(record->names[i]));
    return TUTTI_OK;
}

tutti_status fuzz_inspect(const char *path) {
    return tt_inspect(path, &(tt_visitor){.visit = visit});
}

static tutti_status read_pass(tutti_reader *reader) {
    size_t n_columns = 0;
    const tt_column_info *columns = tt_reader_columns(reader, &n_columns);
    tt_read_plan plan = {.order = TT_TRAINING_ORDER,
                         .n_samples = tt_reader_samples(reader),
                         .minibatch_size = 64,
                         .n_shares = 1};
    if (plan.n_samples > MOST_FRAMES) return TUTTI_OK;
    TT_TRY(tt_reader_start(reader, &plan, &(uint64_t){0}));
    for (const tt_batch *batch = NULL; !batch || batch->n_global_rows > 0;) {
        TT_TRY(tt_reader_next(reader, &batch));
        for (size_t i = 0; i < n_columns && batch->n_rows > 0; i++)
            touch(batch->columns[i], tt_column_rows(batch, i) * tt_column_row_bytes(&columns[i]));
    }
    return TUTTI_OK;
}

static tutti_status open_and_read(const tutti_reader_options *options) {
    tutti_reader *reader = NULL;
    tutti_status status = tt_reader_open(options, (tt_notifier){0}, &reader);
    if (status == TUTTI_OK) status = read_pass(reader);
    tt_reader_close(reader);
    return status;
}

tutti_status fuzz_read(tutti_reader_options options) {
    tt_failure strict;
    tt_failure_capture(&strict, open_and_read(&options));
    if (strict.status != TUTTI_ERR_DATA) return tt_failure_raise(&strict);
    options.max_errors = 3;
    return open_and_read(&options) == TUTTI_ERR_MEMORY ? TUTTI_ERR_MEMORY
                                                       : tt_failure_raise(&strict);
}
