#include "train/evaluate.h"

#include "train/health/agreement.h"

enum { DEFAULT_MINIBATCH = 1024 };

tutti_status tt_check_statistics(const tutti_model *model) {
    if (model->history.has_statistics) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the model's statistics are not measured yet; train it first");
}

tutti_status tt_score(tt_runner *runner, tutti_reader *reader, tt_read_plan plan, tt_meter *meter) {
    tutti_job *job = meter->job;
    plan.needs_sequences = runner->feeds.need_sequences;
    TT_TRY(tt_job_read_share(job, reader, plan, &meter->common.samples_due));
    tt_meter_start(meter);
    for (;;) {
        const tt_batch *batch = NULL;
        TT_TRY(tt_meter_next(meter, reader, &batch));
        if (!batch) return TUTTI_OK;
        TT_TRY(tt_job_give_way(job, "while evaluating"));
        TT_TRY(tt_runner_run(runner, batch));
        tt_totals totals = {(double)batch->n_rows, .votes.stop = job->stop_is_requested};
        tt_runner_add_scores(runner, &totals);
        TT_TRY(tt_comm_sum(job->comm, TT_FOR_EVALUATION, (double *)&totals,
                           tt_totals_length(meter->n_nodes)));
        job->is_stopping |= totals.votes.stop > 0;
        tt_meter_add(meter, &totals, 0);
    }
}

typedef struct node_list {
    tutti_node nodes[TT_MAX_SCORES];
    size_t count;
} node_list;

static tutti_status append(node_list *list, const tutti_graph *graph, tutti_node node) {
    TT_TRY(tt_graph_check_score(graph, node));
    if (list->count == TT_MAX_SCORES)
        return TT_FAIL(TUTTI_ERR_USAGE, "at most %d nodes can be evaluated at once", TT_MAX_SCORES);
    list->nodes[list->count++] = node;
    return TUTTI_OK;
}

/* By default the metrics and then the losses, which is CNTK's order. */
static tutti_status choose_nodes(const tutti_graph *graph, const tutti_evaluate_options *options,
                                 node_list *list) {
    for (size_t i = 0; i < options->n_nodes; i++)
        TT_TRY(append(list, graph, options->nodes[i]));
    if (list->count) return TUTTI_OK;
    const unsigned both = TUTTI_ROLE_LOSS | TUTTI_ROLE_METRIC;
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if ((tt_graph_node(graph, i)->roles & both) == TUTTI_ROLE_METRIC)
            TT_TRY(append(list, graph, i));
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (tt_graph_node(graph, i)->roles & TUTTI_ROLE_LOSS) TT_TRY(append(list, graph, i));
    return list->count ? TUTTI_OK : TT_FAIL(TUTTI_ERR_USAGE, "the model has no loss and no metric");
}

static tt_read_plan plan_pass(const tutti_reader *reader, const tutti_evaluate_options *options) {
    uint64_t size = options->minibatch_size ? options->minibatch_size : DEFAULT_MINIBATCH;
    return (tt_read_plan){
        TT_STORAGE_ORDER, .n_samples = tt_within_one_pass(reader, options->max_samples),
        .minibatch_size = size, .n_slices = options->reproducible ? tt_slice_count(size) : 0};
}

tutti_status tt_evaluate(tutti_model *model, tutti_job *job, tutti_reader *reader,
                         const tutti_evaluate_options *options, double *means) {
    node_list list = {0};
    TT_TRY(tt_check_statistics(model));
    TT_TRY(choose_nodes(model->graph, options, &list));
    TT_TRY(tt_check_same_data(job, reader));
    tt_job_start(job, model);
    tt_meter meter = {job,
                      model,
                      list.nodes,
                      list.count,
                      options->progress_every,
                      options->progress_first,
                      .common.message = "evaluating"};
    tt_runner runner;
    tutti_status status =
        tt_runner_open(&runner, model, (tt_goal){list.nodes, list.count}, tt_columns_of(reader));
    if (status == TUTTI_OK)
        tt_runner_doubt_features(&runner, tt_columns_of(reader), tt_job_notifier(job));
    if (status == TUTTI_OK) status = tt_feeds_screen(&runner.feeds, reader);
    if (status == TUTTI_OK) status = tt_score(&runner, reader, plan_pass(reader, options), &meter);
    tt_runner_close(&runner);
    TT_TRY(status);

    tutti_score scores[TT_MAX_SCORES];
    tutti_event event = tt_meter_summary(&meter, TUTTI_EVENT_EVAL, scores);
    tt_job_emit(job, &event);
    for (size_t i = 0; means && i < options->n_nodes; i++)
        means[i] = scores[i].mean;
    return TUTTI_OK;
}
