/* Trains a small recogniser on minibatches that it makes itself, alone or under mpiexec.
 *
 *     train MODEL
 *
 * A "word" is 3 to 6 noisy frames in which one channel is loud. CTC learns to spell an utterance of
 * several words from its transcript alone. recognize.c runs the result. */
#include <stdio.h>
#include <tutti/tutti.h>

enum { CHANNELS = 4, UTTERANCES = 16, MOST_WORDS = 4, MOST_FRAMES = 8 * MOST_WORDS, STEPS = 300 };

#define TRY(call)                                                                                  \
    do {                                                                                           \
        tutti_status tried = (call);                                                               \
        if (tried != TUTTI_OK) return tried;                                                       \
    } while (0)

static tutti_status build(tutti_graph *graph) {
    tutti_node x = 0, words = 0, loss = 0, errors = 0;
    TRY(tutti_graph_input(graph, "features", CHANNELS, &x));
    TRY(tutti_graph_input_along(graph, "words", CHANNELS, "text", &words));
    TRY(tutti_layer_lstm(graph, x, &(tutti_lstm_options){"lstm", 24}, &x));
    TRY(tutti_layer_dense(graph, x, &(tutti_dense_options){CHANNELS + 1}, &x));
    TRY(tutti_graph_apply(graph, "ctc", "loss", (tutti_node[]){x, words}, 2, &loss));
    TRY(tutti_graph_apply_with(graph, "edit_distance", "errors", (tutti_node[]){x, words}, 2,
                               &(tutti_setting){"ctc", 1, {1}}, 1, &errors));
    return tutti_graph_mark(graph, x, TUTTI_ROLE_OUTPUT);
}

/* Every worker draws the same numbers, and so makes the same minibatch. */
static unsigned draw(unsigned bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % bound;
}

/* Two quiet frames end a word. Returns the number of frames. */
static size_t say(int32_t word, float (*frames)[CHANNELS]) {
    size_t n_loud = 3 + draw(4);
    for (size_t t = 0; t < n_loud + 2; t++)
        for (int32_t i = 0; i < CHANNELS; i++)
            frames[t][i] = (float)(t < n_loud && i == word) + ((float)draw(41) - 20) / 100;
    return n_loud + 2;
}

static tutti_status step(tutti_trainer *trainer) {
    static float frames[UTTERANCES * MOST_FRAMES][CHANNELS];
    int32_t words[UTTERANCES * MOST_WORDS];
    size_t frames_in[UTTERANCES] = {0}, words_in[UTTERANCES], n_frames = 0, n_words = 0;
    for (size_t u = 0; u < UTTERANCES; n_frames += frames_in[u++]) {
        words_in[u] = 1 + draw(MOST_WORDS);
        for (size_t w = 0; w < words_in[u]; w++, n_words++) {
            words[n_words] = (int32_t)draw(CHANNELS);
            frames_in[u] += say(words[n_words], frames + n_frames + frames_in[u]);
        }
    }
    tutti_array arrays[] = {
        {"features", frames, n_frames, CHANNELS, TUTTI_FLOAT32, frames_in, UTTERANCES},
        {"words", words, n_words, 1, TUTTI_INT32, words_in, UTTERANCES}};
    return tutti_trainer_step(trainer, &(tutti_batch){arrays, 2}, NULL);
}

static tutti_status train(tutti_job *job, tutti_model *model, const char *path) {
    tutti_learner_options adam = {.rule = TUTTI_RULE_ADAM,
                                  .rate = {&(double){0.02}, 1},
                                  .rate_unit = TUTTI_RATE_MEAN_GRADIENT};
    tutti_trainer_options options = {"loss", "errors", .learners = &adam, .n_learners = 1};
    tutti_trainer *trainer = NULL; /* the job will close it, if a failure leaves it open */
    TRY(tutti_job_listen(job, tutti_progress_listen, stdout));
    TRY(tutti_trainer_create(job, model, &options, &trainer));
    for (int i = 1; i <= STEPS; i++) {
        TRY(step(trainer));
        if (i % 100 == 0) TRY(tutti_trainer_end_epoch(trainer, NULL));
    }
    return tutti_trainer_close(trainer, tutti_trainer_save_model(trainer, path));
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: train MODEL\n", stderr);
        return 2;
    }
    tutti_job *job = NULL;
    tutti_graph *graph = NULL;
    tutti_model *model = NULL;
    tutti_status status = tutti_job_open(&job);
    if (status == TUTTI_OK) status = tutti_graph_create(&graph);
    if (status == TUTTI_OK) status = build(graph);
    if (status == TUTTI_OK) status = tutti_model_create(graph, NULL, &model);
    if (status == TUTTI_OK) status = train(job, model, argv[1]);
    status = tutti_job_close(job, status);
    if (status != TUTTI_OK) fprintf(stderr, "train: %s\n", tutti_last_error());
    tutti_model_destroy(model);
    tutti_graph_destroy(graph);
    return status != TUTTI_OK;
}
