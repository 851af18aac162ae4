/* Functions and custom ops, on one worker. */
#include "rig.h"
#include "support/support.h"

static tutti_job *job;
static data d;

static tutti_function *open_function(tutti_model *model, tutti_function_options options) {
    tutti_function *function = NULL;
    OK(tutti_function_create(job, model, &options, &function));
    return function;
}

static const tutti_array *call(tutti_function *function, const tutti_batch *batch,
                               size_t n_slices) {
    const tutti_array *results = NULL;
    OK(tutti_function_call(function, batch, n_slices, &results));
    return results;
}

/* Slices of 2 and 3 rows would give an unweighted mean of 5.5. */
static void outputs_are_reduced_over_the_chosen_rows(void **state) {
    (void)state;
    tutti_graph *graph = start_graph();
    tutti_node v = 0, factor = 0;
    assert_ok(tutti_graph_input(graph, "v", 1, &v));
    assert_ok(tutti_graph_input(graph, "factor", 1, &factor));
    v = add_op(graph, "multiply", NODES(v, factor));
    tutti_model *model = make_model(graph, TUTTI_PRECISION_FLOAT);
    tutti_output outputs[] = {{v, TUTTI_MEAN}, {v, TUTTI_SUM},     {v, TUTTI_MIN},
                              {v, TUTTI_MAX},  {v, TUTTI_PRODUCT}, {v, TUTTI_GATHER}};
    tutti_function *f =
        open_function(model, (tutti_function_options){outputs, 6, .broadcast = &factor, 1});
    tutti_array arrays[] = {{"v", (float[]){9, 5, 4, 3, 2, 1}, 6, 1},
                            {"factor", (float[]){2}, 1, 1}};
    const tutti_array *results =
        call(f, &(tutti_batch){arrays, 2, (size_t[]){5, 4, 3, 2, 1}, 5}, 2);
    const double expected[] = {6, 30, 2, 10, 3840, 2};
    for (size_t i = 0; i < TT_COUNT(expected); i++)
        assert_close(value_at(&results[i], 0), expected[i], 0);
    assert_int_equal(results[5].n_rows, 5);
    assert_close(value_at(&results[5], 4), 10, 0);
    arrays[0].dim = 2;
    assert_fails(tutti_function_call(f, &(tutti_batch){arrays, 2}, 1, &results), TUTTI_ERR_USAGE,
                 "the input 'v' is samples x 1, but its array is 6 x 2");
    tutti_function_destroy(f);
    tutti_model_destroy(model);
}

static void updates_by_gradients_equal_a_trainer(void **state) {
    (void)state;
    tutti_graph *graph = make_graph(true);
    tutti_node rate = 0, loss = tutti_graph_find(graph, "loss");
    tutti_update updates[8];
    size_t n_updates = 0, n_nodes = tutti_graph_size(graph);
    assert_ok(tutti_graph_parameter(graph, "rate", 1, 1, (tutti_init){0}, &rate));
    for (tutti_node p = 0; (size_t)p < n_nodes; p++) {
        if (!tutti_graph_describe(graph, p).is_stored) continue;
        tutti_node change =
            add_op(graph, "multiply", NODES(add_op(graph, "gradient", NODES(loss, p)), rate));
        updates[n_updates++] = (tutti_update){p, add_op(graph, "minus", NODES(p, change))};
    }
    tutti_model *model = make_model(graph, TUTTI_PRECISION_DOUBLE);
    tutti_model *expected = make_model(make_graph(true), TUTTI_PRECISION_DOUBLE);
    tutti_function *f = open_function(
        model, (tutti_function_options){&(tutti_output){loss}, 1, updates, n_updates, &rate, 1});
    tutti_learner_options learner = {.rate = {&(double){0.25}, 1},
                                     .rate_unit = TUTTI_RATE_MEAN_GRADIENT};
    tutti_trainer *t = make_trainer(job, expected, (tutti_trainer_options){.learners = &learner});
    for (uint64_t step = 0; step < 5; step++) {
        tutti_figures figures;
        assert_ok(tutti_trainer_step(t, make_sequences(&d, step, 7), &figures));
        d.arrays[d.batch.n_arrays++] = (tutti_array){"rate", &(float){0.25F}, 1, 1};
        assert_close(value_at(call(f, &d.batch, 3), 0), figures.loss, 1e-12);
    }
    assert_close(distance(expected, model), 0, 1e-12);

    tutti_inference *inference = NULL;
    assert_fails(
        tutti_inference_create(model, &(tutti_inference_options){&updates[0].node, 1}, &inference),
        TUTTI_ERR_USAGE, "only a function computes gradients");
    tutti_function_destroy(f);
    updates[0].node = loss;
    assert_fails(
        tutti_function_create(job, model, &(tutti_function_options){.updates = updates, 1}, &f),
        TUTTI_ERR_USAGE, "but its update 'loss' is samples x 1");
    tutti_trainer_destroy(t);
    tutti_model_destroy(model);
    tutti_model_destroy(expected);
}

/* y = tanh(x gain), for a fixed row of gains */
static const char *squash(const tutti_custom_call *c, void *problem) {
    for (size_t i = 0; i < c->output.n_rows * DIM; i++)
        c->output.values[i] = tanh(c->inputs[0].values[i] * c->inputs[1].values[i % DIM]);
    return *(const char **)problem;
}

static const char *squash_backward(const tutti_custom_call *c, void *user) {
    (void)user;
    for (size_t i = 0; i < c->output.n_rows * DIM; i++) {
        double y = c->output.values[i], inner = c->output_gradient.values[i] * (1 - y * y);
        if (c->input == 0)
            c->input_gradient.values[i] = inner * c->inputs[1].values[i % DIM];
        else
            c->input_gradient.values[i % DIM] += inner * c->inputs[0].values[i];
    }
    return NULL;
}

static tutti_model *make_loop(const char *custom) {
    tutti_graph *g = start_graph();
    tutti_node x = 0, gain = 0;
    OK(tutti_layer_dense(g, 0, &(tutti_dense_options){DIM, .names = {"W0", "b0"}}, &x));
    OK(tutti_graph_parameter(g, "gain", 1, DIM, (tutti_init){TUTTI_INIT_UNIFORM, 1}, &gain));
    tutti_node h = add_op(g, "placeholder", NODES(x));
    x = add_op(g, "plus", NODES(x, add_op(g, "past_value", NODES(h))));
    x = custom ? add_op(g, custom, NODES(x, gain))
               : add_op(g, "tanh", NODES(add_op(g, "multiply", NODES(x, gain))));
    OK(tutti_graph_bind(g, h, x));
    add_head(g, x);
    return make_model(g, TUTTI_PRECISION_DOUBLE);
}

static void a_custom_op_trains_as_its_built_in_twin(void **state) {
    (void)state;
    static const char *problem;
    assert_ok(
        tutti_op_register(&(tutti_custom_op){"squash", 2, 0, squash, squash_backward, &problem}));
    assert_fails(tutti_op_register(&(tutti_custom_op){"tanh", 1, 0, squash}), TUTTI_ERR_USAGE,
                 "built-in");
    tutti_model *models[] = {make_loop(NULL), make_loop("squash")}, *loaded = NULL;
    uint64_t drawn = hash_of(models[1]);
    for (size_t i = 0; i < 2; i++) {
        tutti_trainer *t = make_trainer(job, models[i], (tutti_trainer_options){0});
        for (uint64_t step = 0; step < 5; step++)
            assert_ok(tutti_trainer_step(t, make_sequences(&d, step, 7), NULL));
        assert_ok(tutti_trainer_save_model(t, scratch_path("model")));
        problem = i ? "no luck" : NULL;
        if (problem) {
            assert_fails(tutti_trainer_step(t, &d.batch, NULL), TUTTI_ERR_USAGE,
                         "the op 'squash' failed in forward: no luck");
            assert_fails(tutti_trainer_step(t, &d.batch, NULL), TUTTI_ERR_USAGE, "failed earlier");
        }
        tutti_trainer_destroy(t);
    }
    assert_int_not_equal(hash_of(models[1]), drawn);
    assert_ok(tutti_model_load(scratch_path("model"),
                               &(tutti_model_options){TUTTI_PRECISION_DOUBLE}, &loaded));
    assert_close(distance(models[0], loaded), 0, 1e-12);
    tutti_model_destroy(loaded);
    tutti_model_destroy(models[0]);
    tutti_model_destroy(models[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_are_reduced_over_the_chosen_rows),
        cmocka_unit_test(updates_by_gradients_equal_a_trainer),
        cmocka_unit_test(a_custom_op_trains_as_its_built_in_twin),
    };
    job = open_alone();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + (tutti_job_close(job, TUTTI_OK) != TUTTI_OK);
}
