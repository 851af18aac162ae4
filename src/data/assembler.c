#include "data/assembler.h"

#include <stdlib.h>

#include "base/random.h"

/* The look ahead spans one segment of each lane, and moves on in this many steps. */
enum { LOOK_AHEAD_STEPS = 4 };

static tt_slices slices_of(const tt_read_plan *plan, size_t n_rows) {
    return tt_slices_share(n_rows, plan->n_slices, plan->share, plan->n_shares);
}

static tt_range share_of(const tt_read_plan *plan, size_t n_rows) {
    return plan->n_slices ? tt_slices_rows(slices_of(plan, n_rows))
                          : tt_share(n_rows, plan->share, plan->n_shares);
}

/* Where the lanes do not divide a minibatch, the edges of a share move from one to the next. */
static uint32_t find_own_lanes(const tt_order *order, const tt_read_plan *plan) {
    size_t n_rows = tt_min(plan->minibatch_size, plan->n_samples);
    tt_range share = share_of(plan, n_rows);
    uint32_t lanes = 0;
    for (size_t i = 0; i < order->n_lanes; i++)
        lanes |= tt_order_lanes_of(order, (plan->first_sample + i * n_rows) % order->n_lanes,
                                   n_rows, share);
    return lanes;
}

void tt_assembler_start(tt_assembler *a, const tt_read_plan *plan) {
    tt_order_follow(a->order, plan);
    a->plan = *plan;
    a->lanes = find_own_lanes(a->order, plan);
    a->next_look_ahead = 0;
}

static void want(uint32_t chunk, void *window) {
    tt_window_want(window, chunk);
}

/* Training looks past the plan's end, since the next epoch starts there. */
static void look_ahead(tt_assembler *a, size_t n_global_rows) {
    for (size_t i = 0; i < a->samples.count; i++)
        tt_window_want(a->window, a->samples.items[i].chunk);
    uint64_t step = tt_divide_up(a->order->n_lanes * a->order->chunks->segment, LOOK_AHEAD_STEPS);
    tt_range positions = {a->plan.first_sample, a->plan.first_sample + n_global_rows};
    for (size_t i = 0; i <= LOOK_AHEAD_STEPS; i++) {
        for (size_t lane = 0; lane < a->order->n_lanes; lane++)
            if (a->lanes >> lane & 1) tt_order_foresee(a->order, lane, positions, want, a->window);
        positions = (tt_range){positions.end, positions.end + step};
    }
    tt_window_commit(a->window);
    a->next_look_ahead = a->plan.first_sample + step;
}

static bool must_look_ahead(const tt_assembler *a) {
    for (size_t i = 0; i < a->samples.count; i++)
        if (!tt_window_wants(a->window, a->samples.items[i].chunk)) return true;
    return a->plan.first_sample >= a->next_look_ahead;
}

static tutti_status find_row(const tt_assembler *a, const tt_sample *sample, tt_row_source *row) {
    const tt_chunks *chunks = a->order->chunks;
    const uint32_t *utterances = &chunks->first_utterances.items[sample->chunk];
    const uint64_t *starts = a->corpus->starts + utterances[0];
    size_t n_utterances = utterances[1] - utterances[0];
    row->frame = sample->id - starts[0];
    bool are_single = n_utterances == tt_chunk_frames(chunks, sample->chunk);
    size_t u = are_single ? row->frame : tt_find_start(starts, n_utterances, sample->id);
    row->utterance = u;
    row->extent = (tt_range){starts[u] - starts[0], starts[u + 1] - starts[0]};
    return tt_window_await(a->window, sample->chunk, &row->fields);
}

static tutti_status add_utterance(const tt_corpus *corpus, size_t index, size_t first_row,
                                  tt_batch_buffer *buffer) {
    uint32_t number = corpus->members[0].entries[index];
    const tt_entry *entry = &corpus->members[0].source.entries.items[number];
    const char *key = entry->key ? entry->key : tt_arena_format(&buffer->keys, "%" PRIu32, number);
    if (!key) return TT_NO_MEMORY();
    TT_TRY(TT_PUSH(&buffer->starts, (uint32_t)(first_row + entry->n_frames)));
    return TT_PUSH(&buffer->sequences, (tt_sequence){key, number, tt_random(0, index)});
}

/* As many as fit the minibatch, and at least one. */
static tutti_status take_utterances(const tt_assembler *a, tt_batch_buffer *buffer,
                                    size_t *n_rows) {
    const tt_corpus *corpus = a->corpus;
    size_t index = tt_find_start(corpus->starts, corpus->n_utterances,
                                 a->plan.first_sample % corpus->n_samples);
    tt_arena_free(&buffer->keys);
    buffer->starts.count = 0;
    TT_TRY(TT_PUSH(&buffer->starts, 0));
    for (*n_rows = 0; *n_rows < a->plan.n_samples; index = (index + 1) % corpus->n_utterances) {
        size_t n_frames = corpus->starts[index + 1] - corpus->starts[index];
        if (*n_rows > 0 && *n_rows + n_frames > a->plan.minibatch_size) break;
        TT_TRY(add_utterance(corpus, index, *n_rows, buffer));
        *n_rows += n_frames;
    }
    TT_TRY(TT_RESERVE(&buffer->column_starts, corpus->n_columns));
    for (size_t i = 0; i < corpus->n_columns; i++)
        buffer->column_starts.items[i] = buffer->starts.items;
    return TUTTI_OK;
}

static tutti_status choose_samples(tt_assembler *a, tt_batch_buffer *buffer) {
    size_t n_global_rows = tt_min(a->plan.minibatch_size, a->plan.n_samples);
    buffer->sequences.count = 0;
    if (a->plan.order == TT_FILE_ORDER) TT_TRY(take_utterances(a, buffer, &n_global_rows));
    tt_range share = share_of(&a->plan, n_global_rows);
    size_t n_rows = share.end - share.begin;
    TT_TRY(tt_batch_buffer_resize(buffer, a->corpus, n_rows));
    TT_TRY(TT_RESERVE(&a->samples, n_rows));
    TT_TRY(TT_RESERVE(&a->rows, n_rows));
    buffer->batch.n_global_rows = n_global_rows;
    buffer->batch.slices = slices_of(&a->plan, n_global_rows);
    buffer->batch.starts = a->plan.order == TT_FILE_ORDER ? buffer->column_starts.items : NULL;
    buffer->batch.sequences = buffer->sequences.items;
    buffer->batch.n_sequences = buffer->sequences.count;
    a->samples.count = n_rows;
    tt_order_rows(a->order, a->plan.first_sample, n_global_rows, share, a->samples.items);
    return TUTTI_OK;
}

tutti_status tt_assemble(tt_assembler *a, tt_batch_buffer *buffer, const atomic_bool *must_stop) {
    TT_TRY(choose_samples(a, buffer));
    size_t n_global_rows = buffer->batch.n_global_rows;
    if (n_global_rows > 0 && must_look_ahead(a)) look_ahead(a, n_global_rows);
    for (size_t i = 0; i < a->samples.count; i++) {
        if (*must_stop) return TUTTI_OK;
        const tt_sample *sample = &a->samples.items[i];
        TT_TRY(find_row(a, sample, &a->rows.items[i]));
        buffer->row_keys[i] = tt_random(sample->pass, sample->id);
    }
    tt_pack(buffer, a->corpus, a->rows.items);
    a->plan.first_sample += n_global_rows;
    a->plan.n_samples -= n_global_rows;
    return TUTTI_OK;
}

void tt_assembler_free(tt_assembler *a) {
    free(a->samples.items);
    free(a->rows.items);
}
