#include "train/checkpoints/snapshot.h"

#include <stdlib.h>

static tutti_status add_twin(tt_snapshot *snapshot, tt_array array, bool is_own) {
    void *copy = tt_arena_alloc(&snapshot->arena, tt_array_bytes(&array), 1);
    if (!copy) return TT_NO_MEMORY();
    if (is_own) tt_array_get(&array, copy);
    return TT_PUSH(&snapshot->twins, (tt_twin){array, copy, is_own});
}

static tutti_status add_twins(tt_snapshot *snapshot, const tt_state *state, bool is_own) {
    for (size_t i = 0; i < state->arrays.count; i++)
        TT_TRY(add_twin(snapshot, state->arrays.items[i], is_own));
    return TUTTI_OK;
}

/* A worker's own state may include the model, so it is put back first, and the shared one wins. */
tutti_status tt_snapshot_open(tt_snapshot *snapshot, tutti_trainer *t) {
    *snapshot = (tt_snapshot){0};
    TT_TRY(add_twins(snapshot, &t->states.own, true));
    TT_TRY(
        add_twin(snapshot, TT_HOST_ARRAY("model/history", &t->model->history, TT_UINT64), false));
    TT_TRY(add_twins(snapshot, &t->model->tensors, false));
    return add_twins(snapshot, &t->states.shared, false);
}

void tt_snapshot_free(tt_snapshot *snapshot) {
    tt_arena_free(&snapshot->arena);
    free(snapshot->twins.items);
}

bool tt_snapshot_is_taken(const tt_snapshot *snapshot) {
    return snapshot->is_taken;
}

tutti_status tt_snapshot_keep(tt_snapshot *snapshot, const char *prefix, tt_states *states) {
    TT_TRY(tt_state_add(&states->shared, prefix,
                        TT_HOST_ARRAY("snapshot/taken", &snapshot->is_taken, TT_UINT64)));
    for (size_t i = 0; i < snapshot->twins.count; i++) {
        const tt_twin *twin = &snapshot->twins.items[i];
        tt_array copy = twin->original;
        copy.data = twin->copy;
        copy.device = NULL;
        TT_TRY(tt_state_add(twin->is_own ? &states->own : &states->shared, prefix, copy));
    }
    return TUTTI_OK;
}

void tt_snapshot_take(tt_snapshot *snapshot) {
    snapshot->is_taken = true;
    for (size_t i = 0; i < snapshot->twins.count; i++)
        tt_array_get(&snapshot->twins.items[i].original, snapshot->twins.items[i].copy);
}

tutti_status tt_snapshot_return(const tt_snapshot *snapshot, tutti_trainer *trainer) {
    TT_TRY(tt_trainer_pause(trainer));
    for (size_t i = 0; i < snapshot->twins.count; i++) {
        const tt_twin *twin = &snapshot->twins.items[i];
        tt_array_set(&twin->original, twin->copy, twin->original.type);
    }
    return TUTTI_OK;
}
