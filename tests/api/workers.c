/* The public API on several real workers, judged by a job of one in the same process. */
#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rig.h"

static tutti_job *job, *alone;
static data d;
static int n_warnings;
static char folder[64], path[80];

static void count_warnings(const tutti_event *event, void *user) {
    (void)user;
    n_warnings += event->kind == TUTTI_EVENT_WARNING && strstr(event->message, "the same data");
}

static void begin(void) {
    job = open_around(comm);
    alone = open_alone();
    OK(tutti_job_listen(job, count_warnings, NULL));
}

static void make_folder(void) {
    strcpy(folder, "api-XXXXXX");
    CHECK(rank > 0 || mkdtemp(folder));
    OK(tutti_job_broadcast(job, folder, sizeof folder));
    snprintf(path, sizeof path, "%s/model", folder);
}

/* Gives the number of files that it held. */
static int remove_folder(void) {
    int count = 0;
    OK(tutti_job_barrier(job));
    DIR *files = rank == 0 ? opendir(folder) : NULL;
    for (struct dirent *file; files && (file = readdir(files));)
        count += unlinkat(dirfd(files), file->d_name, 0) == 0;
    CHECK(!files || (closedir(files) == 0 && rmdir(folder) == 0));
    OK(tutti_job_broadcast(job, &count, sizeof count));
    return count;
}

static bool all_have(uint64_t value) {
    uint64_t first = value;
    OK(tutti_job_broadcast(job, &first, sizeof first));
    return first == value;
}

static const tutti_batch *as_local(const tutti_batch *batch) {
    d.batch.is_local = true;
    return batch;
}

/* Some minibatches have fewer items than there are workers. */
static tutti_model *train_on_whole(tutti_job *in, bool is_recurrent, bool reproducible,
                                   tutti_figures *score) {
    tutti_model *model = make_model(make_graph(is_recurrent), TUTTI_PRECISION_FLOAT);
    tutti_trainer *t = make_trainer(
        in, model,
        (tutti_trainer_options){.dropout = {&(double){0.2}, 1}, .reproducible = reproducible});
    if (in == job && rank > 0)
        OK(tutti_model_set(model, find(model, "b"), (float[]){1, 2, 3}, 3, TUTTI_FLOAT32));
    for (size_t i = 0; i < 12; i++)
        OK(tutti_trainer_step(
            t, is_recurrent ? make_sequences(&d, i, 1 + 3 * i) : make_rows(&d, 100 * i, 1 + 9 * i),
            NULL));
    OK(tutti_trainer_evaluate(t, &d.batch, score));
    OK(tutti_trainer_close(t, TUTTI_OK));
    return model;
}

static void whole_minibatches_equal_one_worker(void) {
    for (int kind = 0; kind < 4; kind++) {
        tutti_figures one, all;
        tutti_model *expected = train_on_whole(alone, kind % 2, kind / 2, &one);
        tutti_model *found = train_on_whole(job, kind % 2, kind / 2, &all);
        double tolerance = kind / 2 ? 0 : 1e-5;
        CHECK(distance(expected, found) <= tolerance);
        CHECK(one.samples == all.samples && fabs(one.loss - all.loss) <= tolerance);
        tutti_model_destroy(expected);
        tutti_model_destroy(found);
    }
}

static void wrong_data_is_noticed(void) {
    tutti_model *model = make_model(make_graph(false), TUTTI_PRECISION_FLOAT);
    tutti_trainer *t = make_trainer(job, model, (tutti_trainer_options){0});
    uint64_t before = hash_of(model);
    make_rows(&d, 0, 30);
    d.x[0] += (float)(rank == 2); /* in a row that it does not even take */
    CHECK(tutti_trainer_step(t, &d.batch, NULL) == TUTTI_ERR_WORKERS);
    CHECK(last_error_has("at step 1, the workers were given different data"));
    CHECK(tutti_trainer_evaluate(t, &d.batch, NULL) == TUTTI_ERR_WORKERS);
    CHECK((rank == 0 ? tutti_trainer_step(t, &d.batch, NULL) : tutti_trainer_summarize(t, NULL)) ==
          TUTTI_ERR_WORKERS);
    CHECK(last_error_has("only 1 of the 3 workers passed a whole minibatch"));
    CHECK(tutti_trainer_restore(t, "no such file") == TUTTI_ERR_DATA);
    CHECK(hash_of(model) == before);

    OK(tutti_trainer_step(t, as_local(make_rows(&d, (size_t)rank, 10)), NULL));
    CHECK(n_warnings == 0);
    for (int i = 0; i < 2; i++)
        OK(tutti_trainer_step(t, as_local(make_rows(&d, 0, 10)), NULL));
    CHECK(n_warnings == (rank == 0));
    OK(tutti_trainer_close(t, TUTTI_OK));
    tutti_model_destroy(model);
}

/* One learner has the last bias, and the other the rest. A restart takes a new model and trainer.
 */
static uint64_t train_mixed(tutti_sync_method method, bool restarts, tutti_figures *summary) {
    tutti_model *model = NULL;
    tutti_trainer *t = NULL;
    for (size_t i = 0; i < 14; i++) {
        if (i == 0 || (restarts && i == 6)) {
            if (t) OK(tutti_trainer_save_checkpoint(t, path));
            OK(tutti_trainer_close(t, TUTTI_OK));
            tutti_model_destroy(model);
            model = make_model(make_graph(false), TUTTI_PRECISION_FLOAT);
            tutti_node nodes[] = {find(model, "b"), find(model, "W"), find(model, "W0"),
                                  find(model, "b0")};
            tutti_learner_options learners[] = {sgd(TUTTI_SYNC_GRADIENTS), sgd(method)};
            for (size_t k = 0; k < 2; k++) {
                learners[k].parameters = nodes + k;
                learners[k].n_parameters = 1 + 2 * k;
            }
            t = make_trainer(
                job, model,
                (tutti_trainer_options){.learners = learners, 2, .dropout = {&(double){0.1}, 1}});
            if (i > 0) OK(tutti_trainer_restore(t, path));
        }
        OK(tutti_trainer_step(t, make_rows(&d, 10 * i, 10), NULL));
        if (i == 1) OK(tutti_trainer_summarize(t, NULL));
        if (restarts && i == 9) OK(tutti_trainer_evaluate(t, &d.batch, NULL));
    }
    OK(tutti_trainer_end_epoch(t, summary));
    OK(tutti_trainer_close(t, TUTTI_OK));
    uint64_t hash = hash_of(model);
    tutti_model_destroy(model);
    return hash;
}

static void split_learners_agree_and_resume(void) {
    make_folder();
    for (tutti_sync_method method = 0; method <= TUTTI_SYNC_ELASTIC; method++) {
        tutti_figures straight, resumed;
        uint64_t hash = train_mixed(method, false, &straight);
        CHECK(all_have(hash) && all_have((uint64_t)(straight.loss * 1e15)));
        CHECK(train_mixed(method, true, &resumed) == hash);
        CHECK(straight.samples == 120 && resumed.samples == 120 && straight.loss == resumed.loss);
    }
    remove_folder();
}

static void whole_minibatches(void) {
    begin();
    whole_minibatches_equal_one_worker();
    wrong_data_is_noticed();
    split_learners_agree_and_resume();
    OK(tutti_job_close(job, TUTTI_OK));
}

/* Minibatch i goes to worker (i + shift) % workers, so with a shift others train on after worker 0
 * has saved. Gives what the file holds in the end. */
static tutti_model *train_in_turns(tutti_sync_method method, size_t n_batches, size_t shift) {
    tutti_model *model = make_model(make_graph(false), TUTTI_PRECISION_FLOAT), *saved = NULL;
    tutti_learner_options learner = sgd(method);
    tutti_trainer *t = make_trainer(job, model, (tutti_trainer_options){.learners = &learner});
    uint64_t drawn = hash_of(model);
    make_folder();
    for (size_t i = 0; i < n_batches; i++)
        if ((i + shift) % (size_t)workers == (size_t)rank)
            OK(tutti_trainer_step(t, as_local(make_rows(&d, 10 * i, 10)), NULL));
    if (rank == 0 || method % 2) OK(tutti_trainer_save_model(t, path));
    OK(tutti_trainer_close(t, TUTTI_OK));
    OK(tutti_job_barrier(job));
    OK(tutti_model_load(path, NULL, &saved));
    CHECK(hash_of(saved) == hash_of(model) && hash_of(saved) != drawn);
    CHECK(remove_folder() == 1);
    tutti_model_destroy(model);
    return saved;
}

static void turns_equal_one_worker(size_t n_batches, size_t shift) {
    tutti_model *saved = train_in_turns(TUTTI_SYNC_GRADIENTS, n_batches, shift);
    tutti_model *expected = make_model(make_graph(false), TUTTI_PRECISION_FLOAT);
    tutti_trainer *t = make_trainer(alone, expected, (tutti_trainer_options){0});
    for (size_t i = 0; i < n_batches; i += (size_t)workers)
        OK(tutti_trainer_step(t, make_rows(&d, 10 * i, 10 * tt_min((size_t)workers, n_batches - i)),
                              NULL));
    CHECK(distance(expected, saved) < 1e-5);
    tutti_trainer_destroy(t);
    tutti_model_destroy(expected);
    tutti_model_destroy(saved);
}

/* Between exchanges the file holds the last one's model, and stays so when worker 0 trains on. */
static void the_agreed_model_is_saved(void) {
    tutti_model *model = make_model(make_graph(false), TUTTI_PRECISION_FLOAT), *saved = NULL;
    tutti_learner_options learner = sgd(TUTTI_SYNC_BLOCK_MOMENTUM);
    tutti_trainer *t = make_trainer(job, model, (tutti_trainer_options){.learners = &learner});
    uint64_t exchanged = 0;
    make_folder();
    for (size_t step = 1; step <= 7; step++) {
        OK(tutti_trainer_step(t, make_rows(&d, 10 * step, 10), NULL));
        if (step == 4) exchanged = hash_of(model);
        if (step == 6) OK(tutti_trainer_save_model(t, path));
    }
    OK(tutti_trainer_close(t, TUTTI_OK));
    OK(tutti_model_load(path, NULL, &saved));
    CHECK(hash_of(saved) == exchanged && hash_of(model) != exchanged);
    remove_folder();
    tutti_model_destroy(saved);
    tutti_model_destroy(model);
}

/* Worker r takes r + 1 steps before each call. The trainer is left for the job to close. */
static void calls_wait_for_the_last_worker(void) {
    tutti_model *model = make_model(make_graph(false), TUTTI_PRECISION_FLOAT);
    tutti_trainer *t = make_trainer(job, model, (tutti_trainer_options){0});
    tutti_figures figures;
    for (int round = 0; round < 5; round++) {
        tutti_status status = TUTTI_OK;
        for (int i = 0; i <= rank && status == TUTTI_OK; i++) {
            if (round == 3 && i == 2) tutti_job_request_stop(job);
            status = tutti_trainer_step(t, as_local(make_rows(&d, (size_t)rank, 10)), NULL);
        }
        if (round == 0) OK(tutti_trainer_evaluate(t, &d.batch, &figures));
        if (round == 1) OK(tutti_job_barrier(job));
        if (round == 2) OK(tutti_trainer_summarize(t, &figures));
        if (round == 3)
            CHECK((status ? status : tutti_trainer_summarize(t, NULL)) == TUTTI_STOPPED);
        CHECK(round > 2 || figures.samples == (round == 2 ? 300 : 40));
    }
    OK(tutti_job_close(job, TUTTI_OK));
    tutti_model_info info;
    OK(tutti_model_describe(model, &info));
    CHECK(info.samples == 490 && info.steps == 19);
    tutti_trainer_destroy(t);
    tutti_model_destroy(model);
}

static void own_minibatches(void) {
    begin();
    turns_equal_one_worker(101, 0);
    turns_equal_one_worker(101, 1);
    turns_equal_one_worker(2, 1);
    for (tutti_sync_method method = TUTTI_SYNC_MODEL_AVERAGING; method <= TUTTI_SYNC_ASGD; method++)
        tutti_model_destroy(train_in_turns(method, 37, 1));
    the_agreed_model_is_saved();
    calls_wait_for_the_last_worker();
}

static void functions(void) {
    begin();
    for (int is_recurrent = 0; is_recurrent < 2; is_recurrent++) {
        tutti_graph *graph = make_graph(is_recurrent);
        tutti_node z = tutti_graph_find(graph, "z"), loss = tutti_graph_find(graph, "loss");
        tutti_node by_w = add_op(graph, "gradient", NODES(loss, tutti_graph_find(graph, "W")));
        tutti_output outputs[] = {{loss},           {z, TUTTI_SUM},    {z, TUTTI_MIN},
                                  {z, TUTTI_MAX},   {z, TUTTI_GATHER}, {by_w},
                                  {by_w, TUTTI_SUM}};
        tutti_function_options options = {outputs, TT_COUNT(outputs), .dropout = 0.2};
        tutti_model *model = make_model(graph, TUTTI_PRECISION_DOUBLE);
        tutti_function *one = NULL, *all = NULL;
        OK(tutti_function_create(alone, model, &options, &one));
        OK(tutti_function_create(job, model, &options, &all));
        const tutti_array *expected = NULL, *found = NULL;
        for (size_t round = 0; round < 4; round++) {
            size_t n_items = round / 2 ? 2 : is_recurrent ? 30 : 256;
            const tutti_batch *batch =
                is_recurrent ? make_sequences(&d, round, n_items) : make_rows(&d, round, n_items);
            OK(tutti_function_call(one, batch, 1, &expected));
            OK(tutti_function_call(all, batch, round % 2 ? 5 : 1, &found));
            for (size_t k = 0; k < TT_COUNT(outputs); k++) {
                CHECK(found[k].n_rows > 0 && found[k].n_rows == expected[k].n_rows);
                for (size_t i = 0; i < found[k].n_rows * found[k].dim; i++)
                    CHECK(fabs(value_at(&found[k], i) - value_at(&expected[k], i)) < 1e-11);
            }
            CHECK(fabs(value_at(&found[5], 0) * (double)found[4].n_rows - value_at(&found[6], 0)) <
                  1e-11);
            CHECK(!is_recurrent || !memcmp(found[4].lengths, d.lengths, n_items * sizeof(size_t)));
        }
        CHECK(tutti_function_call(all, make_sequences(&d, (uint64_t)rank, 4), 1, &found) ==
              TUTTI_ERR_WORKERS);
        tutti_function_destroy(one);
        tutti_function_destroy(all);
        tutti_model_destroy(model);
    }
    OK(tutti_job_close(job, TUTTI_OK));
}

/* Workers 0 and 1 are on one host, and worker 2 on another. */
static void collectives(void) {
    begin();
    const double expected[] = {3, 9, 2, 4, 24};
    for (tutti_reduction how = TUTTI_MEAN; how < TUTTI_GATHER; how++) {
        float real = (float)rank + 2;
        int64_t whole = rank + 2;
        OK(tutti_job_all_reduce(job, &real, 1, TUTTI_FLOAT32, how));
        CHECK(tutti_job_all_reduce(job, &whole, 1, TUTTI_INT64, how) == !how * TUTTI_ERR_USAGE);
        CHECK(real == expected[how] && (how == TUTTI_MEAN || (double)whole == expected[how]));
    }
    CHECK(tutti_job_all_reduce(job, d.x, 4, TUTTI_FLOAT32, rank == 2 ? TUTTI_MAX : TUTTI_MIN) ==
          TUTTI_ERR_WORKERS);
    CHECK(
        last_error_has("worker 0 wants the minimum of 4 float32, but worker 2 wants the maximum"));

    const void *rows = NULL;
    size_t n_rows = 0;
    OK(tutti_job_scatter(job, rank ? NULL : "aabbccddee", rank ? 0 : 5, 2, &rows, &n_rows));
    CHECK(n_rows == (rank ? 2 : 1) && *(const char *)rows == "abd"[rank]);
    OK(tutti_job_gather(job, rows, rank == 1 ? 0 : n_rows, 2, &rows, &n_rows));
    CHECK(n_rows == 3 && memcmp(rows, "aaddee", 6) == 0);

    tutti_shared shared;
    CHECK(tutti_job_describe(job)->host_leader == (rank == 2 ? 2 : 0));
    OK(tutti_shared_open(job, (int[]){rank + 1, 0}, rank == 1 ? 0 : 2 * sizeof(int), &shared));
    int *values = shared.data;
    if (rank == 1) values[1] = 7;
    OK(tutti_job_barrier(job));
    CHECK(shared.size == 2 * sizeof(int) && values[0] == (rank == 2 ? 3 : 1));
    CHECK(values[1] == (rank == 2 ? 0 : 7));
    tutti_shared_close(&shared);
    OK(tutti_job_close(job, TUTTI_OK));
}

static void other_calls(void) {
    begin();
    tutti_model *model = make_model(make_graph(false), TUTTI_PRECISION_FLOAT);
    tutti_trainer *t = make_trainer(job, model, (tutti_trainer_options){0});
    OK(tutti_trainer_step(t, make_rows(&d, 0, 10), NULL));
    tutti_status status =
        rank ? tutti_trainer_close(t, TUTTI_OK) : tutti_trainer_evaluate(t, &d.batch, NULL);
    CHECK(status == TUTTI_ERR_WORKERS && tutti_job_close(job, status) == TUTTI_ERR_WORKERS);
    CHECK(last_error_has("evaluation") && last_error_has("closing a trainer"));
}

static void other_trainers(void) {
    begin();
    tutti_trainer *trainers[2];
    for (size_t i = 0; i < 2; i++) {
        trainers[i] = make_trainer(job, make_model(make_graph(false), TUTTI_PRECISION_FLOAT),
                                   (tutti_trainer_options){0});
        OK(tutti_trainer_step(trainers[i], make_rows(&d, 0, 10), NULL));
    }
    tutti_status status = tutti_trainer_step(trainers[rank], as_local(&d.batch), NULL);
    CHECK(status == TUTTI_ERR_WORKERS && tutti_job_close(job, status) == TUTTI_ERR_WORKERS);
    CHECK(last_error_has("different trainers"));
}

int main(int argc, char **argv) {
    const scenario scenarios[] = {
        {"whole_minibatches", whole_minibatches},
        {"own_minibatches", own_minibatches},
        {"functions", functions},
        {"collectives", collectives},
        {"other_calls", other_calls},
        {"other_trainers", other_trainers},
    };
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}
