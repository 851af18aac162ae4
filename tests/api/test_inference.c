/* Running a model on arrays: at once, chunk by chunk, and from several threads. */
#include <pthread.h>

#include "rig.h"
#include "support/support.h"

static data d;

static tutti_inference *open_on(tutti_model *model, tutti_node node, bool streams) {
    tutti_inference *inference = NULL;
    OK(tutti_inference_create(model, &(tutti_inference_options){&node, 1, .streams = streams},
                              &inference));
    return inference;
}

static const tutti_array *run(tutti_inference *inference, const tutti_batch *batch) {
    const tutti_array *result = NULL;
    OK(tutti_inference_run(inference, batch, &result));
    return result;
}

enum { LSTM, GRU, TDNN, STRIDED, LOOP, ATTENTION, N_CAUSAL };
enum { BOTH_WAYS = N_CAUSAL, CENTRED, FUTURE, POOLED, FULL_ATTENTION, N_KINDS };

static tutti_node add_layer(tutti_graph *g, int kind, tutti_node x) {
    tutti_node y = 0;
    if (kind == LSTM || kind == BOTH_WAYS)
        OK(tutti_layer_lstm(g, x,
                            &(tutti_lstm_options){.cells = 6,
                                                  .projection = 4,
                                                  .direction = kind == LSTM ? 0 : TUTTI_BOTH_WAYS},
                            &y));
    if (kind == GRU) OK(tutti_layer_gru(g, x, &(tutti_gru_options){.cells = 6}, &y));
    if (kind == TDNN || kind == STRIDED || kind == CENTRED)
        OK(tutti_layer_tdnn(
            g, x, &(tutti_tdnn_options){NULL, 4, 3, 2, kind == STRIDED ? 2 : 1, kind != CENTRED},
            &y));
    if (kind == ATTENTION || kind == FULL_ATTENTION) {
        x = add_op(g, "plus", NODES(x, add_op(g, "positions", NODES(x))));
        OK(tutti_layer_attention(g, x, x, &(tutti_attention_options){.causal = kind == ATTENTION},
                                 &y));
    }
    if (kind == LOOP) {
        tutti_node h = add_op(g, "placeholder", NODES(x));
        x = add_op(g, "plus", NODES(x, add_op(g, "positions", NODES(x))));
        y = add_op(g, "tanh",
                   NODES(add_op(g, "plus", NODES(x, add_op(g, "past_value", NODES(h))))));
        OK(tutti_graph_bind(g, h, y));
    }
    if (kind == FUTURE) y = add_op(g, "future_value", NODES(x));
    return kind == POOLED ? add_op(g, "mean_over_time", NODES(x)) : y;
}

/* Two sequences of 21 and 9 frames, in chunks that are even until a sequence ends. */
static void check_chunks(tutti_inference *stream, const tutti_array *whole) {
    static const size_t chunks[][2] = {{0, 2}, {4, 0}, {2, 6}, {8, 1}, {0, 0}, {7, 0}};
    size_t read[] = {0, 21}, given[] = {0, whole->lengths[0]};
    for (size_t c = 0; c < TT_COUNT(chunks); c++) {
        float x[10 * DIM];
        size_t n_rows = 0;
        for (size_t s = 0; s < 2; n_rows += chunks[c][s], read[s] += chunks[c][s], s++)
            memcpy(x + n_rows * DIM, d.x + read[s] * DIM, chunks[c][s] * DIM * sizeof *x);
        tutti_array array = {"x", x, n_rows, DIM, .lengths = chunks[c], 2};
        const tutti_array *part = run(stream, &(tutti_batch){&array, 1});
        for (size_t s = 0, next = 0; s < 2; given[s] += part->lengths[s], s++)
            for (size_t i = 0; i < part->lengths[s] * part->dim; i++)
                assert_close(value_at(part, next++), value_at(whole, given[s] * whole->dim + i),
                             1e-6);
    }
    assert_int_equal(given[0], whole->lengths[0]);
    assert_int_equal(given[1], whole->n_rows);
}

static void chunks_give_what_the_whole_does(void **state) {
    (void)state;
    make_rows(&d, 0, 30);
    tutti_array array = {"x", d.x, 30, DIM, .lengths = (size_t[]){21, 9}, 2};
    for (int pair = 0; pair < N_CAUSAL * N_CAUSAL; pair++) {
        if (pair / N_CAUSAL == STRIDED && pair % N_CAUSAL == STRIDED) continue;
        tutti_graph *graph = start_graph();
        tutti_node y = add_layer(graph, pair / N_CAUSAL, add_layer(graph, pair % N_CAUSAL, 0));
        tutti_model *model = make_model(graph, TUTTI_PRECISION_FLOAT);
        tutti_inference *at_once = open_on(model, y, false), *stream = open_on(model, y, true);
        tutti_model_destroy(model);
        const tutti_array *whole = run(at_once, &(tutti_batch){&array, 1});
        check_chunks(stream, whole);
        tutti_inference_restart(stream);
        check_chunks(stream, whole);
        tutti_inference_destroy(at_once);
        tutti_inference_destroy(stream);
    }
}

static void what_looks_ahead_is_refused(void **state) {
    (void)state;
    for (int kind = N_CAUSAL; kind < N_KINDS; kind++) {
        tutti_graph *graph = start_graph();
        tutti_node y = add_layer(graph, kind, 0);
        tutti_model *model = make_model(graph, TUTTI_PRECISION_FLOAT);
        tutti_inference *stream = NULL;
        assert_fails(tutti_inference_create(
                         model, &(tutti_inference_options){&y, 1, .streams = true}, &stream),
                     TUTTI_ERR_USAGE, "it needs later frames, so it cannot be streamed");
        tutti_model_destroy(model);
    }
}

static void chunks_must_keep_to_the_stream(void **state) {
    (void)state;
    tutti_graph *graph = start_graph();
    tutti_node y = add_layer(graph, STRIDED, 0);
    tutti_model *model = make_model(graph, TUTTI_PRECISION_FLOAT);
    tutti_inference *stream = open_on(model, y, true);
    const tutti_array *result = run(stream, make_rows(&d, 0, 3));
    assert_int_equal(result->n_rows, 2);
    assert_fails(tutti_inference_run(stream, &d.batch, &result), TUTTI_ERR_USAGE,
                 "sequence 0 has had 3 frames");
    assert_fails(tutti_inference_run(stream, make_sequences(&d, 0, 2), &result), TUTTI_ERR_USAGE,
                 "the stream has 1 sequences, but this chunk has 2");
    tutti_inference_destroy(stream);
    tutti_model_destroy(model);
}

typedef struct runner {
    pthread_t thread;
    tutti_model *model;
    uint64_t seed;
    double sum;
} runner;

static void *run_many(void *argument) {
    runner *r = argument;
    data own;
    tutti_inference *inference = NULL;
    OK(tutti_inference_create(r->model, NULL, &inference));
    for (size_t i = 0; i < 200; i++) {
        const tutti_array *z = run(inference, make_sequences(&own, r->seed + i, 1 + i % 30));
        r->sum += value_at(z, z->n_rows * z->dim - 1);
    }
    tutti_inference_destroy(inference);
    return NULL;
}

static void threads_share_one_model(void **state) {
    (void)state;
    tutti_model *model = make_model(make_graph(true), TUTTI_PRECISION_FLOAT);
    runner runners[4];
    for (size_t i = 0; i < TT_COUNT(runners); i++) {
        runners[i] = (runner){.model = model, .seed = 1000 * i};
        assert_int_equal(pthread_create(&runners[i].thread, NULL, run_many, &runners[i]), 0);
    }
    for (size_t i = 0; i < TT_COUNT(runners); i++)
        pthread_join(runners[i].thread, NULL);
    for (size_t i = 0; i < TT_COUNT(runners); i++) {
        runner alone = {.model = model, .seed = 1000 * i};
        run_many(&alone);
        assert_true(alone.sum != 0 && alone.sum == runners[i].sum);
    }
    tutti_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_give_what_the_whole_does),
        cmocka_unit_test(what_looks_ahead_is_refused),
        cmocka_unit_test(chunks_must_keep_to_the_stream),
        cmocka_unit_test(threads_share_one_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
