#include "data/loading/pack.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "data/loading/augment.h"
#include "data/loading/masks.h"

enum { CACHE_LINE = 64 };

void tt_batch_buffer_free(tt_batch_buffer *buffer, const tt_corpus *corpus) {
    for (size_t i = 0; buffer->columns && i < corpus->n_columns; i++)
        free(buffer->columns[i]);
    free(buffer->columns);
    free(buffer->capacities);
    free(buffer->row_keys.items);
    free(buffer->row_utterances.items);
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

void tt_stack_utterance(const tt_column *column, const tt_frames *frames, size_t n_frames,
                        float *rows) {
    size_t dim = column->field->dim * (column->left + 1 + column->right);
    for (size_t t = 0; t < n_frames; t++)
        stack(column, &(row_source){frames, t, {0, n_frames}}, rows + t * dim);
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

/* One column of a selection. */
typedef struct packing {
    const tt_chunks *chunks;
    const tt_corpus *corpus;
    const tt_selection *selection;
    size_t index;
} packing;

/* A piece as it is stored. */
static inline tt_view view_of(const packing *p, const tt_piece *piece, size_t first_utterance) {
    const tt_column *column = &p->corpus->columns[p->index];
    size_t length = tt_column_length(column, piece->utterance);
    tt_range rows = {piece->first_frame, piece->first_frame + piece->n_frames};
    return (tt_view){&piece->fields[column->field_index],
                     {tt_frames_between(column, first_utterance, piece->utterance),
                      tt_frames_between(column, first_utterance, piece->utterance + 1)},
                     length,
                     p->corpus->infos[p->index].has_own_length ? (tt_range){0, length} : rows};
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

/* `masks` may be NULL. It gets a column only if there are any. */
static tt_view look_at(const packing *p, const tt_piece *piece, tt_masks *masks) {
    size_t first = p->chunks->first_utterances.items[piece->chunk],
           place = piece->utterance - first;
    tt_view view = view_of(p, piece, first);
    if (!p->selection->is_augmented) return view;
    const tt_column *column = &p->corpus->columns[p->index];
    const float *means = view.frames->means.items;
    uint64_t key = tt_augment_key(p->corpus, piece->pass, piece->utterance);
    tt_perturb(p->corpus, column, key, place, p->selection->of_sequences, &view);
    if (masks && means)
        tt_masks_draw(masks, column, tt_random(key, 1 + column->field_index),
                      view.extent.end - view.extent.begin, means + place * column->field->dim);
    return view;
}

static size_t count_rows(const packing *p, const tt_piece *piece) {
    if (!p->selection->of_sequences) return piece->n_frames;
    tt_range rows = look_at(p, piece, NULL).rows;
    return rows.end - rows.begin;
}

static void pack_column(const packing *p, char *out) {
    const tt_column *column = &p->corpus->columns[p->index];
    const tt_column_info *info = &p->corpus->infos[p->index];
    size_t row_bytes = tt_column_row_bytes(info);
    tt_masks masks = {0};
    for (size_t i = 0; i < p->selection->pieces.count; i++) {
        const tt_piece *piece = &p->selection->pieces.items[i];
        if (i + 2 < p->selection->pieces.count) fetch_ahead(p->chunks, column, piece + 2);
        tt_view view = look_at(p, piece, &masks);
        for (size_t r = view.rows.begin; r < view.rows.end; r++, out += row_bytes) {
            row_source row = {view.frames, tt_view_frame(&view, r), view.extent};
            pack_row(column, info, &row, out);
            if (masks.column) tt_masks_apply(&masks, row.frame - row.extent.begin, (float *)out);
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
    size_t n = selection->pieces.count;
    TT_TRY(TT_RESERVE(&buffer->starts, corpus->n_columns * (n + 1)));
    for (size_t c = 0; c < corpus->n_columns; c++) {
        packing p = {chunks, corpus, selection, c};
        uint32_t *starts = buffer->starts.items + c * (n + 1);
        size_t n_rows = starts[0] = 0;
        for (size_t i = 0; i < n; i++) {
            n_rows += count_rows(&p, &selection->pieces.items[i]);
            starts[i + 1] = (uint32_t)n_rows;
        }
        TT_TRY(reserve_rows(buffer, c, &corpus->infos[c], n_rows));
        pack_column(&p, buffer->columns[c]);
    }
    return TUTTI_OK;
}

tutti_status tt_pack_row_keys(tt_batch_buffer *buffer, const tt_corpus *corpus,
                              const tt_selection *selection) {
    TT_TRY(TT_RESERVE(&buffer->row_keys, tt_max(selection->pieces.count, 1)));
    TT_TRY(TT_RESERVE(&buffer->row_utterances, tt_max(selection->pieces.count, 1)));
    for (size_t i = 0; i < selection->pieces.count; i++) {
        const tt_piece *piece = &selection->pieces.items[i];
        buffer->row_utterances.items[i] = piece->utterance;
        buffer->row_keys.items[i] =
            tt_random(piece->pass, corpus->starts[piece->utterance] + piece->first_frame);
    }
    buffer->batch.row_keys = buffer->row_keys.items;
    buffer->batch.row_utterances = buffer->row_utterances.items;
    buffer->batch.corpus = corpus;
    return TUTTI_OK;
}

const char *tt_row_utterance(const tt_batch *batch, size_t row, tt_arena *arena) {
    return batch->corpus ? tt_utterance_name(batch->corpus, batch->row_utterances[row], arena)
                         : NULL;
}

static tutti_status pack_starts(tt_batch_buffer *buffer, const tt_corpus *corpus,
                                const tt_selection *selection) {
    TT_TRY(TT_RESERVE(&buffer->column_starts, corpus->n_columns));
    for (size_t c = 0; c < corpus->n_columns; c++)
        buffer->column_starts.items[c] = buffer->starts.items + c * (selection->pieces.count + 1);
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
