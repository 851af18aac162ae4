#include "data/loading/assembler.h"

#include <stdlib.h>

static void end_plan(tt_assembler *a) {
    if (a->state) a->chooser->release(a->state);
    free(a->state);
}

tutti_status tt_assembler_start(tt_assembler *a, const tt_chooser *chooser,
                                const tt_read_plan *plan, uint64_t *n_samples) {
    end_plan(a);
    a->plan = *plan;
    a->chooser = chooser;
    a->n_done = a->next_look_ahead = 0;
    a->state = calloc(1, chooser->state_size);
    if (!a->state) return TT_NO_MEMORY();
    TT_TRY(chooser->start(a->state, a->orders, plan, n_samples));
    return chooser->skip(a->state, plan->n_skipped);
}

static bool must_look_ahead(const tt_assembler *a) {
    for (size_t i = 0; i < a->selection.pieces.count; i++)
        if (!tt_window_wants(a->window, a->selection.pieces.items[i].chunk)) return true;
    return a->n_done >= a->next_look_ahead;
}

static void look_ahead(tt_assembler *a) {
    for (size_t i = 0; i < a->selection.pieces.count; i++)
        tt_window_want(a->window, a->selection.pieces.items[i].chunk);
    a->next_look_ahead = a->n_done + a->chooser->foresee(a->state, a->window);
    tt_window_commit(a->window);
}

static bool is_augmented(const tt_assembler *a) {
    return a->orders->corpus->augmentation.is_on && a->plan.order == TT_TRAINING_ORDER &&
           !a->plan.is_plain;
}

tutti_status tt_assemble(tt_assembler *a, tt_batch_buffer *buffer, const atomic_bool *must_stop) {
    tt_selection *selection = &a->selection;
    *selection = (tt_selection){.pieces = selection->pieces,
                                .of_sequences = a->chooser->gives_sequences,
                                .is_augmented = is_augmented(a)};
    selection->pieces.count = 0;
    TT_TRY(a->chooser->choose(a->state, selection));
    if (selection->n_global_rows > 0 && must_look_ahead(a)) look_ahead(a);
    a->n_done += selection->n_global_rows;
    for (size_t i = 0; i < selection->pieces.count; i++) {
        if (*must_stop) return TUTTI_OK;
        tt_piece *piece = &selection->pieces.items[i];
        TT_TRY(tt_window_await(a->window, piece->chunk, &piece->fields));
    }
    if (a->chooser->settle) a->chooser->settle(a->state, selection);
    TT_TRY(tt_pack(buffer, a->orders->chunks, a->orders->corpus, selection));
    buffer->batch.first_slot = selection->first_slot;
    buffer->batch.n_global_slots = selection->n_global_slots;
    buffer->batch.slices = tt_slices_share(selection->n_global_rows, a->plan.n_slices,
                                           a->plan.share, a->plan.n_shares);
    return a->chooser->gives_sequences ? tt_pack_sequences(buffer, a->orders->corpus, selection)
                                       : tt_pack_row_keys(buffer, a->orders->corpus, selection);
}

void tt_assembler_free(tt_assembler *a) {
    end_plan(a);
    free(a->selection.pieces.items);
}
