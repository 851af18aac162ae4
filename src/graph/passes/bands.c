/* Cuts the product that gives a large gradient into its bands (graph/layout.h). No element changes,
 * since each is one chain of multiply-adds wherever it is computed. */
#include <stdlib.h>

#include "graph/layout.h"
#include "graph/passes/passes.h"

static bool gives_gradient(const tt_instr *instr) {
    return instr->opcode == TT_PRODUCT && instr->out.space == TT_GRADIENTS && instr->transpose_a &&
           instr->n_steps == 0;
}

static void emit_bands(tt_emitter *e, tt_instr whole) {
    size_t height = tt_band_rows(whole.out.rows, whole.out.cols);
    for (size_t row = 0; row < whole.out.rows; row += height) {
        tt_instr band = whole;
        band.out.rows = band.a.cols = tt_min(height, whole.out.rows - row);
        band.out.column += row * whole.out.stride;
        band.a.column += row;
        tt_emit(e, band);
    }
}

tutti_status tt_cut_into_bands(tt_emitter *e) {
    __typeof__(e->program->instrs) uncut = e->program->instrs;
    e->program->instrs = (__typeof__(uncut)){0};
    for (size_t i = 0; i < uncut.count; i++) {
        if (gives_gradient(&uncut.items[i]))
            emit_bands(e, uncut.items[i]);
        else
            tt_emit(e, uncut.items[i]);
    }
    free(uncut.items);
    return e->status;
}
