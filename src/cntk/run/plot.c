/* The plot action. */
#include <unistd.h>

#include "cntk/run/task.h"
#include "data/io/command.h"
#include "tutti/report.h"

tutti_status tt_task_bind_plot(tt_task *task, const tutti_graph *graph) {
    (void)graph;
    TT_TRY(tt_task_check_view(task, task->command->plot.dot));
    return tt_task_check_view(task, task->command->plot.picture);
}

/* What the command prints is dropped, since standard output may carry events. */
static tutti_status render(const char *command) {
    pid_t process = 0;
    int printed = -1;
    char dropped[4096];
    TT_TRY(tt_command_start(command, TT_FROM_COMMAND, &process, &printed));
    while (read(printed, dropped, sizeof dropped) > 0)
        continue;
    close(printed);
    return tt_command_finish(command, process);
}

static tutti_status plot(tt_task *task, const tutti_graph *graph) {
    const tt_cntk_plot *plan = &task->command->plot;
    TT_TRY(tt_task_bind_plot(task, graph));
    TT_TRY(tutti_graph_plot(graph, TUTTI_PICTURE_DOT, plan->dot.path));
    tt_note(task->notifier, "The network's nodes are in %s", plan->dot.path);
    if (plan->render.path) return tt_error_at(plan->render.origin, render(plan->render.path));
    TT_TRY(tutti_graph_plot(graph, TUTTI_PICTURE_SVG, plan->picture.path));
    tt_note(task->notifier, "A picture of its layers is in %s", plan->picture.path);
    return TUTTI_OK;
}

tutti_status tt_task_plot(tt_task *task) {
    tutti_model *model = NULL;
    TT_TRY(tt_task_load_model(task, task->command->model_path, &model));
    tutti_status status = plot(task, tutti_model_graph(model));
    tutti_model_destroy(model);
    return status;
}
