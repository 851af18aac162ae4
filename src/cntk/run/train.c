/* The train and adapt actions. */
#include <string.h>

#include "cntk/language/setting.h"
#include "cntk/run/record.h"
#include "cntk/run/task.h"

/* The graph's own spelling of the node that a setting names. Without one, `*name` stays. */
static tutti_status name_criterion(const tutti_graph *graph, const tt_setting *setting,
                                   const char **name) {
    if (!setting || !*setting->text) return TUTTI_OK;
    tutti_node node = TUTTI_NO_NODE;
    TT_TRY(tt_task_find_criterion(graph, setting, &node));
    *name = tutti_graph_describe(graph, node).name;
    return TUTTI_OK;
}

static const char *first_with_role(const tutti_graph *graph, tutti_role role) {
    for (size_t i = 0; i < tutti_graph_size(graph); i++)
        if (tutti_graph_describe(graph, (tutti_node)i).roles & role)
            return tutti_graph_describe(graph, (tutti_node)i).name;
    return NULL;
}

static tutti_status report_other_metrics(const tt_task *task, const tutti_graph *graph,
                                         tutti_trainer_options *options) {
    const char **names = TT_DOCUMENT_NEW(task->document, const char *, tutti_graph_size(graph));
    if (!names) return TT_NO_MEMORY();
    const char *loss = options->loss ? options->loss : first_with_role(graph, TUTTI_ROLE_LOSS);
    const char *metric =
        options->metric ? options->metric : first_with_role(graph, TUTTI_ROLE_METRIC);
    options->reported = names;
    for (tutti_node i = 0; (size_t)i < tutti_graph_size(graph); i++) {
        tutti_node_info node = tutti_graph_describe(graph, i);
        if (node.roles & TUTTI_ROLE_METRIC && i != tutti_graph_find(graph, loss) &&
            i != tutti_graph_find(graph, metric))
            names[options->n_reported++] = node.name;
    }
    return TUTTI_OK;
}

static tutti_status name_criteria(const tt_task *task, const tutti_graph *graph,
                                  tutti_trainer_options *options) {
    const tt_cntk_training *train = &task->command->train;
    *options = train->trainer;
    options->learners = &train->learner;
    options->n_learners = 1;
    TT_TRY(name_criterion(graph, train->loss, &options->loss));
    if (train->metric) return name_criterion(graph, train->metric, &options->metric);
    return report_other_metrics(task, graph, options);
}

/* The first node that works along time; all zero if there is none. */
static tutti_node_info find_use_of_time(const tutti_graph *graph) {
    static const char *const ops[] = {"lstm",   "gru",       "past_value",    "future_value",
                                      "window", "subsample", "attention",     "positions",
                                      "first",  "last",      "sum_over_time", "mean_over_time",
                                      "ctc"};
    for (size_t i = 0; i < tutti_graph_size(graph); i++) {
        tutti_node_info node = tutti_graph_describe(graph, (tutti_node)i);
        for (size_t j = 0; j < TT_COUNT(ops); j++)
            if (strcmp(node.op, ops[j]) == 0) return node;
    }
    return (tutti_node_info){0};
}

static tutti_status check_frame_mode(const tt_task *task, const tutti_graph *graph) {
    const tt_cntk_reader *reader = &task->command->reader;
    tutti_node_info node = find_use_of_time(graph);
    if (!reader->options.frame_mode || !node.name) return TUTTI_OK;
    return TT_FAIL(
        TUTTI_ERR_USAGE,
        "%s: the reader is in frame mode and shuffles single frames, but the network (%s) "
        "needs sequences for its node '%s' (%s); set frameMode = false",
        reader->mode_origin, task->network_origin, node.name, node.op);
}

tutti_status tt_task_bind_train(tt_task *task, const tutti_graph *graph) {
    const tt_cntk_command *command = task->command;
    tutti_trainer_options options;
    TT_TRY(name_criteria(task, graph, &options));
    TT_TRY(check_frame_mode(task, graph));
    TT_TRY(tt_task_check_patterns(task, graph));
    TT_TRY(tt_task_add_role(task, graph, TUTTI_ROLE_LOSS));
    TT_TRY(tt_task_connect(task, graph, &command->reader, &task->reader));
    if (command->train.reference_node && options.adaptation.weight > 0)
        TT_TRY(tt_task_find_node(graph, command->train.reference_node, &(tutti_node){0}));
    if (!command->train.validation.origin) return TUTTI_OK;
    return tt_task_connect(task, graph, &command->train.validation, &task->validation);
}

static tutti_status fit(tt_task *task, tutti_model *model, tutti_model *teacher) {
    const tt_cntk_training *train = &task->command->train;
    tutti_trainer_options options;
    tutti_trainer *trainer = NULL;
    TT_TRY(tt_task_bind_train(task, tutti_model_graph(model)));
    TT_TRY(name_criteria(task, tutti_model_graph(model), &options));
    options.adaptation.original = teacher;
    options.adaptation.node = tt_setting_text(train->reference_node, "PosteriorProb");
    TT_TRY(tt_error_at(train->loss ? train->loss->origin : train->origin,
                       tutti_trainer_create(task->job, model, &options, &trainer)));
    tutti_fit_options fit = train->fit;
    fit.data = task->reader;
    fit.validation = task->validation;
    tutti_status status =
        task->trial ? task->trial->trial(task->command->name, trainer, &fit, task->trial->user)
                    : tt_task_fit_on_record(task, trainer, &fit);
    tutti_trainer_destroy(trainer);
    return status;
}

/* A trial makes do with the network of an original that an earlier command has yet to train. */
static tutti_status take_original(tt_task *task, tutti_model **model) {
    if (task->trial && task->network && !task->original)
        return tutti_model_create(task->network, &task->command->model, model);
    return tt_task_load_model(task, task->command->train.original, model);
}

static tutti_status make_models(tt_task *task, tutti_model **model, tutti_model **teacher) {
    const tt_cntk_training *train = &task->command->train;
    if (!train->original.path)
        return tt_error_at(task->network_origin,
                           tutti_model_create(task->graph, &task->command->model, model));
    TT_TRY(take_original(task, model));
    return train->trainer.adaptation.weight > 0 ? take_original(task, teacher) : TUTTI_OK;
}

tutti_status tt_task_train(tt_task *task) {
    bool tracing = task->plan->log.progress_tracing;
    tutti_model *model = NULL, *teacher = NULL;
    if (tracing) tt_note(task->notifier, "CNTKCommandTrainBegin: %s", task->command->name);
    tutti_status status = make_models(task, &model, &teacher);
    if (status == TUTTI_OK) status = tt_task_load_start(task, model, task->notifier);
    if (status == TUTTI_OK) status = fit(task, model, teacher);
    tutti_model_destroy(teacher);
    tutti_model_destroy(model);
    if (tracing && status == TUTTI_OK)
        tt_note(task->notifier, "CNTKCommandTrainEnd: %s", task->command->name);
    return status;
}
