/* One file is open at a time, so the memory does not grow with their number. */
#include <math.h>

#include "base/file.h"
#include "graph/names.h"
#include "store/lineage.h"
#include "store/model_file.h"
#include "store/transfer/transfer.h"

typedef struct averager {
    TT_ARRAY(const char *) paths;
    tutti_model *model; /* the first, which then takes the means */
    double *sums;       /* laid out as its values */
    tt_arena arena;
    tt_text text;
} averager;

static tutti_status check_run(const char *run, const char *mean) {
    if (tt_lineage_holds(run, mean))
        return TT_FAIL(
            TUTTI_ERR_USAGE,
            "the mean would overwrite %s, which belongs to that run; choose another path", mean);
    if (tt_lineage_exists(run)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "there is no model %s or %s.N; name the run's modelPath", run,
                   run);
}

static tutti_status add_epochs(averager *a, const char *run, size_t wanted) {
    tt_marks line = {0};
    tutti_status status = tt_lineage_line(run, &line);
    size_t n_trained = line.count - (line.count && line.items[0] == 0);
    if (status == TUTTI_OK && n_trained < wanted)
        status = TT_FAIL(TUTTI_ERR_USAGE,
                         "the run at %s has the models of %zu epochs, so it has no last %zu", run,
                         n_trained, wanted);
    for (size_t i = line.count - wanted; status == TUTTI_OK && i < line.count; i++) {
        const char *path =
            tt_arena_string(&a->arena, tt_lineage_name(&a->text, run, line.items[i], ""));
        status = path ? TT_PUSH(&a->paths, path) : TT_NO_MEMORY();
    }
    free(line.items);
    return status;
}

static tutti_status add_values(averager *a, const tt_tensor_file *file) {
    const tt_layout *layout = &a->model->layout;
    for (size_t i = 0; i < layout->tensors.count; i++) {
        const tt_tensor *tensor = &layout->tensors.items[i];
        tt_stored stored = tt_tensor_file_find(file, tensor->name);
        bool is_sound = stored.count == tensor->count;
        for (size_t j = 0; j < tensor->count && is_sound; j++) {
            a->sums[tensor->offset + j] += tt_stored_at(stored, j);
            is_sound = isfinite(a->sums[tensor->offset + j]);
        }
        if (!is_sound)
            return TT_FAIL(TUTTI_ERR_DATA, "%s has no finite values for '%s'", file->path,
                           tensor->name);
    }
    return TUTTI_OK;
}

/* The mean counts as trained for as long as the most trained of its parts. */
static void merge_history(tt_history *history, tt_history other) {
    other.has_statistics &= history->has_statistics;
    if (other.steps > history->steps) *history = other;
    history->has_statistics = other.has_statistics;
    history->parent_hash = 0;
}

static tutti_status add_model(averager *a, const char *path) {
    tutti_model *model = a->model;
    tt_tensor_file file;
    tutti_graph *graph = NULL;
    tutti_status status = tt_model_file_open(path, &file, &graph);
    if (status == TUTTI_OK) status = tt_check_same_network(path, graph, model->graph);
    if (status == TUTTI_OK)
        status = tt_model_file_inputs(&file, &model->front_ends, &model->token_lists);
    if (status == TUTTI_OK) status = add_values(a, &file);
    if (status == TUTTI_OK) merge_history(&model->history, tt_model_label_of(&file).history);
    tt_graph_destroy(graph);
    tt_tensor_file_close(&file);
    if (status != TUTTI_ERR_USAGE) return status;
    return TT_FAIL(status, "cannot average with %s: %s", a->paths.items[0], tt_error_message());
}

/* In the precision in which it is stored. */
static tutti_status load_first(averager *a) {
    TT_TRY(tt_model_load(a->paths.items[0], &(tutti_model_options){0}, &a->model));
    if (a->model->stored_type != TT_DOUBLE) return TUTTI_OK;
    tt_model_destroy(a->model);
    return tt_model_load(a->paths.items[0], &(tutti_model_options){TUTTI_PRECISION_DOUBLE},
                         &a->model);
}

static tutti_status average(averager *a, const tutti_average_options *options, const char *path) {
    if (options->last) TT_TRY(check_run(options->paths[0], path));
    if (options->last) TT_TRY(add_epochs(a, options->paths[0], options->last));
    for (size_t i = 0; i < options->n_paths && !options->last; i++)
        TT_TRY(TT_PUSH(&a->paths, options->paths[i]));
    tt_text_clear(&a->text);
    for (size_t i = 0; i < a->paths.count; i++) {
        if (tt_is_same_file(a->paths.items[i], path))
            return TT_FAIL(TUTTI_ERR_USAGE, "the mean would overwrite %s; choose another path",
                           a->paths.items[i]);
        tt_list_name(&a->text, a->paths.items[i]);
    }
    TT_TRY(load_first(a));
    const tt_layout *layout = &a->model->layout;
    a->sums = TT_ARENA_NEW(&a->arena, double, layout->elements + 1);
    if (!a->sums) return TT_NO_MEMORY();
    for (size_t i = 0; i < a->paths.count; i++)
        TT_TRY(add_model(a, a->paths.items[i]));
    for (size_t i = 0; i < layout->elements; i++)
        a->sums[i] /= (double)a->paths.count;
    for (size_t i = 0; i < layout->tensors.count; i++)
        tt_array_set(&a->model->tensors.arrays.items[i], a->sums + layout->tensors.items[i].offset,
                     TT_DOUBLE);
    TT_TRY(tt_model_save(a->model, NULL, path));
    tt_note((tt_notifier){options->listener, options->user}, "%s is the mean of %s", path,
            tt_text_string(&a->text));
    return TUTTI_OK;
}

tutti_status tt_average_models(const tutti_average_options *options, const char *path) {
    averager a = {0};
    tutti_status status = average(&a, options, path);
    tt_model_destroy(a.model);
    free((void *)a.paths.items);
    tt_arena_free(&a.arena);
    tt_text_free(&a.text);
    return status;
}
