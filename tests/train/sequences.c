/* Sequence networks on real workers: under every method, reproducibly, in parts, and with batch
 * norm. A warm start that never ends is the single worker to compare with. */
#include <math.h>
#include <string.h>

#include "methods.h"
#include "support/ranks.h"
#include "toy.h"

enum { WIDTH = 6, SEQUENCES = 41, ALONE = 99 };

typedef enum network { TRUNCATABLE, WHOLE, NORMALIZED } network;

static tutti_node elman_loop(tt_builder *b, tutti_node x) {
    tutti_node h = TT_OP(b, "placeholder", x);
    tutti_node before = TT_OP(b, "past_value", h, tt_add_row(b, "first", WIDTH, 0.1));
    tutti_node y = TT_OP(b, "plus", x, tt_add_affine(b, "", before, WIDTH, (tutti_init){0}));
    y = TT_OP(b, "dropout", TT_OP(b, "tanh", y));
    OK(tt_graph_bind(b->graph, h, y));
    return y;
}

/* Besides the loss of each frame: one for the sequence, and a CTC loss at half the frame rate. */
static tutti_node add_whole_losses(tt_builder *b, tutti_node x, tutti_node of_frames) {
    tutti_node first = toy_input(b, "first", TOKENS, TUTTI_SEQUENCE), pooled = 0;
    OK(tt_layer_attention(b->graph, x, x, &(tutti_attention_options){.heads = 2}, &x));
    OK(tt_layer_statistics_pooling(b->graph, x, NULL, &pooled));
    tutti_node of_sequence =
        TT_OP(b, "cross_entropy_with_softmax", LAYER(b, dense, pooled, TOKENS), first);
    tutti_node halved = LAYER(b, tdnn, x, .outputs = TOKENS + 1, .size = 3, .stride = 2);
    return TT_OP(b, "total", of_frames, of_sequence, TT_OP(b, "ctc", halved, first));
}

/* Its embedding is also its output layer, and its stabilisers scale weights: gradients that are
 * computed from sums. */
static tutti_graph *build(network kind) {
    tutti_graph *graph = NULL;
    OK(tutti_graph_create(&graph));
    tt_builder builder = tt_begin_layer(graph, NULL), *b = &builder;
    tutti_node source = toy_input(b, "source", TOKENS, TUTTI_TIME);
    tutti_node previous = toy_input(b, "previous", TOKENS, TUTTI_TIME);
    tutti_node weight = toy_input(b, "weight", 1, TUTTI_TIME);
    tutti_node tied = tt_add_parameter(b, NULL, TOKENS, WIDTH, (tutti_init){TUTTI_INIT_NORMAL, 1});
    tutti_node x = LAYER(b, tdnn, TT_OP(b, "embedding", tied, source), .outputs = WIDTH, .size = 2,
                         .causal = true);
    if (kind == NORMALIZED) x = LAYER_WITH(b, batch_norm, norm, x, 0);
    tutti_node y =
        LAYER(b, lstm, x, .cells = 5, .projection = WIDTH, .peepholes = true, .stabilize = true);
    y = LAYER(b, gru, elman_loop(b, y), .cells = WIDTH, .stabilize = true);
    y = LAYER_WITH(b, layer_norm, norm, TT_OP(b, "plus", x, y), 0);
    tutti_node loss = TT_OP(b, "cross_entropy_with_softmax", TT_OP(b, "times", tied, y), previous);
    loss = TT_OP(b, "weighted", loss, weight);
    if (kind == WHOLE) loss = add_whole_losses(b, y, loss);
    OK(b->status);
    OK(tt_graph_rename(graph, loss, "loss"));
    return graph;
}

static const tutti_learner_options sgd = {.rate = ONE(0.1), .rate_unit = TUTTI_RATE_PER_MINIBATCH};

static tutti_trainer_options usual(void) {
    static const double size = 24, dropout = 0.1;
    return (tutti_trainer_options){
        .learners = &sgd, .n_learners = 1, .minibatch_size = {&size, 1}, .dropout = {&dropout, 1}};
}

/* Of all stored values, running moments too. */
static double distance(const tutti_model *a, const tutti_model *b) {
    double largest = 0;
    for (size_t i = 0; i < a->layout.elements; i++) {
        bool is_double = a->device->type == TT_DOUBLE;
        double gap = is_double ? ((double *)a->values)[i] - ((double *)b->values)[i]
                               : ((float *)a->values)[i] - ((float *)b->values)[i];
        if (!(fabs(gap) <= largest)) largest = fabs(gap);
    }
    return largest;
}

static double distance_from_alone(network kind, tutti_trainer_options options,
                                  tutti_precision precision) {
    toy together, alone;
    toy_open(&together, build(kind), SEQUENCES, precision);
    toy_open(&alone, build(kind), SEQUENCES, precision);
    OK(toy_train(&together, options, 2));
    options.warm_epochs = ALONE;
    options.sub_minibatches = 0;
    OK(toy_train(&alone, options, 2));
    CHECK(rank > 0 || together.last_loss < together.first_loss);
    CHECK(rank > 0 || fabs(together.mean_weight - 2) < 0.3); /* they are 1, 2 or 3 */
    CHECK(fabs(together.last_loss - alone.last_loss) < 1e-4);
    double found = distance(together.model, alone.model);
    toy_close(&together);
    toy_close(&alone);
    return found;
}

static void reproducible_runs_have_the_same_bits(void) {
    tutti_trainer_options options = usual();
    options.reproducible = true;
    CHECK(distance_from_alone(WHOLE, options, TUTTI_PRECISION_FLOAT) == 0);
    CHECK(distance_from_alone(WHOLE, options, TUTTI_PRECISION_DOUBLE) == 0);
    options.truncation = (tutti_schedule)ONE(3);
    CHECK(distance_from_alone(TRUNCATABLE, options, TUTTI_PRECISION_FLOAT) == 0);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void workers_and_parts_change_nothing(void) {
    for (uint32_t parts = 0; parts <= 3; parts += 3) {
        tutti_trainer_options options = usual();
        options.sub_minibatches = parts;
        CHECK(distance_from_alone(WHOLE, options, TUTTI_PRECISION_DOUBLE) < 1e-12);
        options.truncation = (tutti_schedule)ONE(3);
        CHECK(distance_from_alone(TRUNCATABLE, options, TUTTI_PRECISION_DOUBLE) < 1e-12);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* With two sequences in a minibatch, a worker is left without any. */
static void batch_norm_is_global_under_gradient_exchange(void) {
    tutti_trainer_options options = usual();
    CHECK(distance_from_alone(NORMALIZED, options, TUTTI_PRECISION_DOUBLE) < 1e-12);
    options.minibatch_sequences = (tutti_schedule)ONE(2);
    CHECK(distance_from_alone(NORMALIZED, options, TUTTI_PRECISION_DOUBLE) < 1e-12);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void train_under(tutti_sync_options method, network kind) {
    tutti_learner_options learner = sgd;
    learner.sync = method;
    tutti_trainer_options options = usual();
    options.learners = &learner;
    const double truncation = kind == WHOLE ? 0 : 3;
    options.truncation = (tutti_schedule){&truncation, 1};
    toy t;
    toy_open(&t, build(kind), SEQUENCES, TUTTI_PRECISION_FLOAT);
    OK(toy_train(&t, options, 4));
    CHECK(rank > 0 || t.last_loss < 0.9 * t.first_loss);
    int other = 0;
    OK(tt_job_find_dissenter(&t.job, t.model->values, t.model->layout.elements * sizeof(float),
                             &other));
    CHECK(other == 0);
    toy_close(&t);
}

static void every_method_trains(void) {
    for (size_t i = 0; i < TT_COUNT(methods); i++) {
        train_under(methods[i], WHOLE);
        train_under(methods[i], NORMALIZED);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void check_refused(network kind, tutti_trainer_options options, const char *message) {
    toy t;
    toy_open(&t, build(kind), SEQUENCES, TUTTI_PRECISION_FLOAT);
    CHECK(toy_train(&t, options, 1) == TUTTI_ERR_USAGE);
    CHECK(strstr(tt_error_message(), message));
    toy_close(&t);
}

static void check_search_refused(void) {
    toy t;
    toy_open(&t, build(WHOLE), SEQUENCES, TUTTI_PRECISION_FLOAT);
    tutti_trainer_options options = usual();
    options.loss = "loss";
    options.minibatch_sequences = (tutti_schedule)ONE(3);
    tutti_adjust_options adjust = tutti_adjust_defaults();
    adjust.search_minibatch = true;
    tutti_trainer *trainer = NULL;
    OK(tutti_trainer_create(&t.job, t.model, &options, &trainer));
    CHECK(tt_fit(trainer, &(tutti_fit_options){t.reader, .epochs = 1, .adjust = &adjust}) ==
          TUTTI_ERR_USAGE);
    CHECK(strstr(tt_error_message(), "a fixed number of sequences"));
    tutti_trainer_destroy(trainer);
    toy_close(&t);
}

static void conflicts_are_refused(void) {
    tutti_trainer_options reproducible = usual(), split = usual(), truncated = usual();
    reproducible.reproducible = true;
    check_refused(NORMALIZED, reproducible, "(batch_norm): a reproducible run cannot");
    split.sub_minibatches = 2;
    check_refused(NORMALIZED, split, "cannot use sub-minibatches");
    truncated.truncation = (tutti_schedule)ONE(3);
    check_refused(WHOLE, truncated, "it needs whole sequences");
    truncated.minibatch_sequences = (tutti_schedule)ONE(3);
    check_refused(TRUNCATABLE, truncated, "counted in frames");
    check_search_refused();
    OK(tt_comm_close(comm, TUTTI_OK));
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {
        {"sequences_reproducible", reproducible_runs_have_the_same_bits},
        {"sequences_shared", workers_and_parts_change_nothing},
        {"batch_norm", batch_norm_is_global_under_gradient_exchange},
        {"sequences_methods", every_method_trains},
        {"sequences_refused", conflicts_are_refused},
    };
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}
