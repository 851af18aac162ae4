/* Initial weights. With seed 0, uniform ones are CNTK's: random matrix k, counted from 1 in the
 * order of creation, is filled column by column from an MT19937-64 that is seeded with k. */
#include <stdlib.h>

#include "base/random.h"
#include "graph/op.h"
#include "store/model.h"

enum { COLUMNS_AT_ONCE = 16 }; /* so that a column-wise fill still writes whole cache lines */

static void draw(tutti_init init, tt_twister *twister, double *values, size_t count,
                 size_t stride) {
    uint64_t key = init.kind == TUTTI_INIT_NORMAL ? tt_twister_next(twister) : 0;
    for (size_t i = 0; i < count; i++) {
        if (init.kind == TUTTI_INIT_UNIFORM)
            values[i * stride] =
                init.scale * ((double)(tt_twister_next(twister) >> 11) * 0x1p-52 - 1);
        else
            values[i * stride] =
                init.scale * (init.kind == TUTTI_INIT_NORMAL ? tt_random_normal(key, i) : 1);
    }
}

void tt_draw_weights(const tt_node *node, uint64_t stream, double *values) {
    tt_twister twister;
    tt_twister_seed(&twister, stream);
    for (size_t col = 0; col < node->shape.dim; col++)
        draw(node->init, &twister, values + col, node->shape.rows, node->shape.dim);
}

static tutti_status fill(tutti_model *model, const tt_tensor *tensor, uint64_t seed) {
    size_t rows = tensor->shape.rows, cols = tensor->shape.dim;
    double *strip = calloc(rows * COLUMNS_AT_ONCE, sizeof *strip);
    if (!strip) return TT_NO_MEMORY();
    tt_twister twister;
    tt_twister_seed(&twister, seed);
    for (size_t first = 0; first < cols; first += COLUMNS_AT_ONCE) {
        size_t width = tt_min(COLUMNS_AT_ONCE, cols - first);
        for (size_t col = 0; col < width; col++)
            draw(tt_graph_node(model->graph, tensor->node)->init, &twister, strip + col, rows,
                 width);
        void *start = tt_device_at(model->device, model->values, tensor->offset + first);
        model->device->backend->upload(model->device, (tt_view){start, rows, width, cols}, strip,
                                       TT_DOUBLE);
    }
    free(strip);
    return TUTTI_OK;
}

tutti_status tt_model_initialize(tutti_model *model, uint64_t seed) {
    uint64_t n_random = 0;
    for (tutti_node i = 0; i < tt_graph_size(model->graph); i++) {
        const tt_node *node = tt_graph_node(model->graph, i);
        if (node->op->kind != TT_OP_PARAMETER && node->op->kind != TT_OP_RUNNING) continue;
        n_random += node->init.kind != TUTTI_INIT_CONSTANT;
        /* Scrambling keeps 0 at 0, and keeps the streams of other seeds apart. */
        TT_TRY(fill(model, tt_layout_find(&model->layout, i), tt_scramble(seed) + n_random));
    }
    return TUTTI_OK;
}
