/* The train action. */
#include "cntk/run/task.h"

/* The graph's own spelling of the node that a setting names; NULL for the default. */
static tutti_status name_criterion(const tutti_graph *graph, const tt_setting *setting,
                                   const char **name) {
    *name = NULL;
    if (!setting || !*setting->text) return TUTTI_OK;
    tutti_node node = TUTTI_NO_NODE;
    TT_TRY(tt_task_find_criterion(graph, setting, &node));
    *name = tutti_graph_describe(graph, node).name;
    return TUTTI_OK;
}

static tutti_status name_criteria(const tt_task *task, tutti_trainer_options *options) {
    const tt_cntk_training *train = &task->command->train;
    *options = train->trainer;
    options->learners = &train->learner;
    options->n_learners = 1;
    TT_TRY(name_criterion(task->graph, train->loss, &options->loss));
    return name_criterion(task->graph, train->metric, &options->metric);
}

tutti_status tt_task_bind_train(tt_task *task, const tutti_graph *graph) {
    const tt_cntk_command *command = task->command;
    tutti_trainer_options options;
    TT_TRY(name_criteria(task, &options));
    TT_TRY(tt_task_add_role(task, graph, TUTTI_ROLE_LOSS));
    TT_TRY(tt_task_connect(task, graph, &command->reader, &task->reader));
    if (!command->train.validation.origin) return TUTTI_OK;
    return tt_task_connect(task, graph, &command->train.validation, &task->validation);
}

static tutti_status fit(tt_task *task, tutti_model *model) {
    const tt_cntk_training *train = &task->command->train;
    tutti_trainer_options options;
    tutti_trainer *trainer = NULL;
    TT_TRY(name_criteria(task, &options));
    TT_TRY(tt_error_at(train->loss ? train->loss->origin : NULL,
                       tutti_trainer_create(task->job, model, &options, &trainer)));
    tutti_fit_options fit = train->fit;
    fit.data = task->reader;
    fit.validation = task->validation;
    tutti_status status = tutti_trainer_fit(trainer, &fit);
    tutti_trainer_destroy(trainer);
    return status;
}

tutti_status tt_task_train(tt_task *task) {
    bool tracing = task->plan->log.progress_tracing;
    tutti_model *model = NULL;
    TT_TRY(tt_task_bind_train(task, task->graph));
    TT_TRY(tt_error_at(task->network_origin,
                       tutti_model_create(task->graph, &task->plan->model, &model)));
    if (tracing) tt_note(task->notifier, "CNTKCommandTrainBegin: %s", task->command->name);
    tutti_status status = fit(task, model);
    tutti_model_destroy(model);
    if (tracing && status == TUTTI_OK)
        tt_note(task->notifier, "CNTKCommandTrainEnd: %s", task->command->name);
    return status;
}
