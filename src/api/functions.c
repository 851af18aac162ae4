/* Inference, data-parallel functions and custom ops. */
#include "api/check.h"
#include "graph/op.h"
#include "train/arrays/function.h"
#include "train/arrays/inference.h"

tutti_status tutti_inference_create(tutti_model *model, const tutti_inference_options *options,
                                    tutti_inference **inference) {
    static const tutti_inference_options defaults;
    if (!options) options = &defaults;
    TT_REQUIRE(inference);
    *inference = NULL;
    TT_REQUIRE(model && (options->nodes || !options->n_nodes) && options->threads >= 0);
    return tt_inference_create(model, options, inference);
}

void tutti_inference_destroy(tutti_inference *inference) {
    tt_inference_destroy(inference);
}

tutti_status tutti_inference_run(tutti_inference *inference, const tutti_batch *batch,
                                 const tutti_array **results) {
    TT_REQUIRE(inference && results);
    TT_TRY(tt_check_batch(batch));
    return tt_inference_run(inference, batch, results);
}

void tutti_inference_restart(tutti_inference *inference) {
    if (inference) tt_inference_restart(inference);
}

tutti_status tutti_function_create(tutti_job *job, tutti_model *model,
                                   const tutti_function_options *options,
                                   tutti_function **function) {
    TT_REQUIRE(function);
    *function = NULL;
    TT_REQUIRE(model && options && (options->outputs || !options->n_outputs));
    TT_REQUIRE(options->updates || !options->n_updates);
    TT_REQUIRE(options->broadcast || !options->n_broadcast);
    TT_TRY(tt_check_job(job));
    return tt_function_create(job, model, options, function);
}

void tutti_function_destroy(tutti_function *function) {
    tt_function_destroy(function);
}

tutti_status tutti_function_call(tutti_function *function, const tutti_batch *batch,
                                 size_t n_slices, const tutti_array **results) {
    TT_REQUIRE(function && results);
    TT_TRY(tt_check_batch(batch));
    TT_TRY(tt_check_job(function->job));
    return tt_function_call(function, batch, n_slices, results);
}

tutti_status tutti_op_register(const tutti_custom_op *op) {
    TT_REQUIRE(op && op->name && *op->name && op->forward);
    TT_REQUIRE(op->n_inputs >= 1 && op->n_inputs <= TT_MAX_INPUTS);
    return tt_op_register(op);
}
