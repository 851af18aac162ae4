#include "train/program/call.h"

#include <string.h>

#include "tutti/custom.h"

static size_t elements_of(const tt_runner *runner, tt_operand operand) {
    tt_view view = tt_resolve(&runner->frame, operand);
    return view.rows * view.cols;
}

/* Puts the operand's values at `*next`, and moves that on. */
static tutti_matrix stage(const tt_runner *runner, tt_operand operand, double **next) {
    const tt_device *device = runner->model->device;
    tt_view view = tt_resolve(&runner->frame, operand);
    tutti_matrix matrix = {*next, view.rows, view.cols};
    device->backend->download(device, view, matrix.values, TT_DOUBLE);
    *next += view.rows * view.cols;
    return matrix;
}

tutti_status tt_run_call(tt_runner *runner, const tt_instr *instr) {
    const tutti_custom_op *op = instr->call.op;
    tt_view out = tt_resolve(&runner->frame, instr->out);
    size_t n_out = out.rows * out.cols;
    size_t total = n_out + elements_of(runner, instr->a) + elements_of(runner, instr->b);
    for (size_t i = 0; i < op->n_inputs; i++)
        total += elements_of(runner, instr->in[i]);
    TT_TRY(TT_RESERVE(&runner->staged, total + 1));

    double *next = memset(runner->staged.items, 0, n_out * sizeof *next);
    tutti_matrix result = {next, out.rows, out.cols}, inputs[TT_MORE_INPUTS] = {{0}};
    next += n_out;
    for (size_t i = 0; i < op->n_inputs; i++)
        inputs[i] = stage(runner, instr->in[i], &next);
    tutti_custom_call call = {inputs, op->n_inputs, result};
    bool is_backward = instr->b.space != TT_NOWHERE;
    if (is_backward) {
        call.output = stage(runner, instr->a, &next);
        call.output_gradient = stage(runner, instr->b, &next);
        call.input = instr->call.input;
        call.input_gradient = result;
    }
    TT_TRY(tt_device_status(runner->model->device));
    tutti_custom_function function = is_backward ? op->backward : op->forward;
    const char *problem = inputs[0].n_rows ? function(&call, op->user) : NULL;
    if (problem)
        return TT_FAIL(TUTTI_ERR_USAGE, "the op '%s' failed in %s: %s", op->name,
                       is_backward ? "backward" : "forward", problem);
    runner->model->device->backend->upload(runner->model->device, out, result.values, TT_DOUBLE);
    return TUTTI_OK;
}
