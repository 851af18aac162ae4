#include "train/health/collapse.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"
#include "train/trainer.h"

/* The gaps between looks double up to the longest. A look goes on until it has enough rows. */
enum { FIRST_STEP = 32, LONGEST_GAP = 1024, ENOUGH_ROWS = 128, MOST_STEPS = 16 };
/* Deep networks may start with the commonest class, but leave it within so many steps. */
enum { LONGEST_PLATEAU = 4096 };
enum { SCORES, LABELS };
static const double MOST_DEAD = 0.98, MOST_WRONG = 0.25, CLEARLY_WORSE = 1.1, EXPLODED = 1e4;

typedef struct tt_look {
    TT_ARRAY(tutti_node) outputs; /* SCORES and LABELS if the loss has classes; then the ReLUs */
    size_t first_relu;
    tt_runner runner;
    tt_part part;
    TT_ARRAY(float) values;
    TT_ARRAY(size_t) answers;
    bool *is_alive; /* for each unit of each ReLU */

    size_t n_steps, n_rows, n_wrong;
    tt_score_sum loss;
    bool labels_vary, answers_vary, scores_vary; /* within some minibatch */
} tt_look;

static const tt_node *node_of(const tt_look *look, size_t output) {
    return tt_graph_node(look->runner.model->graph, look->outputs.items[output]);
}

/* CTC is left out, because it rightly begins with nothing but blanks. */
static tutti_status open_look(tt_look *look, tutti_trainer *t) {
    const tutti_graph *graph = t->model->graph;
    const tt_node *loss = tt_graph_node(graph, t->scores[0]);
    if (strcmp(loss->op->name, "cross_entropy_with_softmax") == 0)
        for (; look->first_relu <= LABELS; look->first_relu++)
            TT_TRY(TT_PUSH(&look->outputs, loss->inputs[look->first_relu]));
    size_t n_units = 0;
    for (tutti_node i = 0; i < t->scores[0]; i++) {
        const tt_node *node = tt_graph_node(graph, i);
        if (strcmp(node->op->name, "relu") != 0 || node->shape.rows > 0 || node->shape.dim < 4)
            continue;
        TT_TRY(TT_PUSH(&look->outputs, i));
        n_units += node->shape.dim;
    }
    look->is_alive = calloc(n_units + 1, sizeof *look->is_alive);
    if (!look->is_alive) return TT_NO_MEMORY();
    if (look->outputs.count == 0) return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "nothing to look at");
    tt_goal goal = {look->outputs.items, look->outputs.count, {.truncated = t->mode.truncated}};
    TT_TRY(tt_runner_open(&look->runner, t->model, goal, t->columns));
    if (!tt_program_find(&look->runner.program, TT_CALL)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "the caller's own ops must not get further calls");
}

void tt_collapse_watch_free(tt_collapse_watch *watch) {
    tt_look *look = watch->look;
    if (!look) return;
    tt_runner_close(&look->runner);
    tt_part_free(&look->part);
    free(look->outputs.items);
    free(look->values.items);
    free(look->answers.items);
    free(look->is_alive);
    free(look);
    watch->look = NULL;
}

/* The view is of the host's copy, which lasts until the next fetch. */
static tutti_status fetch(tt_look *look, size_t output, tt_view *view) {
    *view = tt_resolve(&look->runner.frame, tt_runner_output(&look->runner, output));
    TT_TRY(TT_RESERVE(&look->values, view->rows * view->cols + 1));
    tt_runner_download(&look->runner, output, look->values.items, TT_FLOAT);
    view->data = look->values.items;
    return TUTTI_OK;
}

static const float *row_of(tt_view view, size_t row) {
    return (const float *)view.data + row * view.cols;
}

static size_t best_class(tt_view view, size_t row) {
    size_t best = 0;
    for (size_t i = 1; i < view.cols; i++)
        if (row_of(view, row)[i] > row_of(view, row)[best]) best = i;
    return best;
}

static tutti_status see_classes(tt_look *look) {
    tt_view view;
    TT_TRY(fetch(look, SCORES, &view));
    TT_TRY(TT_RESERVE(&look->answers, view.rows));
    for (size_t row = 0; row < view.rows; row++) {
        look->answers.items[row] = best_class(view, row);
        look->answers_vary |= look->answers.items[row] != look->answers.items[0];
        look->scores_vary |= memcmp(row_of(view, row), view.data, view.cols * sizeof(float)) != 0;
    }
    size_t n_rows = view.rows;
    TT_TRY(fetch(look, LABELS, &view));
    for (size_t row = 0; row < tt_min(n_rows, view.rows); row++) {
        look->labels_vary |= best_class(view, row) != best_class(view, 0);
        look->n_wrong += best_class(view, row) != look->answers.items[row];
    }
    return TUTTI_OK;
}

static tutti_status see_units(tt_look *look) {
    bool *is_alive = look->is_alive;
    for (size_t output = look->first_relu; output < look->outputs.count; output++) {
        tt_view view;
        size_t n_units = node_of(look, output)->shape.dim;
        TT_TRY(fetch(look, output, &view));
        for (size_t i = 0; i < view.rows * view.cols; i++)
            is_alive[i % n_units] |= look->values.items[i] != 0;
        is_alive += n_units;
    }
    return TUTTI_OK;
}

/* Of single frames it takes only enough; of sequences all, to see several labels. */
static tutti_status see(tt_look *look, const tutti_trainer *t, const tt_batch *batch) {
    size_t n_parts = batch->starts ? t->options.sub_minibatches : batch->n_rows / ENOUGH_ROWS;
    if (t->options.max_samples_at_once)
        n_parts = tt_max(n_parts, tt_divide_up(batch->n_rows, t->options.max_samples_at_once));
    TT_TRY(tt_part_take(&look->part, batch, t->columns, 0, tt_max(1, n_parts)));
    look->part.batch.slices = (tt_slices){0};
    TT_TRY(tt_runner_run(&look->runner, &look->part.batch));
    look->n_steps++;
    look->n_rows += tt_runner_rows(&look->runner, 0)->count;
    look->loss.sum += t->totals.scores[0].sum;
    look->loss.weight += t->totals.scores[0].weight;
    if (look->first_relu > 0) TT_TRY(see_classes(look));
    return see_units(look);
}

static const tt_node *find_dead_layer(const tt_look *look, size_t *n_dead) {
    const bool *is_alive = look->is_alive;
    for (size_t output = look->first_relu; output < look->outputs.count; output++) {
        const tt_node *node = node_of(look, output);
        *n_dead = 0;
        for (size_t i = 0; i < node->shape.dim; i++)
            *n_dead += !*is_alive++;
        if ((double)*n_dead >= MOST_DEAD * (double)node->shape.dim) return node;
    }
    return NULL;
}

/* One answer for all is also how a healthy network may begin, so it needs a second sign. */
static bool gives_one_class(const tt_collapse_watch *watch, const tt_look *look, uint64_t step) {
    if (!look->labels_vary || look->answers_vary ||
        (double)look->n_wrong < MOST_WRONG * (double)look->n_rows)
        return false;
    double loss = tt_score_mean(look->loss),
           guessing = log((double)node_of(look, SCORES)->shape.dim);
    return !look->scores_vary || step >= LONGEST_PLATEAU ||
           loss > CLEARLY_WORSE * fmax(guessing, watch->first_loss) ||
           (watch->learnt_loss > 0 && loss > CLEARLY_WORSE * watch->learnt_loss);
}

/* A resumed run has not seen the first loss, and only cross-entropy has a scale without it. */
static bool has_exploded(const tt_collapse_watch *watch, const tt_look *look) {
    return (look->first_relu > 0 || watch->first_loss > 0) &&
           tt_score_mean(look->loss) > EXPLODED * fmax(1, watch->first_loss);
}

static void judge(tt_collapse_watch *watch, const tt_look *look, tutti_trainer *t) {
    static const char advice[] =
        "The learning rate is probably too high; lower it, or warm it up, and start again";
    uint64_t step = t->model->history.steps;
    size_t n_dead = 0;
    const tt_node *dead = find_dead_layer(look, &n_dead);
    bool is_uniform = gives_one_class(watch, look, step);
    bool is_bad = dead || is_uniform || has_exploded(watch, look);
    double loss = tt_score_mean(look->loss);
    if (look->answers_vary && (watch->learnt_loss == 0 || loss < watch->learnt_loss))
        watch->learnt_loss = loss;
    watch->has_warned = is_bad && watch->was_bad;
    watch->was_bad = is_bad;
    if (watch->has_warned && dead)
        tt_warn(tt_job_notifier(t->job),
                "the network has collapsed by step %" PRIu64
                ": %zu of the %zu ReLUs of '%s' are dead, and give 0 for every sample. %s",
                step, n_dead, dead->shape.dim, dead->name, advice);
    else if (watch->has_warned && is_uniform)
        tt_warn(tt_job_notifier(t->job),
                "the network has collapsed by step %" PRIu64
                ": it gives one class for every sample. %s",
                step, advice);
    else if (watch->has_warned)
        tt_warn(tt_job_notifier(t->job),
                "the network has collapsed by step %" PRIu64 ": its loss has exploded, to %.3g. %s",
                step, loss, advice);
}

static tutti_status begin_look(tt_collapse_watch *watch, tutti_trainer *t) {
    watch->look = calloc(1, sizeof *watch->look);
    return watch->look ? open_look(watch->look, t) : TT_NO_MEMORY();
}

void tt_collapse_watch_step(tutti_trainer *t, const tt_batch *batch) {
    tt_collapse_watch *watch = &t->collapse;
    uint64_t step = t->model->history.steps;
    if (step == 1) watch->first_loss = tt_score_mean(t->totals.scores[0]);
    if (watch->has_warned || step < tt_max(watch->next_step, FIRST_STEP) || batch->n_rows == 0 ||
        !tt_job_leads(t->job))
        return;
    tutti_status status = watch->look ? TUTTI_OK : begin_look(watch, t);
    if (status == TUTTI_OK) status = see(watch->look, t, batch);
    const tt_look *look = watch->look;
    if (status == TUTTI_OK && look->n_rows < ENOUGH_ROWS && look->n_steps < MOST_STEPS) return;
    if (status == TUTTI_OK) judge(watch, look, t);
    watch->next_step = step + tt_min(step, LONGEST_GAP);
    tt_collapse_watch_free(watch);
}
