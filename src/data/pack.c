#include "data/pack.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

static void free_rows(tt_batch_buffer *buffer, const tt_corpus *corpus) {
    for (size_t i = 0; buffer->columns && i < corpus->n_columns; i++)
        free(buffer->columns[i]);
    free(buffer->columns);
    free(buffer->row_keys);
}

static tutti_status allocate_rows(tt_batch_buffer *buffer, const tt_corpus *corpus, size_t n_rows) {
    free_rows(buffer, corpus);
    buffer->capacity = 0;
    buffer->columns = calloc(corpus->n_columns, sizeof(void *));
    buffer->row_keys = calloc(n_rows, sizeof(uint64_t));
    if (!buffer->columns || !buffer->row_keys) return TT_NO_MEMORY();
    for (size_t i = 0; i < corpus->n_columns; i++) {
        const tt_column_info *info = &corpus->infos[i];
        size_t row_bytes = sizeof(tt_cell) * (info->holds_classes ? 1 : info->dim);
        if (n_rows <= PTRDIFF_MAX / row_bytes)
            buffer->columns[i] =
                aligned_alloc(CACHE_LINE, tt_round_up(n_rows * row_bytes, CACHE_LINE));
        if (!buffer->columns[i])
            return TT_FAIL(TUTTI_ERR_MEMORY, "no memory for a minibatch of %zu rows of stream '%s'",
                           n_rows, info->name);
    }
    buffer->capacity = n_rows;
    return TUTTI_OK;
}

tutti_status tt_batch_buffer_resize(tt_batch_buffer *buffer, const tt_corpus *corpus,
                                    size_t n_rows) {
    if (tt_max(n_rows, 1) > buffer->capacity)
        TT_TRY(allocate_rows(buffer, corpus, tt_max(n_rows, 1)));
    buffer->batch = (tt_batch){.n_rows = n_rows,
                               .columns = (const void *const *)buffer->columns,
                               .row_keys = buffer->row_keys};
    return TUTTI_OK;
}

void tt_batch_buffer_free(tt_batch_buffer *buffer, const tt_corpus *corpus) {
    free_rows(buffer, corpus);
    free(buffer->sequences.items);
    free(buffer->starts.items);
    free(buffer->column_starts.items);
    tt_arena_free(&buffer->keys);
}

static float *repeat(float *out, const tt_cell *frame, size_t dim, size_t times) {
    for (size_t i = 0; i < times; i++, out += dim)
        memcpy(out, frame, dim * sizeof *out);
    return out;
}

/* The frames of a context lie side by side, so one copy takes all that are in the utterance. Its
 * first and last frames stand in for the rest. */
static void stack(const tt_column *column, const tt_row_source *row, float *out) {
    size_t dim = column->field->dim;
    const tt_cell *cells = row->fields[column->field_index].cells.items;
    if (column->repeats) {
        repeat(out, cells + row->utterance * dim, dim, column->left + 1 + column->right);
        return;
    }
    size_t before = tt_min(column->left, row->frame - row->extent.begin);
    size_t after = tt_min(column->right, row->extent.end - 1 - row->frame);
    const tt_cell *first = cells + (row->frame - before) * dim;
    out = repeat(out, first, dim, column->left - before);
    out = repeat(out, first, (before + 1 + after) * dim, 1);
    repeat(out, first + (before + after) * dim, dim, column->right - after);
}

/* Values with the same index add up. */
static void densify(const tt_frames *frames, size_t frame, size_t dim, float *row) {
    const tt_cell *ends = frames->cells.items;
    memset(row, 0, dim * sizeof *row);
    for (uint32_t i = frame ? ends[frame - 1].index : 0; i < ends[frame].index; i++)
        row[frames->nonzeros.items[i].index] += frames->nonzeros.items[i].value;
}

static void pack_column(const tt_column *column, size_t dim, const tt_row_source *rows,
                        size_t n_rows, void *out) {
    const tt_field *field = column->field;
    for (size_t i = 0; i < n_rows; i++) {
        const tt_frames *frames = &rows[i].fields[column->field_index];
        size_t frame = rows[i].frame;
        if (field->kind == TT_FIELD_DENSE)
            stack(column, &rows[i], (float *)out + i * dim);
        else if (field->kind == TT_FIELD_SPARSE)
            densify(frames, frame, dim, (float *)out + i * dim);
        else if (field->targets)
            memcpy((float *)out + i * dim, field->targets + frames->cells.items[frame].index * dim,
                   dim * sizeof(float));
        else
            ((int32_t *)out)[i] = (int32_t)frames->cells.items[frame].index;
    }
}

void tt_pack(tt_batch_buffer *buffer, const tt_corpus *corpus, const tt_row_source *rows) {
    for (size_t i = 0; i < corpus->n_columns; i++)
        pack_column(&corpus->columns[i], corpus->infos[i].dim, rows, buffer->batch.n_rows,
                    buffer->columns[i]);
}
