/* Broadcasts, transposes, slices and patches all become one instruction, with a table. */
#include "graph/emit.h"

static size_t common_divisor(size_t a, size_t b) {
    while (b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The most columns that always move together. */
static size_t longest_run(tt_rearrangement how) {
    size_t run = common_divisor(how.cols, how.source_cols), expected = 0;
    for (size_t col = 0; col < how.cols; col++) {
        size_t source = how.source(how.user, col);
        if (source != expected)
            run = common_divisor(common_divisor(run, col), source == SIZE_MAX ? 0 : source);
        expected = source == SIZE_MAX ? SIZE_MAX : source + 1;
    }
    return tt_max(run, 1);
}

/* A counting sort of the pairs of runs, by where they go. */
static void fill_table(tt_rearrangement how, size_t run, bool transposed, uint32_t *starts,
                       uint32_t *sources) {
    size_t n_runs = (transposed ? how.source_cols : how.cols) / run;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t j = 0; j < how.cols / run; j++) {
            size_t source = how.source(how.user, j * run);
            if (source == SIZE_MAX) continue;
            size_t to = transposed ? source / run : j, from = transposed ? j : source / run;
            if (pass == 0)
                starts[to + 2]++;
            else
                sources[starts[to + 1]++] = (uint32_t)from;
        }
        for (size_t j = 0; pass == 0 && j < n_runs; j++)
            starts[j + 2] += starts[j + 1];
    }
}

static tt_operand emit_table(tt_emitter *e, tt_operand a, tt_rearrangement how, bool transposed) {
    size_t run = longest_run(how), cols = transposed ? how.source_cols : how.cols;
    if (run == how.cols && run == how.source_cols && how.source(how.user, 0) == 0) return a;
    uint32_t *starts = TT_ARENA_NEW(&e->program->arena, uint32_t, cols / run + 2);
    uint32_t *sources = TT_ARENA_NEW(&e->program->arena, uint32_t, how.cols / run);
    if (starts && sources)
        fill_table(how, run, transposed, starts, sources);
    else
        e->status = TT_NO_MEMORY();
    return tt_emit(e, (tt_instr){TT_GATHER_COLUMNS, tt_new_like(e, a, cols), a,
                                 .columns = {run, starts, sources}});
}

tt_operand tt_emit_gather(tt_emitter *e, tt_operand a, tt_rearrangement how) {
    return emit_table(e, a, how, false);
}

tt_operand tt_emit_scatter(tt_emitter *e, tt_operand a, tt_rearrangement how) {
    return emit_table(e, a, how, true);
}

static size_t strided_source(const void *user, size_t col) {
    const tt_strides *strides = user;
    size_t source = strides->first;
    for (size_t d = strides->rank; d-- > 0; col /= strides->sizes[d])
        source += col % strides->sizes[d] * strides->steps[d];
    return source;
}

tt_rearrangement tt_strided(const tt_strides *strides, size_t source_cols) {
    size_t cols = 1;
    for (size_t d = 0; d < strides->rank; d++)
        cols *= strides->sizes[d];
    return (tt_rearrangement){cols, source_cols, strided_source, strides};
}

tt_strides tt_broadcast_strides(tt_shape from, tt_shape to) {
    tt_strides strides = {to.rank};
    for (size_t d = 0, missing = to.rank - from.rank; d < to.rank; d++) {
        strides.sizes[d] = to.sizes[d];
        if (d >= missing && from.sizes[d - missing] > 1)
            strides.steps[d] = tt_step_along(from, d - missing);
    }
    return strides;
}

tt_strides tt_transposed_strides(tt_shape from, const size_t *order) {
    tt_strides strides = {from.rank};
    for (size_t d = 0; d < from.rank; d++) {
        strides.sizes[d] = from.sizes[order[d]];
        strides.steps[d] = tt_step_along(from, order[d]);
    }
    return strides;
}
