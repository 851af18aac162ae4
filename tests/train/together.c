/* The trainer on real workers, under every method: uneven data, several learners, and restarts. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "methods.h"
#include "rig.h"
#include "support/ranks.h"
#include "train/checkpoints/checkpoint.h"

enum { SYNCHRONOUS = TT_COUNT(methods) - 3 };

static const tutti_learner_options plain = {.rate = ONE(0.007)};
static const tutti_learner_options adam = {
    .rule = TUTTI_RULE_ADAM, .rate = ONE(0.02), .rate_unit = TUTTI_RATE_MEAN_GRADIENT};
static const tutti_learner_options momentum = {
    .rate = ONE(0.007), .momentum = ONE(110), .momentum_unit = TUTTI_MOMENTUM_TIME_CONSTANT};
static const tutti_node three[] = {W0, B0, W1}, fourth[] = {B1};

static void open_with(rig *r, tutti_learner_options learner, tutti_sync_options method) {
    learner.sync = method;
    OK(rig_open(r, (tutti_trainer_options){.learners = &learner, .n_learners = 1}));
}

/* Each worker by itself, on whole minibatches. */
static void open_alone(rig *r) {
    OK(rig_open(r, (tutti_trainer_options){.learners = &plain, .n_learners = 1, .warm_epochs = 9}));
}

/* Minibatch `step` is cut into `rows` for each worker that still has data. */
static void train_unevenly(const size_t *steps_by_rank, size_t rows) {
    rig alone, untrained;
    open_alone(&alone);
    open_alone(&untrained);
    for (size_t step = 0; step < steps_by_rank[0]; step++) {
        size_t active = 0;
        while (active < (size_t)workers && step < steps_by_rank[active])
            active++;
        rig_step(&alone, (tt_range){step * RIG_MOST_ROWS, step * RIG_MOST_ROWS + active * rows},
                 NULL);
    }
    for (size_t m = 0; m < TT_COUNT(methods); m++) {
        rig r;
        open_with(&r, plain, methods[m]);
        for (size_t step = 0; step < steps_by_rank[rank]; step++) {
            size_t first = step * RIG_MOST_ROWS + (size_t)rank * rows;
            rig_step(&r, (tt_range){first, first + rows}, NULL);
        }
        OK(tt_trainer_finish_epoch(r.trainer));
        CHECK(r.model->history.samples == alone.model->history.samples);
        CHECK(r.model->history.steps == steps_by_rank[0]);
        CHECK(is_same_on_all_workers(&r, &(uint64_t){tt_model_hash(r.model)}, sizeof(uint64_t)));
        CHECK(rig_distance(&r, &untrained) > 0);
        if (m == 0) CHECK(rig_distance(&r, &alone) < 1e-6);
        rig_close(&r);
    }
    rig_close(&alone);
    rig_close(&untrained);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void uneven_steps(void) {
    train_unevenly((const size_t[]){10, 10, 10, 7}, RIG_ROWS);
}

static void fewer_samples_than_workers(void) {
    train_unevenly((const size_t[]){1, 1, 1, 0}, 1);
}

static void open_split(rig *r, tutti_learner_options first, tutti_learner_options second,
                       double dropout) {
    tutti_learner_options learners[] = {first, second};
    learners[0].parameters = three;
    learners[0].n_parameters = TT_COUNT(three);
    learners[1].parameters = fourth;
    learners[1].n_parameters = TT_COUNT(fourth);
    OK(rig_open(r, (tutti_trainer_options){
                       .learners = learners, .n_learners = 2, .dropout = {&dropout, 1}}));
}

/* Of 101 minibatches: the first, the next 50, and the last 50. */
typedef struct summaries {
    summary items[3];
} summaries;

static void train(rig *r, tt_range minibatches, summaries *out) {
    for (size_t i = minibatches.begin; i < minibatches.end; i++)
        rig_step_shared(r, i, &out->items[(i + 49) / 50]);
}

static summaries train_to_the_end(rig *r, size_t first) {
    summaries out = {0};
    train(r, (tt_range){first, 101}, &out);
    OK(tt_trainer_finish_epoch(r->trainer));
    return out;
}

static void splitting_among_learners_and_workers_changes_nothing(void) {
    rig alone, split;
    open_alone(&alone);
    open_split(&split, plain, plain, 0);
    summaries expected = train_to_the_end(&alone, 0), found = train_to_the_end(&split, 0);
    for (size_t i = 0; i < 3; i++) {
        summary a = expected.items[i], b = found.items[i];
        CHECK(a.samples == (i ? 500 : 10) && b.samples == a.samples && b.errors == a.errors);
        CHECK(fabs(a.loss - b.loss) / a.samples < 5e-7);
    }
    CHECK(found.items[2].loss < 0.7 * found.items[1].loss);
    rig_close(&alone);
    rig_close(&split);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void open_mixed(rig *r, tutti_learner_options first, tutti_sync_options method,
                       double dropout) {
    first.sync = method;
    open_split(r, first, momentum, dropout);
}

/* Each method on three tensors, beside gradient exchange on the fourth. */
static void workers_report_alike_under_mixed_methods(void) {
    for (size_t m = 0; m < TT_COUNT(methods); m++) {
        rig r;
        open_mixed(&r, momentum, methods[m], 0);
        summaries found = train_to_the_end(&r, 0);
        CHECK(is_same_on_all_workers(&r, &found, sizeof found));
        CHECK(found.items[2].samples == 500 && found.items[2].loss < found.items[1].loss);
        rig_close(&r);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

typedef struct path {
    char text[64];
} path;

static const size_t save_points[] = {1, 42}; /* both inside a block */

static path checkpoint_of(size_t method, size_t point) {
    path p;
    snprintf(p.text, sizeof p.text, "checkpoints/%zu.%zu", method, point);
    return p;
}

static summaries train_undisturbed(rig *r, size_t method) {
    open_mixed(r, adam, methods[method], 0.2);
    return train_to_the_end(r, 0);
}

static path model_of(size_t method) {
    return checkpoint_of(method, TT_COUNT(save_points));
}

/* The model that the method would agree on, if the epoch ended at the last checkpoint. */
static void save_merged_model(size_t m) {
    rig r;
    open_mixed(&r, adam, methods[m], 0.2);
    OK(tt_trainer_restore(r.trainer, checkpoint_of(m, 1).text));
    OK(tt_trainer_finish_epoch(r.trainer));
    if (rank == 0) OK(tt_model_save(r.model, NULL, model_of(m).text));
    rig_close(&r);
}

static void check_merged_model(const rig *r, size_t m) {
    rig expected;
    open_alone(&expected);
    OK(tt_model_restore(expected.model, model_of(m).text));
    bool depends_on_order = methods[m].method == TUTTI_SYNC_ASYNC_ELASTIC;
    CHECK(rig_distance(r, &expected) < (depends_on_order ? 0.03 : 1e-6));
    rig_close(&expected);
}

static void saving_changes_nothing(void) {
    for (size_t m = 0; m < TT_COUNT(methods); m++) {
        rig undisturbed, r;
        summaries expected = train_undisturbed(&undisturbed, m), found = {0};
        open_mixed(&r, adam, methods[m], 0.2);
        for (size_t i = 0, done = 0; i < TT_COUNT(save_points); done = save_points[i++]) {
            train(&r, (tt_range){done, save_points[i]}, &found);
            OK(tt_trainer_save(r.trainer, checkpoint_of(m, i).text));
        }
        train(&r, (tt_range){save_points[1], 101}, &found);
        OK(tt_trainer_finish_epoch(r.trainer));
        if (m < SYNCHRONOUS)
            CHECK(memcmp(&found, &expected, sizeof found) == 0 &&
                  rig_distance(&r, &undisturbed) == 0);
        rig_close(&undisturbed);
        rig_close(&r);
        if (methods[m].method != TUTTI_SYNC_GRADIENTS) save_merged_model(m);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void restore_all(bool on_the_same_workers) {
    for (size_t m = 0; m < TT_COUNT(methods); m++) {
        rig undisturbed, r;
        summary expected = train_undisturbed(&undisturbed, m).items[2];
        for (size_t i = 0; i < TT_COUNT(save_points); i++) {
            open_mixed(&r, adam, methods[m], 0.2);
            OK(tt_trainer_restore(r.trainer, checkpoint_of(m, i).text));
            if (!on_the_same_workers && i == 1 && methods[m].method != TUTTI_SYNC_GRADIENTS)
                check_merged_model(&r, m);
            summary found = train_to_the_end(&r, save_points[i]).items[2];
            CHECK(r.model->history.steps == 101 && found.loss < 1.3 * expected.loss);
            CHECK(!strstr(tt_text_string(&r.notes), "afresh"));
            if (on_the_same_workers) CHECK(!strstr(tt_text_string(&r.notes), "merged"));
            if (on_the_same_workers && m < SYNCHRONOUS)
                CHECK(found.loss == expected.loss && rig_distance(&r, &undisturbed) == 0);
            rig_close(&r);
        }
        rig_close(&undisturbed);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void restoring_gives_the_same_bits(void) {
    restore_all(true);
}

static void restoring_on_fewer_workers_trains_on(void) {
    restore_all(false);
}

static void fail_to_save(rig *r, tutti_status expected, const char *message) {
    CHECK(tt_trainer_save(r->trainer, "replaced/ckp") == expected);
    CHECK(strstr(tt_error_message(), message));
}

/* Each fault is met after worker 0 has written its shard. */
static void a_failed_save_leaves_the_checkpoint_that_it_would_replace(void) {
    rig r;
    open_with(&r, momentum, methods[SYNCHRONOUS - 1]);
    for (size_t step = 0; step < 3; step++) {
        rig_step_shared(&r, step, NULL);
        OK(tt_trainer_save(r.trainer, "replaced/ckp"));
    }
    uint64_t saved = tt_model_hash(r.model);
    rig_step_shared(&r, 3, NULL);

    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    if (rank == 1) CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max}) == 0);
    fail_to_save(&r, TUTTI_ERR_SYSTEM, "File too large");
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    if (rank == 1) *(float *)r.model->values = NAN;
    fail_to_save(&r, TUTTI_ERR_DIVERGED, "is not finite after step 4, so nothing is saved");

    OK(tt_trainer_restore(r.trainer, "replaced/ckp"));
    CHECK(r.model->history.steps == 3 && tt_model_hash(r.model) == saved);
    rig_close(&r);
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* Under each method, and then in a warm start. */
static void one_workers_request_stops_all_at_one_step(void) {
    for (size_t m = 0; m <= TT_COUNT(methods); m++) {
        rig r;
        if (m < TT_COUNT(methods))
            open_with(&r, plain, methods[m]);
        else
            open_alone(&r);
        size_t n_steps = 0;
        for (; !r.job.is_stopping && n_steps < 1000; n_steps++) {
            if (rank == workers - 1 && n_steps == 5) tutti_job_request_stop(&r.job);
            rig_step_shared(&r, n_steps, NULL);
        }
        CHECK(n_steps == 6 + r.trainer->lag);
        OK(tt_trainer_finish_epoch(r.trainer));
        CHECK(tutti_job_barrier(&r.job) == TUTTI_STOPPED);
        OK(tutti_job_barrier(&r.job));
        rig_close(&r);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void parameters_have_one_learner_or_are_frozen(void) {
    tutti_learner_options learners[] = {plain, plain};
    learners[0].parameters = fourth;
    learners[0].n_parameters = 1;
    rig r, untrained;
    CHECK(rig_open(&r, (tutti_trainer_options){.learners = learners, .n_learners = 2}) ==
          TUTTI_ERR_USAGE);
    CHECK(strstr(tt_error_message(), "learners 0 and 1 both train 'parameter_8'"));
    rig_close(&r);

    OK(rig_open(&r, (tutti_trainer_options){.learners = learners, .n_learners = 1}));
    CHECK(rank > 0 || strstr(tt_text_string(&r.notes), "parameter_2, parameter_3, parameter_7\n"));
    train_to_the_end(&r, 0);
    open_alone(&untrained);
    CHECK(rig_distance(&r, &untrained) > 0);
    tt_array bias = tt_model_array(r.model, tt_layout_find(&r.model->layout, B1), r.model->values);
    memset(bias.data, 0, tt_array_bytes(&bias));
    CHECK(rig_distance(&r, &untrained) == 0);
    rig_close(&r);
    rig_close(&untrained);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void models_that_differ_end_the_run(void) {
    rig r;
    open_with(&r, plain, methods[0]);
    rig_step_shared(&r, 0, NULL);
    if (rank == 1) *(uint32_t *)r.model->values ^= 1;
    tutti_status status = tt_trainer_finish_epoch(r.trainer);
    rig_close(&r);
    ends_with(status, TUTTI_ERR_WORKERS, "after epoch 1, worker 1 has another model than worker 0");
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {
        {"uneven_steps", uneven_steps},
        {"fewer_samples_than_workers", fewer_samples_than_workers},
        {"split_learners", splitting_among_learners_and_workers_changes_nothing},
        {"mixed_methods", workers_report_alike_under_mixed_methods},
        {"save_midway", saving_changes_nothing},
        {"restore_midway", restoring_gives_the_same_bits},
        {"restore_on_fewer", restoring_on_fewer_workers_trains_on},
        {"failed_save", a_failed_save_leaves_the_checkpoint_that_it_would_replace},
        {"stop_vote", one_workers_request_stops_all_at_one_step},
        {"frozen_and_overlapping", parameters_have_one_learner_or_are_frozen},
        {"unequal_models", models_that_differ_end_the_run},
    };
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}
