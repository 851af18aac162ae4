#include "bench/batches.h"

#include "base/random.h"

/* Frames that stand alone count as sequences of length 1. */
static size_t frames_in(tt_bench_minibatch shape, size_t sequence) {
    size_t spread = shape.longest - shape.shortest;
    return tt_max(1, shape.longest - spread * sequence / tt_max(1, shape.count - 1));
}

static size_t rows_before(const tt_bench_model *model, tt_bench_minibatch shape, size_t column,
                          size_t sequence) {
    bool are_tokens = column == TT_BENCH_LABELS && model->data == TT_BENCH_TRANSCRIBED;
    size_t rows = 0;
    for (size_t i = 0; i < sequence; i++)
        rows += frames_in(shape, i) / (are_tokens ? TT_BENCH_FRAMES_PER_TOKEN : 1);
    return rows;
}

static tutti_status draw_columns(const tt_bench_model *model, const tt_range rows[TT_BENCH_COLUMNS],
                                 tt_arena *arena, tt_batch *batch) {
    tt_range frames = rows[TT_BENCH_FEATURES], tokens = rows[TT_BENCH_LABELS];
    size_t n_values = (frames.end - frames.begin) * model->features;
    size_t classes = model->classes - (model->data == TT_BENCH_TRANSCRIBED); /* less the blank */
    float *features = TT_ARENA_NEW(arena, float, n_values);
    int32_t *labels = TT_ARENA_NEW(arena, int32_t, tokens.end - tokens.begin);
    const void **columns = TT_ARENA_NEW(arena, const void *, TT_BENCH_COLUMNS);
    if (!features || !labels || !columns) return TT_NO_MEMORY();
    for (size_t i = 0; i < n_values; i++)
        features[i] = (float)tt_random_normal(1, frames.begin * model->features + i);
    for (size_t i = tokens.begin; i < tokens.end; i++)
        labels[i - tokens.begin] = (int32_t)(tt_random(2, i) % classes);
    columns[TT_BENCH_FEATURES] = features;
    columns[TT_BENCH_LABELS] = labels;
    batch->columns = columns;
    return TUTTI_OK;
}

static tutti_status cut_columns(const tt_bench_model *model, tt_bench_minibatch shape,
                                tt_range mine, tt_arena *arena, tt_batch *batch) {
    const uint32_t **all = TT_ARENA_NEW(arena, const uint32_t *, TT_BENCH_COLUMNS);
    if (!all) return TT_NO_MEMORY();
    for (size_t column = 0; column < TT_BENCH_COLUMNS; column++) {
        uint32_t *starts = TT_ARENA_NEW(arena, uint32_t, mine.end - mine.begin + 1);
        if (!starts) return TT_NO_MEMORY();
        size_t first = rows_before(model, shape, column, mine.begin);
        for (size_t i = mine.begin; i <= mine.end; i++)
            starts[i - mine.begin] = (uint32_t)(rows_before(model, shape, column, i) - first);
        all[column] = starts;
    }
    batch->starts = all;
    return TUTTI_OK;
}

static tutti_status name_sequences(bool have_slots, tt_range mine, uint32_t first_frame,
                                   tt_arena *arena, tt_batch *batch) {
    size_t count = mine.end - mine.begin;
    tt_sequence *sequences = TT_ARENA_NEW(arena, tt_sequence, count);
    if (!sequences) return TT_NO_MEMORY();
    for (uint32_t i = 0, slice = 0; i < count; i++) {
        while (tt_slice_rows(batch->slices, slice, count).end <= i)
            slice++;
        sequences[i] = (tt_sequence){"random",    mine.begin + i,     mine.begin + i,
                                     first_frame, have_slots ? i : 0, slice};
    }
    batch->sequences = sequences;
    batch->n_sequences = count;
    batch->n_slots = have_slots ? count : 0;
    return TUTTI_OK;
}

tutti_status tt_bench_batch(const tt_bench_model *model, tt_bench_minibatch shape,
                            uint32_t first_frame, tt_bench_share share, tt_arena *arena,
                            tt_batch *batch) {
    size_t n_slices = share.is_sliced ? tt_slice_count(shape.count) : 0;
    tt_slices slices = tt_slices_share(shape.count, n_slices, share.worker, share.workers);
    tt_range mine =
        n_slices ? tt_slices_rows(slices) : tt_share(shape.count, share.worker, share.workers);
    tt_range rows[TT_BENCH_COLUMNS];
    for (size_t column = 0; column < TT_BENCH_COLUMNS; column++)
        rows[column] = (tt_range){rows_before(model, shape, column, mine.begin),
                                  rows_before(model, shape, column, mine.end)};
    *batch =
        (tt_batch){rows[TT_BENCH_FEATURES].end - rows[TT_BENCH_FEATURES].begin,
                   rows_before(model, shape, TT_BENCH_FEATURES, shape.count), .slices = slices};
    TT_TRY(draw_columns(model, rows, arena, batch));
    if (model->data == TT_BENCH_FRAMES) return TUTTI_OK;
    TT_TRY(cut_columns(model, shape, mine, arena, batch));
    return name_sequences(model->data == TT_BENCH_TRUNCATED, mine, first_frame, arena, batch);
}
