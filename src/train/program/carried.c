#include "train/program/carried.h"

static size_t count_values(const tt_carried *c) {
    size_t width = 0;
    for (size_t i = 0; i < TT_COUNT(c->runners); i++)
        width += c->runners[i]->program.work[TT_SLOTS];
    return width * c->n_slots;
}

typedef enum direction { TO_RUNNER, FROM_RUNNER } direction;

static void copy_states(const tt_carried *c, tt_runner *runner, double *values, direction way) {
    for (size_t i = 0; i < runner->program.instrs.count; i++) {
        const tt_instr *instr = &runner->program.instrs.items[i];
        if (instr->opcode != TT_REMEMBER) continue;
        const tt_device *device = runner->model->device;
        tt_view rows = tt_resolve(&runner->frame, instr->out);
        rows.rows = c->slots.end - c->slots.begin;
        double *mine = values + instr->out.offset * c->n_slots + c->slots.begin * rows.cols;
        if (way == TO_RUNNER)
            device->backend->upload(device, rows, mine, TT_DOUBLE);
        else
            device->backend->download(device, rows, mine, TT_DOUBLE);
    }
}

static tutti_status copy_all(tt_carried *c, direction way) {
    double *values = c->values.items;
    for (size_t i = 0; i < TT_COUNT(c->runners); i++) {
        tt_runner *runner = c->runners[i];
        if (runner->program.work[TT_SLOTS] == 0) continue;
        TT_TRY(tt_runner_reserve_slots(runner, c->slots.end - c->slots.begin));
        copy_states(c, runner, values, way);
        values += runner->program.work[TT_SLOTS] * c->n_slots;
    }
    return TUTTI_OK;
}

tutti_status tt_carried_follow(tt_carried *c, const tt_batch *batch) {
    c->slots = (tt_range){batch->first_slot, batch->first_slot + batch->n_slots};
    c->n_slots = batch->n_global_slots;
    if (!c->is_pending) return TUTTI_OK;
    c->is_pending = false;
    if (c->values.count == count_values(c)) return copy_all(c, TO_RUNNER);
    return TT_FAIL(
        TUTTI_ERR_USAGE,
        "the checkpoint carries %zu values of recurrent state, but this training has %zu; "
        "finish the epoch with the adaptation and the build that began it",
        c->values.count, count_values(c));
}

tutti_status tt_carried_gather(tt_carried *c, tt_comm *comm, bool contributes) {
    if (c->is_pending) return TUTTI_OK;
    size_t count = c->values.count = count_values(c);
    if (count == 0) return TUTTI_OK;
    TT_TRY(TT_RESERVE(&c->values, count));
    for (size_t i = 0; i < count; i++)
        c->values.items[i] = -0.0; /* adding it changes no bit, not even a zero's sign */
    if (contributes) TT_TRY(copy_all(c, FROM_RUNNER));
    return tt_comm_sum(comm, TT_FOR_CHECKPOINT, c->values.items, count);
}

void tt_carried_clear(tt_carried *c) {
    c->n_slots = c->values.count = 0;
    c->is_pending = false;
}
