/* Appends each map to the chain of the instruction that computes its source. If others read that
 * source too, the chain stores it on the way. */
#include <stdlib.h>

#include "graph/passes/passes.h"

typedef struct temporary {
    size_t n_readers;
    tt_instr *writer; /* NULL for an input */
} temporary;

static void count_readers(tt_program *program, temporary *temporaries) {
    for (size_t i = 0; i < program->outputs.count; i++)
        if (program->outputs.items[i].space == TT_UNPLACED)
            temporaries[program->outputs.items[i].offset].n_readers++;
    for (size_t i = 0; i < program->instrs.count; i++) {
        tt_operand *reads[TT_MAX_OPERANDS];
        for (size_t k = tt_instr_reads(&program->instrs.items[i], reads); k-- > 0;)
            if (reads[k]->space == TT_UNPLACED) temporaries[reads[k]->offset].n_readers++;
    }
}

static bool operands_exist_before(const tt_instr *map, const tt_instr *host,
                                  const temporary *temporaries) {
    for (const tt_step *step = map->steps; step < map->steps + map->n_steps; step++) {
        if (step->x.space != TT_UNPLACED) continue;
        const tt_instr *writer = temporaries[step->x.offset].writer;
        if (writer && writer >= host) return false;
    }
    return true;
}

static bool same_view(tt_operand a, tt_operand b) {
    return a.axis == b.axis && a.rows == b.rows && a.cols == b.cols && a.column == b.column;
}

/* The instruction that can take over the work of `map`, or NULL. */
static tt_instr *find_host(const tt_instr *map, const temporary *temporaries) {
    if (map->opcode != TT_MAP || map->a.space != TT_UNPLACED) return NULL;
    const temporary *source = &temporaries[map->a.offset];
    tt_instr *host = source->writer;
    if (!host || host->out.space != TT_UNPLACED || host->out.offset != map->a.offset) return NULL;
    if (!same_view(host->out, map->a) || !same_view(map->a, map->out)) return NULL;
    size_t room = host->opcode == TT_MAP || host->opcode == TT_PRODUCT ? TT_MAX_STEPS : 0;
    if (host->n_steps + (source->n_readers > 1) + map->n_steps > room) return NULL;
    return operands_exist_before(map, host, temporaries) ? host : NULL;
}

static void absorb(tt_instr *host, const tt_instr *map, bool keep_source) {
    if (keep_source) host->steps[host->n_steps++] = (tt_step){TT_STORE, host->out};
    for (size_t i = 0; i < map->n_steps; i++)
        host->steps[host->n_steps++] = map->steps[i];
    host->out = map->out;
}

tutti_status tt_fuse(tt_emitter *e) {
    tt_program *program = e->program;
    temporary *temporaries = calloc(e->temporaries.count + 1, sizeof *temporaries);
    if (!temporaries) return TT_NO_MEMORY();
    count_readers(program, temporaries);
    size_t kept = 0;
    for (size_t i = 0; i < program->instrs.count; i++) {
        tt_instr instr = program->instrs.items[i];
        tt_instr *host = find_host(&instr, temporaries);
        if (host) {
            absorb(host, &instr, temporaries[instr.a.offset].n_readers > 1);
        } else {
            host = &program->instrs.items[kept++];
            *host = instr;
        }
        tt_operand *writes[TT_MAX_OPERANDS];
        for (size_t k = tt_instr_writes(&instr, writes); k-- > 0;)
            if (writes[k]->space == TT_UNPLACED) temporaries[writes[k]->offset].writer = host;
    }
    program->instrs.count = kept;
    free(temporaries);
    return TUTTI_OK;
}
