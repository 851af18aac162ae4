#include "train/arrays/stream.h"

#include <stdlib.h>
#include <string.h>

void tt_stream_free(tt_stream *stream) {
    for (size_t i = 0; i < stream->columns.count; i++) {
        tt_stream_column *column = &stream->columns.items[i];
        free(column->done.items);
        free(column->rows.items);
        free(column->spare.items);
        free(column->starts.items);
    }
    free(stream->columns.items);
    free(stream->arrays.items);
}

/* Rows without lengths are one sequence. */
static tutti_status give_lengths(tt_stream *stream, const tutti_batch *chunk) {
    stream->chunk = *chunk;
    for (size_t i = 0; i < chunk->n_arrays; i++)
        if (chunk->arrays[i].lengths) return TUTTI_OK;
    TT_TRY(TT_RESERVE(&stream->arrays, chunk->n_arrays));
    for (size_t i = 0; i < chunk->n_arrays; i++) {
        tutti_array *array = &stream->arrays.items[i];
        *array = chunk->arrays[i];
        array->lengths = &array->n_rows;
        array->n_sequences = 1;
    }
    stream->chunk.arrays = stream->arrays.items;
    return TUTTI_OK;
}

tutti_status tt_stream_check(tt_stream *stream, tt_intake *intake, const tutti_batch *chunk) {
    if (atomic_exchange(&stream->must_restart, false)) stream->n_sequences = 0;
    bool goes_on = stream->n_sequences > 0;
    if (goes_on && stream->is_broken)
        return TT_FAIL(TUTTI_ERR_USAGE, "a chunk of this stream has failed; restart it");
    TT_TRY(give_lengths(stream, chunk));
    TT_TRY(tt_intake_check(intake, &stream->chunk));
    if (goes_on && intake->n_items != stream->n_sequences)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the stream has %zu sequences, but this chunk has %zu; give an empty one "
                       "to a sequence that has ended, or restart the stream",
                       stream->n_sequences, intake->n_items);
    if (!goes_on || intake->form == stream->form) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "an input has changed between classes and dense rows; restart the stream");
}

/* A sequence has one first frame for all its axes, so positions need a replay if it has several. */
static bool needs_replay(const tt_program *program) {
    return tt_program_find(program, TT_ATTENTION) ||
           (tt_program_find(program, TT_POSITIONS) && program->n_axes > TT_TIME + 1);
}

static tutti_status begin(tt_stream *stream, const tt_intake *intake, const tt_program *program) {
    size_t n_sequences = intake->part.n_sequences;
    while (stream->columns.count < intake->count)
        TT_TRY(TT_PUSH(&stream->columns, (tt_stream_column){0}));
    for (size_t i = 0; i < intake->count; i++) {
        tt_stream_column *column = &stream->columns.items[i];
        TT_TRY(TT_RESERVE(&column->done, n_sequences));
        TT_TRY(TT_RESERVE(&column->starts, n_sequences + 1));
        memset(column->done.items, 0, n_sequences * sizeof(size_t));
    }
    stream->n_sequences = n_sequences;
    stream->form = intake->form;
    stream->replays = needs_replay(program);
    stream->is_broken = false;
    return TUTTI_OK;
}

static size_t chunk_length(const tt_intake *intake, size_t column, size_t sequence) {
    const uint32_t *starts = intake->inlets[column].starts.items;
    return starts[sequence + 1] - starts[sequence];
}

static tutti_status check_strides(const tt_stream *stream, const tt_intake *intake,
                                  const tt_runner *runner) {
    for (tt_axis axis = TT_TIME; axis < runner->program.n_axes; axis++) {
        tt_axis_rule rule = runner->program.axes[axis];
        size_t column = runner->axes.columns[rule.root];
        for (size_t i = 0; i < stream->n_sequences; i++) {
            size_t done = stream->columns.items[column].done.items[i];
            if (done % rule.stride == 0 || chunk_length(intake, column, i) == 0) continue;
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "the network takes every %zu frames of '%s' together, so all chunks but "
                           "the last must be multiples of that; sequence %zu has had %zu frames",
                           rule.stride, intake->columns[column].name, i, done);
        }
    }
    return TUTTI_OK;
}

/* Puts each sequence's chunk behind its earlier rows, and hands the result to the part. */
static tutti_status join_rows(tt_stream *stream, tt_intake *intake, size_t index) {
    tt_stream_column *column = &stream->columns.items[index];
    size_t size = tt_column_row_bytes(&intake->columns[index]);
    uint32_t *starts = column->starts.items;
    starts[0] = 0;
    for (size_t i = 0; i < stream->n_sequences; i++)
        starts[i + 1] =
            starts[i] + (uint32_t)(column->done.items[i] + chunk_length(intake, index, i));
    TT_TRY(TT_RESERVE(&column->spare, starts[stream->n_sequences] * size + 1));
    for (size_t i = 0, n_older = 0; i < stream->n_sequences; n_older += column->done.items[i++]) {
        size_t old = column->done.items[i] * size, added = chunk_length(intake, index, i) * size;
        char *to = column->spare.items + starts[i] * size;
        if (old) memcpy(to, column->rows.items + n_older * size, old);
        if (added)
            memcpy(to + old, (const char *)intake->data[index] + intake->starts[index][i] * size,
                   added);
    }
    tt_buffer joined = column->spare;
    column->spare = column->rows;
    column->rows = joined;
    intake->data[index] = joined.items;
    intake->starts[index] = starts;
    return TUTTI_OK;
}

static bool has_frames(const tt_intake *intake, size_t column) {
    return tt_has_frames(intake->inlets[column].input->shape);
}

tutti_status tt_stream_run(tt_stream *stream, tt_intake *intake, tt_runner *runner) {
    if (stream->n_sequences == 0) TT_TRY(begin(stream, intake, &runner->program));
    if (!stream->replays) TT_TRY(check_strides(stream, intake, runner));
    stream->is_broken = true; /* until tt_stream_advance */
    for (size_t column = 0; column < intake->count; column++) {
        if (stream->replays && has_frames(intake, column))
            TT_TRY(join_rows(stream, intake, column));
        for (size_t i = 0; i < stream->n_sequences; i++) {
            tt_sequence *sequence = &intake->sequences.items[i];
            size_t done = stream->replays ? 0 : stream->columns.items[column].done.items[i];
            sequence->first_frame =
                (uint32_t)tt_min(tt_max(sequence->first_frame, done), INT32_MAX);
            sequence->slot = (uint32_t)i;
        }
    }
    intake->part.n_slots = stream->n_sequences;
    return tt_runner_run(runner, &intake->part);
}

void tt_stream_trim(const tt_stream *stream, const tt_runner *runner, size_t output,
                    tt_result *result) {
    tt_operand value = tt_runner_output(runner, output);
    if (!stream->replays || value.axis < TT_TIME) return;
    tt_axis_rule rule = runner->program.axes[value.axis];
    const size_t *done = stream->columns.items[runner->axes.columns[rule.root]].done.items;
    size_t size = value.rows * value.cols * runner->frame.element_size;
    size_t *lengths = (size_t *)result->lengths.items;
    result->rows.count = 0;
    for (size_t i = 0; i < stream->n_sequences; i++) {
        size_t n_given = tt_divide_up(done[i], rule.stride);
        size_t first = tt_sequence_rows(&runner->frame, value.axis, i).begin + n_given;
        lengths[i] -= n_given;
        memmove(result->rows.items + result->rows.count, result->rows.items + first * size,
                lengths[i] * size);
        result->rows.count += lengths[i] * size;
    }
}

void tt_stream_advance(tt_stream *stream, const tt_intake *intake) {
    for (size_t column = 0; column < intake->count; column++)
        for (size_t i = 0; i < stream->n_sequences && has_frames(intake, column); i++)
            stream->columns.items[column].done.items[i] += chunk_length(intake, column, i);
    stream->is_broken = false;
}
