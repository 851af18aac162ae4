#include "report/page/run.h"

#include <math.h>

#include "base/lines.h"
#include "report/picture.h"
#include "report/record/journal.h"
#include "store/graph_json.h"
#include "store/tensor_file.h"

typedef struct reading {
    tt_run *run;
    tt_arena *arena;
    size_t n_lines;
    tt_times ended;    /* the sum over this start's epochs */
    double first_step; /* before this start's; NaN until that is known */
} reading;

/* Within the range of a float, so that no sum overflows. */
static double number(const json_t *value) {
    return json_is_number(value) ? fmax(-1e38, fmin(1e38, json_number_value(value))) : NAN;
}

static double field(const json_t *line, const char *key) {
    return number(json_object_get(line, key));
}

static tutti_status keep_text(reading *r, const json_t *line, const char *key, const char **text) {
    const char *value = json_string_value(json_object_get(line, key));
    *text = tt_arena_string(r->arena, value ? value : "");
    return *text ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status read_start(reading *r, const json_t *line) {
    tt_run *run = r->run;
    run->state = TT_RUN_KILLED;
    run->workers = field(line, "workers");
    run->hosts = field(line, "hosts");
    run->threads = field(line, "threads");
    run->parameters = field(line, "parameters");
    run->planned_epochs = field(line, "epochs");
    r->ended.count = 0;
    r->first_step = NAN;
    return keep_text(r, line, "kernels", &run->kernels);
}

/* A line has the times of its epoch so far. */
static tutti_status read_times(reading *r, const json_t *times, bool ends_epoch) {
    tt_times *all = &r->run->times;
    size_t workers = json_array_size(times);
    TT_TRY(TT_RESERVE(all, workers));
    TT_TRY(TT_RESERVE(&r->ended, workers));
    bool adds_up = r->ended.count == workers;
    for (size_t i = 0; i < workers; i++) {
        const json_t *own = json_array_get(times, i);
        tutti_worker_time sum = adds_up ? r->ended.items[i] : (tutti_worker_time){0};
        sum.compute_s += fmax(0, number(json_array_get(own, 0)));
        sum.data_wait_s += fmax(0, number(json_array_get(own, 1)));
        sum.sync_wait_s += fmax(0, number(json_array_get(own, 2)));
        all->items[i] = sum;
        if (ends_epoch) r->ended.items[i] = sum;
    }
    all->count = workers;
    if (ends_epoch) r->ended.count = workers;
    return TUTTI_OK;
}

static tutti_status read_figures(reading *r, const json_t *line, tt_stage stage) {
    tt_run *run = r->run;
    tt_point point = {field(line, "epoch"),        field(line, "step"),
                      field(line, "samples_seen"), field(line, "samples"),
                      field(line, "seconds"),      field(line, "loss"),
                      field(line, "metric"),       field(line, "learning_rate")};
    if (stage == TT_VALIDATION)
        point.samples_seen = fmax(tt_series_last(&run->series[TT_EPOCH]).samples_seen,
                                  tt_series_last(&run->series[TT_PROGRESS]).samples_seen);
    if (!(point.samples > 0 && point.step >= 0 && point.samples_seen >= 0)) return TUTTI_OK;
    run->state = TT_RUN_KILLED;
    TT_TRY(TT_PUSH(&run->series[stage], point));
    r->first_step = fmin(r->first_step, point.step - 1);
    const json_t *times = json_object_get(line, "worker_times");
    if (json_array_size(times) == 0) return TUTTI_OK;
    run->timed_steps = point.step - r->first_step;
    return read_times(r, times, stage == TT_EPOCH);
}

static tutti_status read_message(reading *r, const json_t *line, bool is_warning) {
    tt_message message = {.time = field(line, "time"), .is_warning = is_warning};
    TT_TRY(keep_text(r, line, "message", &message.text));
    return TT_PUSH(&r->run->messages, message);
}

static tutti_status read_resume(reading *r, const json_t *line) {
    r->first_step = fmin(r->first_step, field(line, "step"));
    const char *text = tt_arena_format(r->arena, "Resumed after step %.0f.", field(line, "step"));
    if (!text) return TT_NO_MEMORY();
    return TT_PUSH(&r->run->messages, (tt_message){text, field(line, "time")});
}

static tutti_status read_line(const char *kind, const json_t *line, void *user) {
    static const char *const endings[] = {[TT_RUN_DONE] = "done",
                                          [TT_RUN_STOPPED] = "stopped",
                                          [TT_RUN_DIVERGED] = "diverged",
                                          [TT_RUN_FAILED] = "failed"};
    reading *r = user;
    r->n_lines++;
    r->run->updated = fmax(r->run->updated, field(line, "time"));
    if (tt_stage_named(kind) < TT_N_STAGES) return read_figures(r, line, tt_stage_named(kind));
    if (strcmp(kind, "start") == 0) return read_start(r, line);
    if (strcmp(kind, "resume") == 0) return read_resume(r, line);
    if (strcmp(kind, "note") == 0) return read_message(r, line, false);
    if (strcmp(kind, "warning") == 0) return read_message(r, line, true);
    for (tt_run_state state = TT_RUN_DONE; state < TT_COUNT(endings); state++) {
        if (strcmp(kind, endings[state]) != 0) continue;
        r->run->state = state;
        return keep_text(r, line, "message", &r->run->last_words);
    }
    return TUTTI_OK;
}

/* "" if memory has run out, which no file is called. */
static const char *file_of(const tt_run *run, tt_arena *arena, const char *suffix) {
    const char *path = tt_arena_format(arena, "%s%s%s", run->model_path, suffix,
                                       run->is_waiting ? TT_WAITING_SUFFIX : "");
    return path ? path : "";
}

static tutti_status warn_of_damage(tt_run *run, tt_arena *arena, const char *path, uint64_t line) {
    const char *text = tt_arena_format(arena, "%s:%zu is damaged. This page leaves such lines out.",
                                       path, (size_t)line);
    return text ? TT_PUSH(&run->messages, (tt_message){text, NAN, true}) : TT_NO_MEMORY();
}

/* The lock is tried first, or a run that ends meanwhile would seem killed. */
static tutti_status read_events(tt_run *run, tt_arena *arena) {
    const char *path = file_of(run, arena, TT_EVENTS_SUFFIX);
    bool is_live = tt_journal_is_live(path);
    reading r = {run, arena, .first_step = NAN};
    uint64_t damaged = 0;
    tutti_status status = tt_journal_read(path, read_line, &r, &damaged);
    free(r.ended.items);
    TT_TRY(status);
    if (damaged) TT_TRY(warn_of_damage(run, arena, path, damaged));
    if (run->state == TT_RUN_KILLED) run->last_words = NULL;
    if (run->state == TT_RUN_KILLED && is_live) run->state = TT_RUN_LIVE;
    if (r.n_lines > 0 || is_live) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "%s holds no event of a run; it is empty or damaged", path);
}

static const char *read_config(const char *path, tt_arena *arena) {
    tt_lines *lines = NULL;
    if (tt_lines_open(path, &lines) != TUTTI_OK) return NULL;
    tt_text text = {0};
    for (tt_line line; tt_lines_next(lines, &line) == TUTTI_OK && line.text;)
        tt_text_format(&text, "%s\n", line.text);
    tt_lines_close(lines);
    return tt_text_keep(&text, arena);
}

/* Only the header is read, however large the model. */
static const char *draw_network(const char *path, tt_arena *arena) {
    tt_tensor_file file;
    tutti_graph *graph = NULL;
    tt_text svg = {0};
    bool is_drawn =
        tt_tensor_file_open(&file, path) == TUTTI_OK && tt_graph_create(&graph) == TUTTI_OK &&
        tt_graph_from_json(tt_tensor_file_metadata(&file, "graph"), graph) == TUTTI_OK &&
        tt_graph_to_svg(graph, &svg) == TUTTI_OK;
    tt_graph_destroy(graph);
    tt_tensor_file_close(&file);
    const char *kept = tt_text_keep(&svg, arena);
    return is_drawn ? kept : NULL;
}

/* The initial model comes first, since the final one may still be an older run's. */
tutti_status tt_run_read(tt_run *run, tt_arena *arena) {
    static const char *const models[] = {".0", ".ckp", ""};
    run->updated = NAN;
    TT_TRY(read_events(run, arena));
    run->config = read_config(file_of(run, arena, TT_CONFIG_SUFFIX), arena);
    for (size_t i = 0; i < TT_COUNT(models) && !run->picture; i++)
        run->picture = draw_network(file_of(run, arena, models[i]), arena);
    return TUTTI_OK;
}
