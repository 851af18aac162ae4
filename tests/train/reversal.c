/* An LSTM encoder-decoder with attention learns to reverse sequences, to the same bits on any
 * number of workers. */
#include <stdio.h>

#include "methods.h"
#include "store/model_file.h"
#include "support/ranks.h"
#include "toy.h"

enum { WIDTH = 32, TRAINED = 12000, TESTED = 1000, EPOCHS = 5 };

static const char *const saved = "reversal.model";

static tutti_graph *build(void) {
    tutti_graph *graph = NULL;
    OK(tutti_graph_create(&graph));
    tt_builder builder = tt_begin_layer(graph, NULL), *b = &builder;
    tutti_node source = toy_input(b, "source", TOKENS, TUTTI_TIME);
    tutti_node target = toy_input(b, "target", TOKENS + 1, "text");
    tutti_node memory = LAYER(b, embedding, source, .outputs = WIDTH);
    memory = LAYER(b, lstm, memory, .cells = WIDTH, .direction = TUTTI_BOTH_WAYS);
    tutti_node summary = tt_add_affine(b, "", TT_OP(b, "last", memory), WIDTH, (tutti_init){0});

    tutti_node said = TT_OP(b, "past_value", LAYER(b, embedding, target, .outputs = WIDTH),
                            tt_add_row(b, "start", WIDTH, 0));
    tutti_node state = LAYER(b, lstm, said, .cells = WIDTH, .initial_cells = &summary), found = 0;
    OK(tt_layer_attention(graph, state, memory, &(tutti_attention_options){.heads = 2}, &found));
    tutti_node both = TT_OP(b, "dropout", TT_OP(b, "splice", state, found));
    tutti_node z = LAYER(b, dense, both, TOKENS + 1, .names.sum = "scores");
    tt_add_named(b, "cross_entropy_with_softmax", "loss", TT_IN(z, target), (tt_settings){0});
    OK(b->status);
    return graph;
}

static void train(toy *t) {
    tutti_learner_options adam = {.rule = TUTTI_RULE_ADAM,
                                  .rate = ONE(0.01),
                                  .rate_unit = TUTTI_RATE_MEAN_GRADIENT,
                                  .cosine_epochs = EPOCHS,
                                  .clip_per_sample = 1,
                                  .clipping = TUTTI_CLIP_GLOBAL_NORM};
    toy_open(t, build(), TRAINED, TUTTI_PRECISION_FLOAT);
    OK(toy_train(t,
                 (tutti_trainer_options){.learners = &adam,
                                         .n_learners = 1,
                                         .minibatch_size = ONE(160),
                                         .dropout = ONE(0.05),
                                         .reproducible = true},
                 EPOCHS));
}

/* The best token after those said so far. The place for it holds END, which no score can see. */
static int32_t next_token(tt_runner *runner, const int32_t *source, size_t length, int32_t *said,
                          size_t n_said) {
    said[n_said] = END;
    const uint32_t source_starts[] = {0, (uint32_t)length},
                   said_starts[] = {0, (uint32_t)n_said + 1};
    tt_batch batch = {length,
                      length,
                      (const void *[]){source, said},
                      .starts = (const uint32_t *[]){source_starts, said_starts},
                      .sequences = &(tt_sequence){"unseen"},
                      .n_sequences = 1};
    float scores[LONGEST + 1][TOKENS + 1];
    OK(tt_runner_run(runner, &batch));
    tt_runner_download(runner, 0, scores, TT_FLOAT);
    int32_t best = 0;
    for (int32_t token = 1; token <= TOKENS; token++)
        if (scores[n_said][token] > scores[n_said][best]) best = token;
    return best;
}

static bool reverses(tt_runner *runner, uint64_t number) {
    int32_t source[LONGEST] = {0}, said[LONGEST + 1];
    size_t length = toy_source(number, source);
    for (size_t i = 0; i <= length; i++) {
        said[i] = next_token(runner, source, length, said, i);
        if (said[i] != (i < length ? source[length - 1 - i] : END)) return false;
    }
    return true;
}

/* It decodes with the model as it comes back from its file. */
static void learns_alone(void) {
    toy t;
    train(&t);
    OK(tutti_model_save(t.model, saved));
    tutti_model *model = NULL;
    OK(tutti_model_load(saved, NULL, &model));
    tutti_node scores = tt_graph_find(model->graph, "scores");
    tt_runner runner;
    OK(tt_runner_open(&runner, model, (tt_goal){&scores, 1}, tt_columns_of(t.reader)));
    size_t n_right = 0;
    for (uint64_t i = 0; i < TESTED; i++)
        n_right += reverses(&runner, TRAINED + i);
    printf("%zu of %d further sequences are reversed exactly\n", n_right, TESTED);
    CHECK(100 * n_right >= (size_t)99 * TESTED);
    tt_runner_close(&runner);
    tutti_model_destroy(model);
    toy_close(&t);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void workers_reach_the_same_bits(void) {
    toy t;
    train(&t);
    tt_model_label alone;
    OK(tt_model_peek(saved, &alone));
    CHECK(tt_model_hash(t.model) == alone.params_hash);
    toy_close(&t);
    OK(tt_comm_close(comm, TUTTI_OK));
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {
        {"reversal_alone", learns_alone},
        {"reversal_together", workers_reach_the_same_bits},
    };
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}
