#include "train/arrays/pass.h"

#include <stdlib.h>
#include <string.h>

#include "train/program/feeds.h"

enum { DEFAULT_MINIBATCH = 256 };

/* What an array needs beyond the reader's own memory. */
typedef struct column_memory {
    TT_ARRAY(size_t) lengths;
    TT_ARRAY(float) dense;
} column_memory;

struct tutti_pass {
    tutti_reader *reader;
    tt_columns columns;
    bool has_ended;
    tutti_batch batch;
    tutti_array *arrays;
    column_memory *memory;
};

static tutti_status start(tutti_pass *pass, const tutti_job *job, const tutti_pass_options *o) {
    pass->arrays = calloc(pass->columns.count, sizeof *pass->arrays);
    pass->memory = calloc(pass->columns.count, sizeof *pass->memory);
    if (!pass->arrays || !pass->memory) return TT_NO_MEMORY();
    pass->batch = (tutti_batch){pass->arrays, .is_local = o->is_local};
    tt_read_plan plan = {TT_TRAINING_ORDER,
                         o->first_sample,
                         o->n_samples ? o->n_samples : tt_reader_samples(pass->reader),
                         o->minibatch_size ? o->minibatch_size : DEFAULT_MINIBATCH,
                         .n_shares = 1,
                         .needs_sequences = !tt_reader_is_in_frame_mode(pass->reader)};
    uint64_t n_samples = 0;
    return o->is_local ? tt_job_read_share(job, pass->reader, plan, &n_samples)
                       : tt_reader_start(pass->reader, &plan, &n_samples);
}

tutti_status tt_pass_open(const tutti_job *job, tutti_reader *reader,
                          const tutti_pass_options *options, tutti_pass **pass) {
    tutti_pass *made = calloc(1, sizeof *made);
    if (!made) return TT_NO_MEMORY();
    *made = (tutti_pass){reader, tt_columns_of(reader)};
    tutti_status status = start(made, job, options);
    if (status == TUTTI_OK)
        *pass = made;
    else
        tt_pass_close(made);
    return status;
}

void tt_pass_close(tutti_pass *pass) {
    if (!pass) return;
    for (size_t i = 0; pass->memory && i < pass->columns.count; i++) {
        free(pass->memory[i].lengths.items);
        free(pass->memory[i].dense.items);
    }
    free(pass->memory);
    free(pass->arrays);
    free(pass);
}

static tutti_status make_dense(column_memory *memory, const tt_column_info *column,
                               tutti_array *array) {
    TT_TRY(TT_RESERVE(&memory->dense, array->n_rows * column->dim + 1));
    float *dense = memset(memory->dense.items, 0, array->n_rows * column->dim * sizeof(float));
    for (size_t row = 0; row < array->n_rows; row++) {
        for (size_t k = 0; k < column->n_nonzeros; k++) {
            tt_column_entry entry = tt_column_at(column, array->data, row, k);
            dense[row * column->dim + entry.index] += entry.value;
        }
    }
    array->data = dense;
    return TUTTI_OK;
}

static tutti_status describe(tutti_pass *pass, const tt_batch *batch, size_t index) {
    const tt_column_info *column = &pass->columns.items[index];
    column_memory *memory = &pass->memory[index];
    tutti_array *array = &pass->arrays[index];
    *array = (tutti_array){column->name, batch->columns[index], tt_column_rows(batch, index),
                           column->holds_classes ? 1 : column->dim,
                           column->holds_classes ? TUTTI_INT32 : TUTTI_FLOAT32};
    if (batch->starts) {
        TT_TRY(TT_RESERVE(&memory->lengths, batch->n_sequences));
        for (size_t i = 0; i < batch->n_sequences; i++)
            memory->lengths.items[i] = batch->starts[index][i + 1] - batch->starts[index][i];
        array->lengths = memory->lengths.items;
        array->n_sequences = batch->n_sequences;
    }
    return column->n_nonzeros && !column->holds_classes ? make_dense(memory, column, array)
                                                        : TUTTI_OK;
}

tutti_status tt_pass_next(tutti_pass *pass, const tutti_batch **batch) {
    const tt_batch *next = NULL;
    *batch = NULL;
    if (pass->has_ended) return TUTTI_OK;
    TT_TRY(tt_reader_next(pass->reader, &next));
    pass->has_ended = next->n_global_rows == 0;
    pass->batch.n_arrays = next->n_rows || next->n_sequences ? pass->columns.count : 0;
    for (size_t i = 0; i < pass->batch.n_arrays; i++)
        TT_TRY(describe(pass, next, i));
    if (!pass->has_ended) *batch = &pass->batch;
    return TUTTI_OK;
}
