/* Finds the cycles among the instructions by Tarjan's algorithm, which also gives an order to run
 * them in. Only what lies on a cycle has to go step by step, so a loop's input projections and
 * weight gradients stay products over the whole minibatch without anyone hoisting them. */
#include <stdlib.h>

#include "graph/passes/passes.h"

typedef enum progress { UNSEEN, OPEN, IN_CYCLE, DONE } progress;

typedef struct visit {
    progress progress;
    size_t depth; /* on the stack */
} visit;

typedef struct scheduler {
    tt_emitter *e;
    tt_instr *instrs; /* in their old order */
    size_t *writers;
    visit *visits;
    size_t *stack, n_stacked;
    size_t *body, n_body;
} scheduler;

/* The instructions that this one reads from. */
static size_t find_sources(const scheduler *s, size_t instr, size_t *sources) {
    tt_operand *reads[TT_MAX_OPERANDS];
    size_t n_reads = tt_instr_reads(&s->instrs[instr], reads), count = 0;
    for (size_t i = 0; i < n_reads; i++)
        if (reads[i]->space == TT_UNPLACED && s->writers[reads[i]->offset] != TT_NO_WRITER)
            sources[count++] = s->writers[reads[i]->offset];
    return count;
}

static void add_to_body(scheduler *s, size_t instr) {
    if (s->visits[instr].progress != IN_CYCLE) return;
    s->visits[instr].progress = DONE;
    size_t sources[TT_MAX_OPERANDS];
    size_t count = tt_is_delay(&s->instrs[instr]) ? 0 : find_sources(s, instr, sources);
    for (size_t i = 0; i < count; i++)
        add_to_body(s, sources[i]);
    s->body[s->n_body++] = instr;
}

/* Emits the instructions that are on the stack from `depth` up. */
static void emit_component(scheduler *s, size_t depth) {
    s->n_body = 0;
    for (size_t i = depth; i < s->n_stacked; i++)
        s->visits[s->stack[i]].progress = IN_CYCLE;
    for (size_t i = depth; i < s->n_stacked; i++)
        add_to_body(s, s->stack[i]);
    s->n_stacked = depth;
    if (s->n_body == 1)
        tt_emit(s->e, s->instrs[s->body[0]]);
    else
        tt_emit_scan(s->e, s->instrs, s->body, s->n_body);
}

/* Returns the least depth on the stack that the instruction depends on. */
static size_t explore(scheduler *s, size_t instr) {
    visit *own = &s->visits[instr];
    if (own->progress != UNSEEN) return own->progress == OPEN ? own->depth : SIZE_MAX;
    *own = (visit){OPEN, s->n_stacked};
    s->stack[s->n_stacked++] = instr;
    size_t sources[TT_MAX_OPERANDS], least = own->depth;
    for (size_t i = 0, count = find_sources(s, instr, sources); i < count; i++)
        least = tt_min(least, explore(s, sources[i]));
    if (least == own->depth) emit_component(s, least);
    return least;
}

tutti_status tt_schedule(tt_emitter *e) {
    tt_program *program = e->program;
    size_t count = program->instrs.count;
    tt_arena arena = {0};
    scheduler s = {e,
                   tt_arena_copy(&arena, program->instrs.items, count, sizeof *s.instrs),
                   tt_find_writers(e),
                   TT_ARENA_NEW(&arena, visit, count),
                   TT_ARENA_NEW(&arena, size_t, count),
                   .body = TT_ARENA_NEW(&arena, size_t, count)};
    if (!s.instrs || !s.writers || !s.visits || !s.stack || !s.body) e->status = TT_NO_MEMORY();
    program->instrs.count = 0;
    for (size_t i = 0; i < count && e->status == TUTTI_OK; i++)
        explore(&s, i);
    free(s.writers);
    tt_arena_free(&arena);
    return e->status;
}
