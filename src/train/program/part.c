#include "train/program/part.h"

#include <stdlib.h>

static const void *row_in(const tt_batch *whole, tt_columns columns, size_t column, size_t row) {
    if (row == 0) return whole->columns[column];
    return (const char *)whole->columns[column] + row * tt_column_row_bytes(&columns.items[column]);
}

static void take_frames(tt_part *part, const tt_batch *whole, tt_columns columns, tt_range rows) {
    part->batch.n_rows = rows.end - rows.begin;
    if (whole->row_keys) part->batch.row_keys = whole->row_keys + rows.begin;
    for (size_t i = 0; i < columns.count && whole->n_rows > 0; i++)
        part->columns.items[i] = row_in(whole, columns, i, rows.begin);
}

/* The first sequence of part `index`, going by the column with the most rows. */
static size_t first_sequence(const tt_batch *whole, tt_columns columns, size_t index,
                             size_t count) {
    size_t longest = 0, sequence = 0;
    for (size_t i = 1; i < columns.count; i++)
        if (tt_column_rows(whole, i) > tt_column_rows(whole, longest)) longest = i;
    size_t row = tt_share(tt_column_rows(whole, longest), index, count).begin;
    while (sequence < whole->n_sequences &&
           (index == count || whole->starts[longest][sequence] < row))
        sequence++;
    return sequence;
}

static tutti_status take_sequences(tt_part *part, const tt_batch *whole, tt_columns columns,
                                   tt_range taken) {
    size_t count = taken.end - taken.begin;
    TT_TRY(TT_RESERVE(&part->starts, columns.count));
    TT_TRY(TT_RESERVE(&part->start_values, columns.count * (count + 1)));
    for (size_t i = 0; i < columns.count; i++) {
        const uint32_t *from = whole->starts[i] + taken.begin;
        uint32_t *starts = part->start_values.items + i * (count + 1);
        for (size_t k = 0; k <= count; k++)
            starts[k] = from[k] - from[0];
        part->starts.items[i] = starts;
        part->columns.items[i] = row_in(whole, columns, i, from[0]);
    }
    part->batch.starts = part->starts.items;
    part->batch.sequences = whole->sequences + taken.begin;
    part->batch.n_sequences = count;
    return TUTTI_OK;
}

tutti_status tt_part_take(tt_part *part, const tt_batch *whole, tt_columns columns, size_t index,
                          size_t count) {
    TT_TRY(TT_RESERVE(&part->columns, columns.count));
    part->batch = *whole;
    part->batch.columns = part->columns.items;
    if (whole->n_sequences > 0)
        return take_sequences(part, whole, columns,
                              (tt_range){first_sequence(whole, columns, index, count),
                                         first_sequence(whole, columns, index + 1, count)});
    take_frames(part, whole, columns, tt_share(whole->n_rows, index, count));
    return TUTTI_OK;
}

void tt_part_free(tt_part *part) {
    free(part->columns.items);
    free(part->starts.items);
    free(part->start_values.items);
}
