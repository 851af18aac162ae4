/* A command on its way: checked against its network first, and run later. */
#ifndef TUTTI_CNTK_RUN_TASK_H
#define TUTTI_CNTK_RUN_TASK_H

#include "cntk/plan/plan.h"

typedef struct tt_task {
    const tt_cntk_command *command;
    const tt_cntk_plan *plan;
    tt_document *document;
    tutti_job *job;
    tt_notifier notifier;
    const tutti_run_options *trial; /* NULL in a real run */
    /* Only in a check, which opens the readers itself: hears of each input that does not fit. */
    tt_notifier problems;

    tutti_graph *graph;         /* that a train or edit command builds */
    tutti_model *original;      /* that it takes from a file, if that was there to be checked */
    const tutti_graph *network; /* of the model that it will use; NULL if not known yet */
    const struct tt_known_front_end *front_ends; /* that its network is trained with */
    tutti_reader *reader, *validation;
    bool start_is_pending; /* an earlier command has yet to make the file of startFrom */
    bool data_is_pending;  /* an earlier command may yet write it, so it cannot be opened */

    /* The network that the task was last bound to, and its nodes to evaluate or write. */
    const char *network_origin;
    TT_ARRAY(tutti_node) nodes;
} tt_task;

/* Finds the task's network, and binds the task to it. `first` starts the array of all tasks. */
TT_MUST_USE tutti_status tt_task_check(const tt_task *first, tt_task *task);
void tt_task_close(tt_task *task);

/* An action's two steps. Binding finds the command's nodes in the graph, opens its readers and
 * checks that all of them fit together, and may be repeated. It changes no file. */
TT_MUST_USE tutti_status tt_task_bind_train(tt_task *task, const tutti_graph *graph);
TT_MUST_USE tutti_status tt_task_bind_test(tt_task *task, const tutti_graph *graph);
TT_MUST_USE tutti_status tt_task_bind_write(tt_task *task, const tutti_graph *graph);
TT_MUST_USE tutti_status tt_task_bind_dump(tt_task *task, const tutti_graph *graph);
TT_MUST_USE tutti_status tt_task_bind_plot(tt_task *task, const tutti_graph *graph);
TT_MUST_USE tutti_status tt_task_bind_edit(tt_task *task, const tutti_graph *graph);

TT_MUST_USE tutti_status tt_task_train(tt_task *task);
TT_MUST_USE tutti_status tt_task_test(tt_task *task);
TT_MUST_USE tutti_status tt_task_cv(tt_task *task);
TT_MUST_USE tutti_status tt_task_write(tt_task *task);
TT_MUST_USE tutti_status tt_task_dump(tt_task *task);
TT_MUST_USE tutti_status tt_task_plot(tt_task *task);
TT_MUST_USE tutti_status tt_task_edit(tt_task *task);

/* Starting from another model. A try finds what would fail, and learns the front ends. `maker` is
 * the earlier command that will save the file, or NULL. */
TT_MUST_USE tutti_status tt_task_try_start(tt_task *task, const tt_task *maker);
TT_MUST_USE tutti_status tt_task_load_start(tt_task *task, tutti_model *model,
                                            tt_notifier notifier);
TT_MUST_USE tutti_status tt_task_check_patterns(const tt_task *task, const tutti_graph *graph);

/* The first model file that a cv command evaluates; with none there, the final one. */
const char *tt_task_first_cv_model(const tt_task *task);

/* What the actions share. */
TT_MUST_USE tutti_status tt_task_load_model(tt_task *task, tutti_path file, tutti_model **model);
TT_MUST_USE tutti_status tt_task_learn_front_ends(tt_task *task, const tutti_model *model);
/* The same ahead of binding, from the model's file or maker, if the task reads audio. */
TT_MUST_USE tutti_status tt_task_seek_front_ends(const tt_task *first, tt_task *task);
/* The plan's options, with its audio streams completed by those front ends. */
TT_MUST_USE tutti_status tt_task_reader_options(tt_task *task, const tt_cntk_reader *plan,
                                                tutti_reader_options *options);
/* Whether a dump or a picture of the model can be written there. */
TT_MUST_USE tutti_status tt_task_check_view(const tt_task *task, tutti_path file);
/* Finds a node with a value per sample. */
TT_MUST_USE tutti_status tt_task_find_node(const tutti_graph *graph, const tt_setting *name,
                                           tutti_node *node);
/* Finds a node with a single value per sample. */
TT_MUST_USE tutti_status tt_task_find_criterion(const tutti_graph *graph, const tt_setting *name,
                                                tutti_node *node);
/* These add to `task->nodes` what it does not hold yet. */
TT_MUST_USE tutti_status tt_task_add_node(tt_task *task, tutti_node node);
TT_MUST_USE tutti_status tt_task_add_role(tt_task *task, const tutti_graph *graph, tutti_role role);
/* Opens the reader if need be, and checks that it feeds each input that `task->nodes` need. */
TT_MUST_USE tutti_status tt_task_connect(tt_task *task, const tutti_graph *graph,
                                         const tt_cntk_reader *plan, tutti_reader **reader);
/* Opens the reader of pending data if that is possible already, and no earlier command replaces its
 * lists. Its frames may still change, so close it before those commands run. */
void tt_task_preview_data(tt_task *task);
void tt_task_close_readers(tt_task *task);

#endif
