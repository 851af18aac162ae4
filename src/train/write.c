/* Runs a model over whole utterances, and hands the values of some nodes to their writers. */
#include <stdlib.h>

#include "data/writers/writer.h"
#include "train/evaluate.h"

enum { DEFAULT_MINIBATCH = 2048 };

typedef struct writing {
    const tutti_write_options *options;
    tt_runner runner;
    tt_meter meter;
    TT_ARRAY(float) values;
} writing;

static tutti_status write_node(writing *w, size_t index, const tt_batch *batch) {
    size_t dim = tt_runner_output(&w->runner, index).cols;
    const tt_rows *all = tt_runner_rows(&w->runner, index);
    TT_TRY(TT_RESERVE(&w->values, all->count * dim));
    tt_runner_download(&w->runner, index, w->values.items, TT_FLOAT);
    for (size_t i = 0; i < batch->n_sequences; i++) {
        const uint32_t *rows = &all->starts[i];
        tutti_utterance utterance = {.key = batch->sequences[i].name,
                                     .number = batch->sequences[i].number,
                                     .minibatch = w->meter.whole.minibatches,
                                     .n_frames = rows[1] - rows[0],
                                     .dim = dim,
                                     .values = w->values.items + rows[0] * dim};
        tutti_writer *writer = w->options->writers[index];
        TT_TRY(writer->put(writer, &utterance));
    }
    return TUTTI_OK;
}

static tutti_status heed_requests(tutti_job *job, const tutti_write_options *options) {
    if (options->others_wait)
        TT_TRY(tt_job_vote(job));
    else
        job->is_stopping |= job->stop_is_requested;
    return tt_job_give_way(job, "while writing");
}

static tutti_status write_all(writing *w, tutti_reader *reader) {
    const tutti_write_options *options = w->options;
    tt_read_plan plan = {
        TT_FILE_ORDER, .n_samples = tt_within_one_pass(reader, options->max_samples),
        .minibatch_size = options->minibatch_size ? options->minibatch_size : DEFAULT_MINIBATCH,
        .n_shares = 1};
    TT_TRY(tt_reader_start(reader, &plan, &w->meter.common.samples_due));
    tt_meter_start(&w->meter);
    for (;;) {
        const tt_batch *batch = NULL;
        TT_TRY(tt_meter_next(&w->meter, reader, &batch));
        if (!batch) return TUTTI_OK;
        TT_TRY(heed_requests(w->meter.job, options));
        TT_TRY(tt_runner_run(&w->runner, batch));
        for (size_t i = 0; i < options->n_nodes; i++)
            TT_TRY(write_node(w, i, batch));
        tt_meter_add(&w->meter, &(tt_totals){(double)batch->n_rows}, 0);
    }
}

static tutti_status check_per_sample(const tutti_graph *graph, tutti_node number) {
    TT_TRY(tt_graph_check_node(graph, number));
    const tt_node *node = tt_graph_node(graph, number);
    if (node->shape.rows == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "node '%s' has no value for each sample to write", node->name);
}

tutti_status tt_write(tutti_model *model, tutti_job *job, tutti_reader *reader,
                      const tutti_write_options *options, uint64_t *n_samples) {
    TT_TRY(tt_check_statistics(model));
    for (size_t i = 0; i < options->n_nodes; i++)
        TT_TRY(check_per_sample(model->graph, options->nodes[i]));
    tt_job_start(job, model);
    writing w = {options, .meter = {job, model, .common.message = "writing"}};
    tutti_status status = tt_runner_open(
        &w.runner, model, (tt_goal){options->nodes, options->n_nodes}, tt_columns_of(reader));
    if (status == TUTTI_OK)
        tt_runner_doubt_features(&w.runner, tt_columns_of(reader), tt_job_notifier(job));
    if (status == TUTTI_OK) status = write_all(&w, reader);
    if (n_samples) *n_samples = (uint64_t)w.meter.whole.totals.samples;
    tt_runner_close(&w.runner);
    free(w.values.items);
    return status;
}
