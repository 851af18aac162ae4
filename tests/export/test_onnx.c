/* The values of exported models are judged by ONNX Runtime, in tests/oracle and tests/e2e. */
#include "base/file.h"
#include "export/export.h"
#include "support/network.h"
#include "support/support.h"
#include "tutti/layers.h"

static tutti_node loop_over(tutti_graph *graph, tutti_node x) {
    tutti_node later = apply(graph, "placeholder", x, x);
    tutti_node sum = apply(graph, "plus", x, apply(graph, "past_value", later, later));
    assert_ok(tutti_graph_bind(graph, later, sum));
    return sum;
}

/* Has a node of each family, and a front end with all its stages. */
static tutti_model *recogniser(void) {
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "features", 3 * 2 * 13);
    assert_ok(
        tutti_layer_tdnn(graph, x, &(tutti_tdnn_options){"a", 4, .size = 3, .stride = 2}, &x));
    assert_ok(tutti_layer_lstm(graph, x, &(tutti_lstm_options){"b", 4, .peepholes = true}, &x));
    assert_ok(tutti_layer_lstm(graph, x, &(tutti_lstm_options){"c", 4, .projection = 2}, &x));
    assert_ok(tutti_layer_gru(graph, x, &(tutti_gru_options){"d", 4}, &x));
    assert_ok(tutti_layer_gru(graph, x, &(tutti_gru_options){"e", 4, .stabilize = true}, &x));
    x = apply(graph, "plus", loop_over(graph, x), apply(graph, "positions", x, x));
    assert_ok(
        tutti_layer_attention(graph, x, x, &(tutti_attention_options){"f", .causal = true}, &x));
    assert_ok(tutti_graph_mark(graph, x, TUTTI_ROLE_OUTPUT));
    assert_ok(tutti_layer_statistics_pooling(graph, x, "g", &x));
    assert_ok(tutti_graph_mark(graph, x, TUTTI_ROLE_OUTPUT));
    tutti_model *model = NULL;
    assert_ok(tutti_model_create(graph, NULL, &model));
    tutti_graph_destroy(graph);
    tt_input_front_end front_end = {"features",
                                    "--feature-type=mfcc\n--delta-order=1\n",
                                    1,
                                    1,
                                    TUTTI_CMVN_MEAN_AND_VARIANCE,
                                    .has_cmvn_stats = true};
    assert_ok(tt_front_ends_add(&model->front_ends, front_end));
    return model;
}

static void each_kind_is_written_with_its_reference(void **state) {
    (void)state;
    tutti_model *model = recogniser();
    const tutti_onnx_options kinds[] = {
        {.waveform = true, .streaming = true}, {.waveform = true, .lengths = true}, {0}};
    for (size_t i = 0; i < TT_COUNT(kinds); i++) {
        assert_ok(tutti_model_export_onnx(model, scratch_path("m.onnx"), &kinds[i]));
        assert_true(tt_file_exists(scratch_path("m.reference/output_1.pb")));
        assert_int_equal(tt_file_exists(scratch_path("m.reference/output_2.pb")), kinds[i].lengths);
        assert_int_equal(tt_file_exists(scratch_path("m.reference/input_1.pb")), kinds[i].waveform);
    }
    tutti_model_destroy(model);
}

static tutti_status check(const tutti_graph *graph, tutti_node output, tutti_onnx_options options) {
    options.nodes = &output;
    options.n_nodes = 1;
    return tt_check_onnx(graph, &(tt_front_ends){0}, &options);
}

static void the_size_is_known_without_any_weights(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 1000);
    assert_ok(check(graph, dense(graph, x, 520000, "relu"), (tutti_onnx_options){0}));
    assert_fails(check(graph, dense(graph, x, 530000, "relu"), (tutti_onnx_options){0}),
                 TUTTI_ERR_USAGE, "it would take 2.12 GB");
    tutti_graph_destroy(graph);
}

static void what_has_no_translation_is_named(void **state) {
    (void)state;
    const tutti_onnx_options plain = {0}, streaming = {.streaming = true};
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 1), w = parameter(graph, 1, 1);
    tutti_node gradient = apply(graph, "gradient", apply(graph, "times", w, x), w);
    assert_fails(check(graph, gradient, plain), TUTTI_ERR_USAGE, "(gradient): an exported model");
    assert_fails(check(graph, apply(graph, "placeholder", x, x), plain), TUTTI_ERR_USAGE,
                 "never bound");
    tutti_node mean = apply(graph, "mean_over_time", x, x);
    tutti_node centred = apply(graph, "minus", x, apply(graph, "broadcast_over_time", mean, x));
    assert_ok(check(graph, centred, plain));
    assert_fails(check(graph, centred, streaming), TUTTI_ERR_USAGE, "(mean_over_time): frames");
    assert_fails(check(graph, 1000, plain), TUTTI_ERR_USAGE, "no node number 1000");
    assert_fails(tt_check_onnx(graph, &(tt_front_ends){0}, &plain), TUTTI_ERR_USAGE,
                 "no default output");
    tutti_graph_destroy(graph);
}

static void one_waveform_gives_one_input(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node sum = apply(graph, "plus", input(graph, "a", 23), input(graph, "b", 23));
    const tutti_onnx_options options = {&sum, 1, .waveform = true};
    tt_front_ends front_ends = {0};
    assert_ok(tt_front_ends_add(&front_ends, (tt_input_front_end){"a", "--dither=0\n"}));
    assert_fails(tt_check_onnx(graph, &front_ends, &options), TUTTI_ERR_USAGE,
                 "node 'b' (input): a waveform cannot give its frames");
    assert_ok(tt_front_ends_add(&front_ends, (tt_input_front_end){"b", "--dither=0\n"}));
    assert_fails(tt_check_onnx(graph, &front_ends, &options), TUTTI_ERR_USAGE,
                 "one waveform cannot stand for both");
    tt_front_ends_free(&front_ends);
    tutti_graph_destroy(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_is_written_with_its_reference),
        cmocka_unit_test(the_size_is_known_without_any_weights),
        cmocka_unit_test(what_has_no_translation_is_named),
        cmocka_unit_test(one_waveform_gives_one_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
