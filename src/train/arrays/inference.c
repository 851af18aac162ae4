#include "train/arrays/inference.h"

#include <stdlib.h>

#include "store/variable.h"
#include "train/arrays/sharing.h"
#include "train/arrays/stream.h"
#include "train/evaluate.h"

struct tutti_inference {
    tutti_model *model;
    tutti_model view; /* the model's graph and values, on a device of this handle's own */
    atomic_bool is_busy;
    TT_ARRAY(tutti_node) nodes;
    tt_intake intake;
    tt_adaptive program;
    bool streams;
    tt_stream stream;
    tt_result *results;
    tutti_array *arrays;
};

static tutti_status choose_nodes(tutti_inference *self, const tutti_inference_options *options) {
    const tutti_graph *graph = self->model->graph;
    for (size_t i = 0; i < options->n_nodes; i++)
        TT_TRY(TT_PUSH(&self->nodes, options->nodes[i]));
    for (tutti_node i = 0; options->n_nodes == 0 && i < tt_graph_size(graph); i++)
        if (tt_graph_node(graph, i)->roles & TUTTI_ROLE_OUTPUT) TT_TRY(TT_PUSH(&self->nodes, i));
    if (self->nodes.count == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "the model has no default output; name the nodes to run");
    self->results = calloc(self->nodes.count, sizeof *self->results);
    self->arrays = calloc(self->nodes.count, sizeof *self->arrays);
    return self->results && self->arrays ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status open_view(tutti_inference *self, int threads) {
    const tutti_model *model = self->model;
    self->view = (tutti_model){.graph = model->graph,
                               .layout = model->layout,
                               .bf16_factors = model->bf16_factors,
                               .tf32_factors = model->tf32_factors,
                               .values = model->values};
    TT_TRY(tt_model_open_device(model->place, model->device->type,
                                threads ? threads : model->device->threads, &self->view.device));
    if (self->view.device->type == model->device->type) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "TUTTI_ISA has changed since the model was made");
}

static tutti_status compile(tutti_inference *self) {
    tt_mode mode = {.truncated = self->streams, .streamed = self->streams};
    return tt_adaptive_fit(&self->program, &self->view,
                           (tt_goal){self->nodes.items, self->nodes.count, mode}, &self->intake);
}

/* It compiles at once, so that what cannot run or stream is refused here. */
static tutti_status set_up(tutti_inference *self, const tutti_inference_options *options) {
    self->streams = options->streams;
    TT_TRY(choose_nodes(self, options));
    TT_TRY(tt_intake_open(&self->intake, self->model->graph,
                          (tt_inputs){self->nodes.items, self->nodes.count}));
    TT_TRY(open_view(self, options->threads));
    return compile(self);
}

tutti_status tt_inference_create(tutti_model *model, const tutti_inference_options *options,
                                 tutti_inference **inference) {
    tutti_inference *self = calloc(1, sizeof *self);
    if (!self) return TT_NO_MEMORY();
    tt_model_hold(self->model = model);
    tutti_status status = set_up(self, options);
    if (status == TUTTI_OK)
        *inference = self;
    else
        tt_inference_destroy(self);
    return status;
}

void tt_inference_destroy(tutti_inference *self) {
    if (!self) return;
    for (size_t i = 0; self->results && i < self->nodes.count; i++)
        tt_result_free(&self->results[i]);
    free(self->results);
    free(self->arrays);
    free(self->nodes.items);
    tt_stream_free(&self->stream);
    tt_runner_close(&self->program.runner);
    tt_intake_close(&self->intake);
    tt_device_close(self->view.device);
    tt_model_destroy(self->model);
    free(self);
}

static tutti_status run(tutti_inference *self, const tutti_batch *batch) {
    tt_intake *intake = &self->intake;
    tt_runner *runner = &self->program.runner;
    tt_model_refresh(self->model);
    TT_TRY(tt_device_finish(self->model->device)); /* which may still be changing the values */
    if (intake->needs_statistics) TT_TRY(tt_check_statistics(self->model));
    TT_TRY(self->streams ? tt_stream_check(&self->stream, intake, batch)
                         : tt_intake_check(intake, batch));
    TT_TRY(compile(self));
    TT_TRY(tt_intake_take(intake, tt_intake_all(intake), (tt_portion){0, 1}));
    bool is_chunk = self->streams && intake->part.n_sequences > 0;
    TT_TRY(is_chunk ? tt_stream_run(&self->stream, intake, runner)
                    : tt_runner_run(runner, &intake->part));
    for (size_t i = 0; i < self->nodes.count; i++) {
        tt_result_clear(&self->results[i]);
        TT_TRY(tt_result_append(&self->results[i], runner, i));
        if (is_chunk) tt_stream_trim(&self->stream, runner, i, &self->results[i]);
        self->arrays[i] = tt_result_array(&self->results[i], self->model, self->nodes.items[i]);
    }
    if (is_chunk) tt_stream_advance(&self->stream, intake);
    return TUTTI_OK;
}

tutti_status tt_inference_run(tutti_inference *self, const tutti_batch *batch,
                              const tutti_array **results) {
    TT_TRY(tt_claim(&self->is_busy, "inference handle"));
    tutti_status status = run(self, batch);
    *results = status == TUTTI_OK ? self->arrays : NULL;
    self->is_busy = false;
    return status;
}

void tt_inference_restart(tutti_inference *self) {
    self->stream.must_restart = true;
}
