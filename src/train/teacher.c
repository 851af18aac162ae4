#include "train/teacher.h"

#include <stdlib.h>

#include "graph/op.h"

tutti_status tt_teacher_open(tt_teacher *teacher, const tutti_adaptation *options,
                             const tutti_graph *student, tutti_node loss) {
    *teacher = (tt_teacher){0};
    if (!options->original) return TUTTI_OK;
    if (!(options->weight >= 0 && options->weight <= 1))
        return TT_FAIL(TUTTI_ERR_USAGE, "the adaptation weight is %g, but must be from 0 to 1",
                       options->weight);
    const tt_node *score = tt_graph_node(student, loss);
    const tt_node *targets =
        score->n_inputs == 2 ? tt_graph_node(student, score->inputs[1]) : score;
    if (targets->op->kind != TT_OP_INPUT)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "adaptation needs a loss whose targets are an input, unlike '%s'",
                       score->name);
    const char *name = options->node ? options->node : "";
    tutti_node node = tt_graph_find(options->original->graph, name);
    if (node == TUTTI_NO_NODE)
        return TT_FAIL(TUTTI_ERR_USAGE, "the original model has no node '%s'", name);
    tt_shape shape = tt_graph_node(options->original->graph, node)->shape;
    if (!tt_same_timeline(shape.along, targets->shape.along) || shape.dim != targets->shape.dim)
        return TT_FAIL(
            TUTTI_ERR_USAGE, "'%s' of the original model is %s, but the targets '%s' are %s", name,
            tt_shape_text(shape).text, targets->name, tt_shape_text(targets->shape).text);
    *teacher = (tt_teacher){options->original, node, (float)options->weight, targets};
    return TUTTI_OK;
}

void tt_teacher_close(tt_teacher *teacher) {
    tt_runner_close(&teacher->runner);
    free(teacher->mixed.items);
}

tutti_status tt_teacher_bind(tt_teacher *teacher, tt_column_info *columns, size_t count,
                             bool truncated) {
    if (!teacher->model) return TUTTI_OK;
    tt_columns fed = {columns, count};
    tt_runner_close(&teacher->runner);
    TT_TRY(tt_runner_open(&teacher->runner, teacher->model,
                          (tt_goal){&teacher->node, 1, {.truncated = truncated}}, fed));
    TT_TRY(tt_find_column(fed, teacher->targets, &teacher->column));
    teacher->labels = columns[teacher->column];
    columns[teacher->column].n_nonzeros = 0;
    columns[teacher->column].holds_classes = false;
    return TUTTI_OK;
}

tutti_status tt_teacher_mix(tt_teacher *teacher, const tt_batch *batch, const void **columns) {
    if (!teacher->model || batch->n_rows == 0) return TUTTI_OK;
    size_t dim = teacher->labels.dim, n_rows = tt_column_rows(batch, teacher->column);
    TT_TRY(TT_RESERVE(&teacher->mixed, n_rows * dim));
    TT_TRY(tt_runner_run(&teacher->runner, batch));
    float *mixed = teacher->mixed.items;
    tt_runner_download(&teacher->runner, 0, mixed, TT_FLOAT);
    for (size_t row = 0; row < n_rows; row++, mixed += dim) {
        for (size_t i = 0; i < dim; i++)
            mixed[i] *= teacher->weight;
        for (size_t k = 0; k < tt_column_entries(&teacher->labels); k++) {
            tt_column_entry label =
                tt_column_at(&teacher->labels, columns[teacher->column], row, k);
            mixed[label.index] += (1 - teacher->weight) * label.value;
        }
    }
    columns[teacher->column] = teacher->mixed.items;
    return TUTTI_OK;
}
