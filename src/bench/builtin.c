#include "bench/builtin.h"

#include <strings.h>

#include "base/text.h"
#include "bench/bench.h"

const char *tt_bench_builtin_name(size_t index) {
    return tt_bench_model_at(index) ? tt_bench_model_at(index)->name : NULL;
}

static tutti_status find_model(const char *name, const tt_bench_model **model) {
    tt_text names = {0};
    for (size_t i = 0; (*model = tt_bench_model_at(i)) && strcasecmp((*model)->name, name) != 0;
         i++)
        tt_text_format(&names, "%s%s", i ? ", " : "", (*model)->name);
    tutti_status status =
        *model ? TUTTI_OK
               : TT_FAIL(TUTTI_ERR_USAGE, "there is no built-in model '%s'; there are %s", name,
                         tt_text_string(&names));
    tt_text_free(&names);
    return status;
}

tutti_status tt_builtin_open(tt_builtin *b, const char *name, tutti_job *job,
                             tt_bench_share share) {
    *b = (tt_builtin){.job = job, .share = share};
    TT_TRY(find_model(name, &b->model));
    const tt_bench_model *model = b->model;
    b->columns[TT_BENCH_FEATURES] = (tt_column_info){"features", model->features};
    b->columns[TT_BENCH_LABELS] = (tt_column_info){
        "labels", model->classes, true, .has_own_length = model->data == TT_BENCH_TRANSCRIBED};
    for (size_t i = 0; i < TT_BENCH_MOST_MINIBATCHES && model->round[i].count > 0; i++) {
        size_t first_frame = model->data == TT_BENCH_TRUNCATED ? model->round[i].longest : 0;
        TT_TRY(tt_bench_batch(model, model->round[i], (uint32_t)first_frame, share, &b->arena,
                              &b->round[b->n_batches++]));
    }
    TT_TRY(tutti_graph_create(&b->graph));
    return tt_bench_model_build(model, b->graph);
}

void tt_builtin_close(tt_builtin *b) {
    tutti_graph_destroy(b->graph);
    tt_arena_free(&b->arena);
}

tutti_status tt_builtin_start(const tt_builtin *b, tutti_model_options model_options, double rate,
                              const tt_batch *batch, tutti_trainer **trainer) {
    double momentum = 0.9;
    double size = (double)batch->n_global_rows, truncation = (double)b->model->round[0].longest;
    tutti_learner_options learner = {
        .rate = {&rate, 1}, .rate_unit = TUTTI_RATE_PER_MINIBATCH, .momentum = {&momentum, 1}};
    tutti_trainer_options options = {
        .learners = &learner,
        .n_learners = 1,
        .minibatch_size = {&size, 1},
        .truncation = {&truncation, b->model->data == TT_BENCH_TRUNCATED},
        .reproducible = b->share.is_sliced};
    tutti_model *model = NULL;
    *trainer = NULL;
    TT_TRY(tutti_model_create(b->graph, &model_options, &model));
    tutti_status status = tt_trainer_create(b->job, model, &options, trainer);
    if (status != TUTTI_OK) {
        tutti_model_destroy(model);
        return status;
    }
    TT_TRY(tt_trainer_bind(*trainer, (tt_columns){b->columns, TT_BENCH_COLUMNS}));
    return tt_trainer_start_epoch(*trainer);
}

void tt_builtin_stop(tutti_trainer *trainer) {
    tutti_model *model = trainer ? trainer->model : NULL;
    tt_trainer_destroy(trainer);
    tutti_model_destroy(model);
}
