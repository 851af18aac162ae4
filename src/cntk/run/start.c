/* A training that starts from another model's layers. */
#include "cntk/run/task.h"
#include "store/lineage.h"

static tutti_status check_list(const tutti_graph *graph, tt_setting_list patterns) {
    for (const tt_setting *p = patterns.items; p && p < patterns.items + patterns.count; p++)
        if (tutti_graph_match(graph, p->text, NULL) != TUTTI_OK)
            return TT_FAIL(TUTTI_ERR_USAGE, "%s: %s: %s", p->origin, p->key, tt_error_message());
    return TUTTI_OK;
}

tutti_status tt_task_check_patterns(const tt_task *task, const tutti_graph *graph) {
    const tt_cntk_start *start = &task->command->train.start;
    TT_TRY(check_list(graph, start->loaded));
    TT_TRY(check_list(graph, start->replaced));
    return check_list(graph, start->frozen);
}

static bool load_whole(const char *file, void *model) {
    return tutti_model_load_layers(model, file, NULL) == TUTTI_OK;
}

/* A run that has saved trained values is its own start, for the file may have gone or changed. */
static bool load_own(const tt_cntk_command *command, tutti_model *model) {
    const tutti_fit_options *fit = &command->train.fit;
    return fit->resume &&
           tt_lineage_offer_trained(command->model_path.path, fit->epochs, load_whole, model);
}

tutti_status tt_task_load_start(tt_task *task, tutti_model *model, tt_notifier notifier) {
    const tt_cntk_start *start = &task->command->train.start;
    if (!start->file.path || (task->trial && task->start_is_pending)) return TUTTI_OK;
    tutti_load_options options = start->options;
    options.listener = notifier.listener;
    options.user = notifier.user;
    if (!load_own(task->command, model))
        TT_TRY(tt_error_at(start->file.origin,
                           tutti_model_load_layers(model, start->file.path, &options)));
    return tt_task_learn_front_ends(task, model);
}

static bool sets_a_front_end(const tutti_reader_options *options) {
    for (size_t i = 0; i < options->n_streams; i++)
        if (options->streams[i].front_end && *options->streams[i].front_end) return true;
    return false;
}

/* Until its file is made, it is not known whether the first layers will be loaded. A command that
 * says nothing of its features is taken to want the maker's. */
tutti_status tt_task_try_start(tt_task *task, const tt_task *maker) {
    TT_TRY(tt_task_check_patterns(task, task->network));
    task->start_is_pending = maker != NULL;
    if (maker && !sets_a_front_end(&task->command->reader.options))
        task->front_ends = maker->front_ends;
    if (maker) return TUTTI_OK;
    tutti_model *model = NULL;
    TT_TRY(tt_error_at(task->network_origin,
                       tutti_model_create(task->network, &task->command->model, &model)));
    tutti_status status = tt_task_load_start(task, model, (tt_notifier){0});
    tutti_model_destroy(model);
    return status;
}
