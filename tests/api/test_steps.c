/* A loop of the caller's own, on one worker. */
#include <malloc.h>
#include <stdio.h>

#include "rig.h"
#include "support/support.h"

static tutti_job *job;
static tutti_model *model;
static tutti_trainer *trainer;
static data d;

static int set_up(void **state) {
    (void)state;
    job = open_alone();
    model = make_model(make_graph(false), TUTTI_PRECISION_DOUBLE);
    trainer = make_trainer(job, model, (tutti_trainer_options){0});
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tutti_model_destroy(model);
    return tutti_job_close(job, tutti_trainer_close(trainer, TUTTI_OK));
}

static double loss_on(const tutti_batch *batch) {
    tutti_figures figures;
    assert_ok(tutti_trainer_evaluate(trainer, batch, &figures));
    return figures.loss;
}

static void every_form_of_array_gives_the_same(void **state) {
    (void)state;
    double expected = loss_on(make_rows(&d, 3, 4)), x[10 * DIM], one_hot[10 * CLASSES] = {0};
    int64_t y[10];
    make_rows(&d, 0, 10);
    for (size_t i = 0; i < TT_COUNT(x); i++)
        x[i] = d.x[i];
    for (size_t i = 0; i < TT_COUNT(y); i++)
        one_hot[i * CLASSES + (size_t)(y[i] = d.y[i])] = 1;
    d.batch.indices = (size_t[]){6, 3, 5, 4, 4, 5, 3, 6};
    d.batch.n_indices = 8;
    assert_close(loss_on(&d.batch), expected, 1e-12);
    d.arrays[0] = (tutti_array){"X", x, 10, DIM, TUTTI_FLOAT64};
    d.arrays[1] = (tutti_array){"y", y, 10, 1, TUTTI_INT64};
    assert_close(loss_on(&d.batch), expected, 1e-12);
    d.arrays[1] = (tutti_array){"y", one_hot, 10, CLASSES, TUTTI_FLOAT64};
    assert_close(loss_on(&d.batch), expected, 1e-12);

    /* So many that they go through in pieces. */
    static size_t many[10000];
    for (size_t i = 0; i < TT_COUNT(many); i++)
        many[i] = 3 + i % 4;
    assert_close(loss_on(&(tutti_batch){d.arrays, 2, many, TT_COUNT(many)}), expected, 1e-12);
}

static void refuses(tutti_status status, const char *message) {
    assert_fails(tutti_trainer_step(trainer, &d.batch, NULL), status, message);
    make_rows(&d, 0, 10);
}

static void a_batch_that_does_not_fit_changes_nothing(void **state) {
    (void)state;
    uint64_t before = hash_of(model);
    make_rows(&d, 0, 10);
    d.arrays[0].dim = 4;
    refuses(TUTTI_ERR_USAGE, "the input 'x' is samples x 5, but its array is 10 x 4");
    d.arrays[1].n_rows = 9;
    refuses(TUTTI_ERR_USAGE, "'x' has 10 rows and 'y' has 9");
    d.arrays[1].name = "labels";
    refuses(TUTTI_ERR_USAGE, "no array for the input 'y' (samples x 3), only for 'x', 'labels'");
    d.arrays[1].name = "x";
    refuses(TUTTI_ERR_USAGE, "two arrays for 'x'");
    d.y[7] = -1;
    refuses(TUTTI_ERR_DATA, "row 7 of 'y' is class -1, but that input has the classes 0 to 2");
    d.x[4 * DIM] = NAN;
    refuses(TUTTI_ERR_DIVERGED, "row 4 of 'x' holds nan");
    d.batch = (tutti_batch){d.arrays, 2, (size_t[]){10}, 1};
    refuses(TUTTI_ERR_USAGE, "index 10 lies beyond the 10 rows of 'x'");
    d.arrays[0].data = NULL;
    refuses(TUTTI_ERR_USAGE, "the array for 'x' has rows, but no data");
    d.arrays[0] = (tutti_array){"x", d.x, 10, DIM, .lengths = (size_t[]){4, SIZE_MAX}, 2};
    refuses(TUTTI_ERR_USAGE, "has 10 rows, but its lengths add up to more");
    d.arrays[0] = (tutti_array){"x", d.x, 10, DIM, .lengths = (size_t[]){4, 6}, 2};
    refuses(TUTTI_ERR_USAGE, "the array for 'y' (samples x 3) has no lengths");
    d.arrays[0] = (tutti_array){"x", d.x, 10, DIM, .lengths = (size_t[]){4, 6}, 2};
    d.arrays[1] = (tutti_array){"y", d.y, 10, 1, TUTTI_INT32, (size_t[]){5, 5}, 2};
    refuses(TUTTI_ERR_USAGE, "sequence 0 of the batch has 4 rows of 'x' and 5 of 'y'");
    assert_ok(tutti_trainer_step(trainer, &(tutti_batch){0}, NULL));
    assert_int_equal(hash_of(model), before);
    assert_ok(tutti_trainer_step(trainer, &d.batch, NULL));
    assert_int_not_equal(hash_of(model), before);
}

/* The pass gives the minibatches that fit takes, so the two must agree to the bit. */
static void steps_on_a_pass_equal_fit(void **state) {
    (void)state;
    FILE *file = fopen(scratch_path("data.ctf"), "w");
    make_rows(&d, 0, 300);
    for (size_t i = 0; i < 300; i++)
        fprintf(file, "%zu |x %g %g %g %g %g |y %d:1\n", i / 6, d.x[i * DIM], d.x[i * DIM + 1],
                d.x[i * DIM + 2], d.x[i * DIM + 3], d.x[i * DIM + 4], d.y[i]);
    fclose(file);
    tutti_path path = {scratch_path("data.ctf")};
    tutti_stream_options streams[] = {{"x", TUTTI_STREAM_CTF_DENSE, &path, 1, DIM},
                                      {"y", TUTTI_STREAM_CTF_SPARSE, &path, 1, CLASSES}};
    tutti_reader *reader = NULL;
    assert_ok(tutti_reader_open(job, &(tutti_reader_options){streams, 2, true}, &reader));
    tutti_model *models[2];
    tutti_trainer *trainers[2];
    for (size_t i = 0; i < 2; i++) {
        models[i] = make_model(make_graph(true), TUTTI_PRECISION_FLOAT);
        trainers[i] = make_trainer(job, models[i],
                                   (tutti_trainer_options){.minibatch_size = {&(double){20}, 1}});
    }
    assert_ok(tutti_trainer_fit(trainers[0], &(tutti_fit_options){reader, .epochs = 1}));
    tutti_pass *pass = NULL;
    const tutti_batch *batch = NULL;
    assert_ok(tutti_pass_open(job, reader, &(tutti_pass_options){20}, &pass));
    while (tutti_pass_next(pass, &batch) == TUTTI_OK && batch)
        assert_ok(tutti_trainer_step(trainers[1], batch, NULL));
    tutti_figures figures;
    assert_ok(tutti_trainer_end_epoch(trainers[1], &figures));
    assert_int_equal(figures.samples, 300);
    assert_int_equal(hash_of(models[0]), hash_of(models[1]));
    tutti_pass_close(pass);
    tutti_reader_close(reader);
    for (size_t i = 0; i < 2; i++) {
        tutti_model_destroy(models[i]);
        tutti_trainer_destroy(trainers[i]);
    }
}

static void statistics_come_from_arrays(void **state) {
    (void)state;
    tutti_graph *graph = start_graph();
    tutti_node x = 0;
    assert_ok(tutti_layer_normalize(graph, x, (tutti_normalize_names){"mean"}, &x));
    add_head(graph, x);
    tutti_model *normal = make_model(graph, TUTTI_PRECISION_DOUBLE);
    tutti_trainer *t = make_trainer(job, normal, (tutti_trainer_options){0});
    double mean[DIM], expected = 0;
    assert_fails(tutti_trainer_step(t, make_sequences(&d, 1, 30), NULL), TUTTI_ERR_USAGE,
                 "measure");
    assert_fails(tutti_model_get(normal, find(normal, "mean"), mean, DIM, TUTTI_FLOAT64),
                 TUTTI_ERR_USAGE, "'mean' is not measured yet");
    assert_ok(tutti_trainer_measure(t, &d.batch));
    assert_ok(tutti_model_get(normal, find(normal, "mean"), mean, DIM, TUTTI_FLOAT64));
    for (size_t row = 0; row < d.arrays[0].n_rows; row++)
        expected += d.x[row * DIM + 2] / (double)d.arrays[0].n_rows;
    assert_close(mean[2], expected, 1e-12);
    assert_ok(tutti_trainer_step(t, &d.batch, NULL));
    tutti_trainer_destroy(t);
    tutti_model_destroy(normal);
}

static void summaries_print_as_cntks_do(void **state) {
    (void)state;
    char printed[512] = {0}, expected[256];
    FILE *stream = fmemopen(printed, sizeof printed, "w");
    assert_ok(tutti_job_listen(job, tutti_progress_listen, stream));
    assert_ok(tutti_trainer_plan(trainer, &(tutti_loop_options){3, .progress_every = 2}));
    tutti_figures a, b, both;
    assert_ok(tutti_trainer_step(trainer, make_rows(&d, 0, 10), &a));
    assert_ok(tutti_trainer_step(trainer, make_rows(&d, 10, 30), &b));
    assert_ok(tutti_trainer_summarize(trainer, &both));
    assert_close(both.loss, (a.loss + 3 * b.loss) / 4, 1e-12);
    snprintf(expected, sizeof expected,
             " Minibatch[   1-   2]: loss = %.6f * 40, metric = %.2f%% * 40;\n"
             "Finished Epoch[1 of 3]: loss = %.6f * 40, metric = %.2f%% * 40 ",
             both.loss, 100 * both.metric, both.loss, 100 * both.metric);
    assert_contains(printed, expected);
    assert_ok(tutti_trainer_summarize(trainer, &both));
    assert_int_equal(both.samples, 0);
    assert_int_equal(tutti_trainer_close(trainer, TUTTI_OK), TUTTI_OK);
    trainer = NULL;
    fclose(stream);
}

/* The second model has only the part of the graph that its output needs. */
static void tied_models_share_their_values(void **state) {
    (void)state;
    const tutti_graph *whole = tutti_model_graph(model);
    tutti_graph *part = NULL;
    tutti_node map[32];
    memset(map, 0xFF, sizeof map);
    assert_ok(tutti_graph_create(&part));
    assert_ok(tutti_graph_import(part, whole, NODES(find(model, "z")), map));
    assert_int_equal(tutti_graph_find(part, "y"), TUTTI_NO_NODE);
    tutti_model *other = make_model(part, TUTTI_PRECISION_DOUBLE);
    uint64_t drawn = hash_of(model), seed = 0;
    tutti_variable *variable = NULL;
    for (tutti_node node = 0; (size_t)node < tutti_graph_size(whole); node++) {
        tutti_node_info info = tutti_graph_describe(whole, node);
        if (!info.is_stored) continue;
        tutti_variable_destroy(variable);
        assert_ok(tutti_variable_create(whole, node, seed += info.init.kind != TUTTI_INIT_CONSTANT,
                                        &variable));
        assert_ok(tutti_model_tie(model, node, variable));
        assert_ok(tutti_model_tie(other, map[node], variable));
    }
    assert_int_equal(hash_of(model), drawn);
    assert_ok(tutti_trainer_step(trainer, make_rows(&d, 0, 10), NULL));
    assert_int_not_equal(hash_of(other), drawn);
    assert_int_equal(hash_of(other), hash_of(model));

    float bias[CLASSES] = {1, 2, 3}, found[CLASSES];
    assert_ok(tutti_model_set(other, find(other, "b"), bias, CLASSES, TUTTI_FLOAT32));
    tutti_model_destroy(other);
    assert_ok(tutti_model_get(model, find(model, "b"), found, CLASSES, TUTTI_FLOAT32));
    assert_memory_equal(found, bias, sizeof bias);
    assert_fails(tutti_variable_get(variable, found, 2, TUTTI_FLOAT32), TUTTI_ERR_USAGE,
                 "'b' is 1 x 3, but the array has 2 values");
    assert_fails(tutti_model_tie(model, find(model, "W"), variable), TUTTI_ERR_USAGE, "is 3 x 8");
    assert_fails(tutti_model_get(model, 0, found, DIM, TUTTI_FLOAT32), TUTTI_ERR_USAGE,
                 "no parameter");
    tutti_variable_destroy(variable);
}

static void step_again(const tutti_event *event, void *status) {
    if (event->kind == TUTTI_EVENT_TICK)
        *(tutti_status *)status = tutti_trainer_step(trainer, &d.batch, NULL);
}

static void misuse_is_refused(void **state) {
    (void)state;
    tutti_status inner = TUTTI_OK;
    assert_fails(tutti_trainer_step(NULL, make_rows(&d, 0, 5), NULL), TUTTI_ERR_USAGE, "NULL");
    assert_fails(tutti_trainer_step(trainer, NULL, NULL), TUTTI_ERR_USAGE, "NULL");
    assert_int_equal(tutti_trainer_restore(trainer, scratch_path("none")), TUTTI_ERR_DATA);
    assert_ok(tutti_job_listen(job, step_again, &inner));
    assert_ok(tutti_trainer_step(trainer, &d.batch, NULL));
    assert_int_equal(inner, TUTTI_ERR_USAGE);

    tutti_job_request_stop(job);
    assert_int_equal(tutti_trainer_step(trainer, &d.batch, NULL), TUTTI_STOPPED);
    assert_ok(tutti_trainer_step(trainer, &d.batch, NULL));

    tutti_model_destroy(model);
    model = NULL;
    assert_ok(tutti_trainer_step(trainer, &d.batch, NULL));
    assert_ok(tutti_job_close(job, TUTTI_OK));
    assert_fails(tutti_trainer_step(trainer, &d.batch, NULL), TUTTI_ERR_USAGE, "has been closed");
    assert_fails(tutti_trainer_save_model(trainer, "m"), TUTTI_ERR_USAGE, "has been closed");
    assert_fails(tutti_job_barrier(job), TUTTI_ERR_USAGE, "has been closed");
    assert_fails(tutti_job_close(job, TUTTI_OK), TUTTI_ERR_USAGE, "has been closed");
    assert_null(tutti_job_describe(job));
    job = NULL;
}

static size_t bytes_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Under ASan the heap's figures mean nothing, but its own check finds any leak. */
static void trainers_leak_nothing(void **state) {
    (void)state;
    size_t before = 0;
    for (int i = 0; i < 1100; i++) {
        if (i == 100) before = bytes_in_use();
        tutti_learner_options learner = sgd((tutti_sync_method)(i % (TUTTI_SYNC_ASGD + 1)));
        tutti_trainer *t = make_trainer(job, model, (tutti_trainer_options){.learners = &learner});
        assert_ok(tutti_trainer_step(t, make_rows(&d, 0, 2), NULL));
        assert_ok(tutti_trainer_evaluate(t, &d.batch, NULL));
        tutti_trainer_destroy(t);
    }
    assert_true(bytes_in_use() < before + 16000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_form_of_array_gives_the_same),
        TEST(a_batch_that_does_not_fit_changes_nothing),
        TEST(steps_on_a_pass_equal_fit),
        TEST(statistics_come_from_arrays),
        TEST(summaries_print_as_cntks_do),
        TEST(tied_models_share_their_values),
        TEST(misuse_is_refused),
        TEST(trainers_leak_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
