#include "data/order/rehearsal.h"

#include <stdlib.h>

static void count_minibatch(tt_rehearsal *rehearsal, const tt_selection *selection) {
    size_t n_rows = 0;
    for (size_t i = 0; i < selection->pieces.count; i++)
        n_rows += selection->pieces.items[i].n_frames;
    rehearsal->n_minibatches++;
    rehearsal->most_rows = tt_max(rehearsal->most_rows, n_rows);
    rehearsal->most_sequences = tt_max(rehearsal->most_sequences, selection->pieces.count);
}

static tutti_status choose_all(const tt_chooser *chooser, void *state, tt_rehearsal *rehearsal) {
    tt_selection selection = {0};
    tutti_status status = TUTTI_OK;
    do {
        selection.pieces.count = selection.n_global_rows = 0;
        status = chooser->choose(state, &selection);
        if (selection.n_global_rows > 0) count_minibatch(rehearsal, &selection);
    } while (status == TUTTI_OK && selection.n_global_rows > 0);
    free(selection.pieces.items);
    return status;
}

tutti_status tt_rehearse(const tt_chooser *chooser, tt_orders *orders, const tt_read_plan *plan,
                         tt_rehearsal *rehearsal) {
    *rehearsal = (tt_rehearsal){0};
    void *state = calloc(1, chooser->state_size);
    if (!state) return TT_NO_MEMORY();
    tutti_status status = chooser->start(state, orders, plan, &rehearsal->n_samples);
    if (status == TUTTI_OK && chooser->gives_sequences) {
        status = choose_all(chooser, state, rehearsal);
    } else {
        rehearsal->n_minibatches = tt_divide_up(rehearsal->n_samples, plan->minibatch_size);
        rehearsal->most_rows =
            tt_divide_up(tt_min(plan->minibatch_size, rehearsal->n_samples), plan->n_shares);
    }
    chooser->release(state);
    free(state);
    return status;
}
