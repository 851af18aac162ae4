/* Two sequence models through the C API, on a corpus of spoken digits in HTK's formats.
 *
 *     digits lstm FOLDER         a hybrid model: two LSTM layers name the HMM state of each frame
 *     digits ctc FOLDER WORDS    a CTC model, which learns from nothing but each utterance's words
 *
 * FOLDER has train.scp, train.mlf, test.scp, test.mlf and state.list; WORDS lists the ten words.
 * Under mpiexec the workers share the training. Events go to standard output, as JSON lines. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tutti/tutti.h"

enum { FILTERS = 40, STATES = 60, WORDS = 10, CELLS = 128, EPOCHS = 20, PATH_SIZE = 4096 };

static tutti_job *job;

/* Closing the job ends the other workers too. */
static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "digits: %s\n", tutti_last_error());
    tutti_job_close(job, status);
    exit(1);
}

static tutti_node apply(tutti_graph *graph, const char *op, const char *name, tutti_node a,
                        tutti_node b) {
    tutti_node node = TUTTI_NO_NODE;
    must(tutti_graph_apply(graph, op, name, (tutti_node[]){a, b}, 2, &node));
    return node;
}

static tutti_node normalized_features(tutti_graph *graph) {
    tutti_node x = TUTTI_NO_NODE;
    must(tutti_graph_input(graph, "features", FILTERS, &x));
    must(tutti_layer_normalize(graph, x, (tutti_normalize_names){0}, &x));
    return x;
}

static void build_hybrid(tutti_graph *graph) {
    tutti_node x = normalized_features(graph), labels = TUTTI_NO_NODE;
    must(tutti_graph_input(graph, "labels", STATES, &labels));
    must(tutti_layer_lstm(graph, x, &(tutti_lstm_options){"lstm1", CELLS}, &x));
    must(tutti_layer_lstm(graph, x, &(tutti_lstm_options){"lstm2", CELLS}, &x));
    must(tutti_layer_dense(graph, x, &(tutti_dense_options){STATES}, &x));
    apply(graph, "cross_entropy_with_softmax", "loss", x, labels);
    apply(graph, "classification_error", "error", x, labels);
}

/* An utterance counts as one error unless its words are exactly right. */
static void build_ctc(tutti_graph *graph) {
    tutti_node x = normalized_features(graph), words = TUTTI_NO_NODE, edits = 0, one = 0;
    must(tutti_graph_input_along(graph, "labels", WORDS, "text", &words));
    tutti_tdnn_options tdnn = {"tdnn", CELLS, .size = 5, .stride = 3, .activation = "relu"};
    must(tutti_layer_tdnn(graph, x, &tdnn, &x));
    must(tutti_layer_layer_norm(graph, x, &(tutti_norm_options){"norm"}, &x));
    must(tutti_graph_apply(graph, "dropout", NULL, &x, 1, &x));
    tutti_lstm_options lstm = {"lstm", CELLS, .direction = TUTTI_BOTH_WAYS};
    must(tutti_layer_lstm(graph, x, &lstm, &x));
    must(tutti_layer_dense(graph, x, &(tutti_dense_options){WORDS + 1}, &x));
    apply(graph, "ctc", "loss", x, words);
    must(tutti_graph_apply_with(graph, "edit_distance", NULL, (tutti_node[]){x, words}, 2,
                                &(tutti_setting){"ctc", 1, {1}}, 1, &edits));
    must(tutti_graph_apply_with(graph, "constant", NULL, NULL, 0, &(tutti_setting){"value", 1, {1}},
                                1, &one));
    apply(graph, "minimum", "error", edits, one);
}

/* With a list of `words`, the labels are those; otherwise they are the states of the frames. */
static tutti_reader *open_reader(const char *folder, const char *split, const char *words) {
    char scp[PATH_SIZE], mlf[PATH_SIZE], states[PATH_SIZE];
    snprintf(scp, sizeof scp, "%s/%s.scp", folder, split);
    snprintf(mlf, sizeof mlf, "%s/%s.mlf", folder, split);
    snprintf(states, sizeof states, "%s/state.list", folder);
    tutti_stream_options streams[] = {
        {"features", TUTTI_STREAM_HTK, &(tutti_path){scp}, 1, FILTERS},
        {"labels", words ? TUTTI_STREAM_MLF_TOKENS : TUTTI_STREAM_MLF, &(tutti_path){mlf}, 1,
         words ? WORDS : STATES, .state_list = {words ? words : states}},
    };
    tutti_reader *reader = NULL;
    must(tutti_reader_open(job, &(tutti_reader_options){streams, 2, .shuffle = true}, &reader));
    return reader;
}

static void train(tutti_model *model, tutti_reader *data) {
    const double frames = 640, dropout = 0.2;
    double rates[EPOCHS];
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        rates[epoch] = epoch < 14 ? 0.003 : epoch < 18 ? 0.001 : 0.0003;
    tutti_learner_options adam = {.rule = TUTTI_RULE_ADAM,
                                  .rate = {rates, EPOCHS},
                                  .rate_unit = TUTTI_RATE_MEAN_GRADIENT,
                                  .clip_per_sample = 1,
                                  .clipping = TUTTI_CLIP_GLOBAL_NORM};
    tutti_trainer_options options = {.loss = "loss",
                                     .metric = "error",
                                     .learners = &adam,
                                     .n_learners = 1,
                                     .minibatch_size = {&frames, 1},
                                     .dropout = {&dropout, 1}};
    tutti_trainer *trainer = NULL;
    must(tutti_trainer_create(job, model, &options, &trainer));
    must(tutti_trainer_fit(trainer, &(tutti_fit_options){data, .epochs = EPOCHS}));
    tutti_trainer_destroy(trainer);
}

static void train_and_test(const char *folder, const char *words) {
    tutti_graph *graph = NULL;
    must(tutti_graph_create(&graph));
    (words ? build_ctc : build_hybrid)(graph);
    tutti_model *model = NULL;
    tutti_model_options options = {.threads = tutti_job_describe(job)->threads};
    must(tutti_model_create(graph, &options, &model));
    tutti_graph_destroy(graph);

    tutti_reader *data = open_reader(folder, "train", words);
    tutti_reader *test = open_reader(folder, "test", words);
    train(model, data);
    must(tutti_model_evaluate(model, job, test, &(tutti_evaluate_options){0}, NULL));
    tutti_reader_close(data);
    tutti_reader_close(test);
    tutti_model_destroy(model);
}

int main(int argc, char **argv) {
    bool is_hybrid = argc == 3 && strcmp(argv[1], "lstm") == 0;
    if (!is_hybrid && !(argc == 4 && strcmp(argv[1], "ctc") == 0)) {
        fprintf(stderr, "usage: digits lstm FOLDER | digits ctc FOLDER WORDS\n");
        return 2;
    }
    tutti_json_log *log = NULL;
    must(tutti_job_open(&job));
    must(tutti_json_log_open(tutti_job_describe(job), stdout, &log));
    must(tutti_job_listen(job, tutti_json_log_listen, log));
    train_and_test(argv[2], is_hybrid ? NULL : argv[3]);
    must(tutti_json_log_close(log, TUTTI_OK));
    return tutti_job_close(job, TUTTI_OK) != TUTTI_OK;
}
