/* CTC from audio whose speed is perturbed, and the front end that the model then keeps. */
#include "data/sounds.h"
#include "tutti/tutti.h"

enum { N_TOKENS = 2, SAMPLES_OF_6_FRAMES = 1200 };

static tutti_model *make_model(void) {
    tutti_graph *graph = NULL;
    tutti_model *model = NULL;
    tutti_node x = 0, inputs[2], loss = 0;
    assert_ok(tutti_graph_create(&graph));
    assert_ok(tutti_graph_input(graph, "x", N_BINS, &x));
    assert_ok(tutti_graph_input_along(graph, "y", N_TOKENS, "text", &inputs[1]));
    assert_ok(
        tutti_layer_dense(graph, x, &(tutti_dense_options){.outputs = N_TOKENS + 1}, &inputs[0]));
    assert_ok(tutti_graph_apply(graph, "ctc", "loss", inputs, 2, &loss));
    assert_ok(tutti_graph_mark(graph, loss, TUTTI_ROLE_LOSS));
    assert_ok(tutti_model_create(graph, NULL, &model));
    tutti_graph_destroy(graph);
    return model;
}

/* Both utterances have 6 frames, all of which the second one's tokens need. */
static tutti_reader_options transcribed(const char *front_end) {
    make_sound("a.wav", (sound_spec){SAMPLES_OF_6_FRAMES});
    tutti_reader_options options =
        audio_reader(scratch_text("a.scp", "short a.wav\nlong a.wav\n"), front_end);
    tutti_stream_options *text = (tutti_stream_options *)&options.streams[options.n_streams++];
    *text = stream_from("y", TUTTI_STREAM_TRANSCRIPT, "short a\nlong a b a a b\n", N_TOKENS);
    text->state_list.path = scratch_text("tokens", "a\nb\n");
    return options;
}

static tutti_status fit(tutti_job *job, tutti_model *model, tutti_reader_options options) {
    const tutti_learner_options sgd = {.rate = {&(double){1e-5}, 1}};
    tutti_trainer *trainer = NULL;
    assert_ok(tutti_trainer_create(
        job, model, &(tutti_trainer_options){.learners = &sgd, .n_learners = 1}, &trainer));
    tutti_status status =
        tutti_trainer_fit(trainer, &(tutti_fit_options){open_reader(options), .epochs = 8});
    tutti_trainer_destroy(trainer);
    return status;
}

static void targets_must_fit_at_the_fastest_speed(void **state) {
    (void)state;
    tutti_job *job = NULL;
    tutti_model *model = make_model();
    assert_ok(tutti_job_open(&job));
    tutti_reader_options options = transcribed("--subtract-mean");
    options.speeds = (const double[]){0.8, 1.2};
    options.n_speeds = 2;
    assert_fails(fit(job, model, options), TUTTI_ERR_DATA, "y:2: utterance 'long' is too short");
    assert_contains(tt_error_message(),
                    "its 5 frames give 5; mend or remove it (it has 6 frames before");
    tutti_job_close(job, TUTTI_OK);

    assert_ok(tutti_job_open(&job));
    options.max_errors = 1;
    assert_ok(fit(job, model, options));
    tutti_stream_options kept;
    assert_false(tutti_model_front_end(model, "y", &kept));
    assert_true(tutti_model_front_end(model, "x", &kept));
    const tutti_evaluate_options usual = {0};
    assert_ok(
        tutti_model_evaluate(model, job, open_reader(transcribed(kept.front_end)), &usual, NULL));
    assert_fails(tutti_model_evaluate(model, job, open_reader(transcribed(NULL)), &usual, NULL),
                 TUTTI_ERR_USAGE, "subtract-mean = false, but the network is trained with true");
    tutti_model_destroy(model);
    tutti_job_close(job, TUTTI_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {data_test(targets_must_fit_at_the_fastest_speed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
