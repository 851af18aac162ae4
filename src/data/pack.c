#include "data/pack.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"

enum { CACHE_LINE = 64 };

void tt_batch_buffer_free(tt_batch_buffer *buffer, const tt_corpus *corpus) {
    for (size_t i = 0; buffer->columns && i < corpus->n_columns; i++)
        free(buffer->columns[i]);
    free(buffer->columns);
    free(buffer->capacities);
    free(buffer->row_keys.items);
    free(buffer->sequences.items);
    free(buffer->starts.items);
    free(buffer->column_starts.items);
    tt_arena_free(&buffer->names);
}

/* Minibatches of sequences vary in size, so a column that must grow takes some more. */
static tutti_status reserve_rows(tt_batch_buffer *buffer, size_t index, const tt_column_info *info,
                                 size_t n_rows) {
    if (buffer->columns[index] && n_rows <= buffer->capacities[index]) return TUTTI_OK;
    size_t capacity = tt_max(n_rows + buffer->capacities[index] / 4, 1);
    size_t row_bytes = tt_column_row_bytes(info);
    bool fits = n_rows <= UINT32_MAX && capacity <= PTRDIFF_MAX / row_bytes;
    free(buffer->columns[index]);
    buffer->columns[index] =
        fits ? aligned_alloc(CACHE_LINE, tt_round_up(capacity * row_bytes, CACHE_LINE)) : NULL;
    buffer->capacities[index] = capacity;
    if (buffer->columns[index]) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_MEMORY, "no memory for a minibatch of %zu rows of stream '%s'", n_rows,
                   info->name);
}

/* Where a row comes from. Frames count from the start of the chunk. */
typedef struct row_source {
    const tt_frames *frames;
    size_t frame;
    tt_range extent; /* the frames of its utterance */
} row_source;

static float *repeat(float *out, const tt_cell *frame, size_t dim, size_t times) {
    for (size_t i = 0; i < times; i++, out += dim)
        memcpy(out, frame, dim * sizeof *out);
    return out;
}

/* The frames of a context lie side by side, so one copy takes all that are in the utterance. Its
 * first and last frames stand in for the rest. */
static void stack(const tt_column *column, const row_source *row, float *out) {
    size_t dim = column->field->dim;
    size_t before = tt_min(column->left, row->frame - row->extent.begin);
    size_t after = tt_min(column->right, row->extent.end - 1 - row->frame);
    const tt_cell *first = row->frames->cells.items + (row->frame - before) * dim;
    out = repeat(out, first, dim, column->left - before);
    out = repeat(out, first, (before + 1 + after) * dim, 1);
    repeat(out, first + (before + after) * dim, dim, column->right - after);
}

static void pack_sparse(const tt_column_info *info, const row_source *row, float *out) {
    tt_range range = tt_frame_nonzeros(row->frames, row->frame);
    memset(out, 0, tt_column_row_bytes(info));
    for (size_t i = 0; i < range.end - range.begin; i++) {
        tt_nonzero item = row->frames->nonzeros.items[range.begin + i];
        if (info->n_nonzeros) out[i] = (float)item.index;
        out[info->n_nonzeros ? info->n_nonzeros + i : item.index] = item.value;
    }
}

static void pack_row(const tt_column *column, const tt_column_info *info, const row_source *row,
                     void *out) {
    const tt_field *field = column->field;
    if (field->kind == TT_FIELD_DENSE)
        stack(column, row, out);
    else if (info->holds_classes)
        *(int32_t *)out = tt_frame_class(field, row->frames, row->frame);
    else if (field->kind == TT_FIELD_SPARSE)
        pack_sparse(info, row, out);
    else
        memcpy(out, field->targets + row->frames->cells.items[row->frame].index * info->dim,
               info->dim * sizeof(float));
}

static size_t count_rows(const tt_corpus *corpus, size_t column, const tt_piece *piece) {
    return corpus->infos[column].has_own_length
               ? tt_column_length(&corpus->columns[column], piece->utterance)
               : piece->n_frames;
}

/* Shuffled rows lie anywhere in the window, so each is fetched while earlier ones are copied. */
static void fetch_ahead(const tt_chunks *chunks, const tt_column *column, const tt_piece *piece) {
    if (column->field->kind != TT_FIELD_DENSE || column->member->repeats) return;
    const tt_frames *frames = &piece->fields[column->field_index];
    size_t dim = column->field->dim, first = chunks->first_utterances.items[piece->chunk];
    size_t frame = tt_frames_between(column, first, piece->utterance) + piece->first_frame;
    size_t end = tt_min((frame + 1 + column->right) * dim, frames->cells.count);
    for (size_t i = (frame - tt_min(frame, column->left)) * dim; i < end;
         i += CACHE_LINE / sizeof(tt_cell))
        __builtin_prefetch(frames->cells.items + i, 0, 2);
}

static void pack_column(const tt_chunks *chunks, const tt_corpus *corpus, size_t index,
                        const tt_selection *selection, char *out) {
    const tt_column *column = &corpus->columns[index];
    size_t row_bytes = tt_column_row_bytes(&corpus->infos[index]);
    for (size_t i = 0; i < selection->pieces.count; i++) {
        const tt_piece *piece = &selection->pieces.items[i];
        if (i + 2 < selection->pieces.count) fetch_ahead(chunks, column, piece + 2);
        size_t first = chunks->first_utterances.items[piece->chunk];
        row_source row = {&piece->fields[column->field_index],
                          .extent = {tt_frames_between(column, first, piece->utterance),
                                     tt_frames_between(column, first, piece->utterance + 1)}};
        for (size_t t = 0, n = count_rows(corpus, index, piece); t < n; t++, out += row_bytes) {
            row.frame = row.extent.begin + (column->member->repeats ? 0 : piece->first_frame + t);
            pack_row(column, &corpus->infos[index], &row, out);
        }
    }
}

tutti_status tt_pack(tt_batch_buffer *buffer, const tt_chunks *chunks, const tt_corpus *corpus,
                     const tt_selection *selection) {
    if (!buffer->columns) buffer->columns = calloc(corpus->n_columns, sizeof(void *));
    if (!buffer->capacities) buffer->capacities = calloc(corpus->n_columns, sizeof(size_t));
    if (!buffer->columns || !buffer->capacities) return TT_NO_MEMORY();
    buffer->batch = (tt_batch){.n_global_rows = selection->n_global_rows,
                               .columns = (const void *const *)buffer->columns,
                               .n_slots = selection->n_slots};
    for (size_t i = 0; i < selection->pieces.count; i++)
        buffer->batch.n_rows += selection->pieces.items[i].n_frames;
    for (size_t c = 0; c < corpus->n_columns; c++) {
        size_t n_rows = 0;
        for (size_t i = 0; i < selection->pieces.count; i++)
            n_rows += count_rows(corpus, c, &selection->pieces.items[i]);
        TT_TRY(reserve_rows(buffer, c, &corpus->infos[c], n_rows));
        pack_column(chunks, corpus, c, selection, buffer->columns[c]);
    }
    return TUTTI_OK;
}

tutti_status tt_pack_row_keys(tt_batch_buffer *buffer, const tt_corpus *corpus,
                              const tt_selection *selection) {
    TT_TRY(TT_RESERVE(&buffer->row_keys, tt_max(selection->pieces.count, 1)));
    for (size_t i = 0; i < selection->pieces.count; i++) {
        const tt_piece *piece = &selection->pieces.items[i];
        buffer->row_keys.items[i] =
            tt_random(piece->pass, corpus->starts[piece->utterance] + piece->first_frame);
    }
    buffer->batch.row_keys = buffer->row_keys.items;
    return TUTTI_OK;
}

static tutti_status pack_starts(tt_batch_buffer *buffer, const tt_corpus *corpus,
                                const tt_selection *selection) {
    size_t n = selection->pieces.count;
    TT_TRY(TT_RESERVE(&buffer->starts, corpus->n_columns * (n + 1)));
    TT_TRY(TT_RESERVE(&buffer->column_starts, corpus->n_columns));
    for (size_t c = 0; c < corpus->n_columns; c++) {
        uint32_t *starts = buffer->starts.items + c * (n + 1);
        starts[0] = 0;
        for (size_t i = 0; i < n; i++)
            starts[i + 1] =
                starts[i] + (uint32_t)count_rows(corpus, c, &selection->pieces.items[i]);
        buffer->column_starts.items[c] = starts;
    }
    buffer->batch.starts = buffer->column_starts.items;
    return TUTTI_OK;
}

tutti_status tt_pack_sequences(tt_batch_buffer *buffer, const tt_corpus *corpus,
                               const tt_selection *selection) {
    tt_arena_free(&buffer->names);
    TT_TRY(TT_RESERVE(&buffer->sequences, tt_max(selection->pieces.count, 1)));
    for (size_t i = 0; i < selection->pieces.count; i++) {
        const tt_piece *piece = &selection->pieces.items[i];
        const char *name = tt_utterance_name(corpus, piece->utterance, &buffer->names);
        if (!name) return TT_NO_MEMORY();
        uint32_t number = corpus->numbers.items[piece->utterance];
        buffer->sequences.items[i] = (tt_sequence){
            name,        number,      tt_random(piece->pass, number), piece->first_frame,
            piece->slot, piece->slice};
    }
    buffer->batch.sequences = buffer->sequences.items;
    buffer->batch.n_sequences = selection->pieces.count;
    return pack_starts(buffer, corpus, selection);
}
