/* What a sequence network refuses, and when; and the programs that loops become. */
#include <stdio.h>

#include "graph/op.h"
#include "support/network.h"
#include "support/support.h"
#include "train/program/runner.h"

static tutti_node along(tutti_graph *graph, const char *name, size_t dim, const char *axis) {
    tutti_node node = 0;
    assert_ok(tutti_graph_input_along(graph, name, dim, axis, &node));
    return node;
}

static void a_shape_error_names_the_layer_both_shapes_and_the_axis(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 6), text = along(graph, "words", 6, "text"), y = 0;
    tutti_node speaker = along(graph, "speaker", 3, TUTTI_SEQUENCE);
    assert_fails(tutti_layer_residual(graph, x, text, "skip", &y), TUTTI_ERR_USAGE,
                 "layer 'skip': node 'skip.plus_3' (plus): 'words' is text x 6 and 'x' is "
                 "samples x 6, but they must agree along the first axis");
    tutti_lstm_options lstm = {"enc", 4, .initial_cells = &speaker};
    assert_fails(tutti_layer_lstm(graph, x, &lstm, &y), TUTTI_ERR_USAGE, "layer 'enc'");
    assert_contains(tt_error_message(), "'speaker' is sequences x 3 and");
    assert_contains(tt_error_message(), "last axis of this initial state must have 4 values");
    assert_int_equal(tutti_graph_size(graph), 3);

    assert_fails(TT_APPLY(graph, "splice", NULL, &y, x, speaker), TUTTI_ERR_USAGE,
                 "use broadcast_over_time");
    assert_ok(
        tt_graph_apply(graph, "reshape", "image", TT_IN(x), TT_WITH(TT_TWO("shape", 3, -1)), &y));
    assert_fails(TT_APPLY(graph, "plus", NULL, &y, y, x), TUTTI_ERR_USAGE,
                 "'image' is samples x 3 x 2 and 'x' is samples x 6, but along axis 1");
    tutti_graph_destroy(graph);
}

static void sequence_layers_take_the_frames_of_a_convolution(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 6), y = 0;
    assert_ok(tt_graph_apply(graph, "reshape", NULL, TT_IN(x), TT_WITH(TT_TWO("shape", 3, 2)), &x));
    tutti_lstm_options lstm = {"lstm", 4, .direction = TUTTI_BOTH_WAYS};
    assert_ok(tutti_layer_lstm(graph, x, &lstm, &y));
    assert_ok(tutti_layer_gru(graph, x, &(tutti_gru_options){"gru", 4}, &y));
    assert_ok(tutti_layer_attention(graph, x, x, &(tutti_attention_options){"self", 3}, &y));
    const char *const wide[] = {"lstm.backwards.W", "gru.W", "self.query.W", "self.key.W", "self"};
    for (size_t i = 0; i < TT_COUNT(wide); i++)
        assert_int_equal(tutti_graph_describe(graph, tutti_graph_find(graph, wide[i])).dim, 6);
    tutti_graph_destroy(graph);
}

static void settings_are_checked(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 6), y = 0;
    const struct {
        const char *op;
        tutti_setting setting;
        const char *message;
    } cases[] = {
        {"past_value", TT_ONE("ofset", 1), "the nearest is 'offset'"},
        {"past_value", TT_ONE("offset", 0), "a whole number from 1"},
        {"past_value", TT_ONE("offset", 1.5), "a whole number from 1"},
        {"past_value", TT_TWO("offset", 1, 2), "has 2 values, but takes one"},
        {"scale", TT_ONE("factor", NAN), "must be a number"},
        {"relu", TT_ONE("slope", 1), "takes no settings"},
        {"reshape", TT_TWO("shape", 4, -1), "has other values in a sample"},
        {"softmax", TT_ONE("axis", 1), "has no axis 1"},
        {"slice", TT_ONE("first", 6), "needs 7 values along axis 0"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(
            tutti_graph_apply_with(graph, cases[i].op, NULL, &x, 1, &cases[i].setting, 1, &y),
            TUTTI_ERR_USAGE, cases[i].message);
    assert_ok(tutti_graph_apply(graph, "relu", NULL, &x, 1, &x));
    assert_ok(
        tt_graph_apply(graph, "running", NULL, (tt_inputs){0}, TT_WITH(TT_ONE("shape", 6)), &y));
    assert_fails(TT_APPLY(graph, "batch_norm", NULL, &y, x, y, y), TUTTI_ERR_USAGE,
                 "cannot be both");
    tutti_graph_destroy(graph);
}

static void a_loop_must_be_computable_frame_by_frame(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 3), h = apply(graph, "placeholder", x, 0);
    tutti_node past = apply(graph, "past_value", h, 0), future = apply(graph, "future_value", h, 0);
    tutti_node pooled = apply(graph, "broadcast_over_time", apply(graph, "last", past, 0), x);
    assert_fails(tutti_graph_bind(graph, h, apply(graph, "plus", past, h)), TUTTI_ERR_USAGE,
                 "at the same frame");
    assert_fails(tutti_graph_bind(graph, h, apply(graph, "plus", past, future)), TUTTI_ERR_USAGE,
                 "both back and ahead");
    assert_fails(tutti_graph_bind(graph, h, pooled), TUTTI_ERR_USAGE, "needs many frames");
    assert_fails(tutti_graph_bind(graph, h, dense(graph, past, 4, NULL)), TUTTI_ERR_USAGE,
                 "along axis 0");
    assert_fails(tutti_graph_bind(graph, x, past), TUTTI_ERR_USAGE, "only a placeholder");
    assert_ok(tutti_graph_bind(graph, h, past));
    assert_fails(tutti_graph_bind(graph, h, past), TUTTI_ERR_USAGE, "only once");
    tutti_graph_destroy(graph);
}

typedef struct opened {
    tutti_model *model;
    tt_runner runner;
} opened;

static tutti_status open_for(opened *o, tutti_graph *graph, tutti_node output, bool training) {
    static const tt_column_info columns[] = {{"x", 5}, {"words", 4, true}};
    assert_ok(tutti_model_create(graph, NULL, &o->model));
    tutti_graph_destroy(graph);
    return tt_runner_open(&o->runner, o->model, (tt_goal){&output, 1, {training}},
                          (tt_columns){columns, TT_COUNT(columns)});
}

static void release(opened *o) {
    tt_runner_close(&o->runner);
    tutti_model_destroy(o->model);
}

static void an_unbound_placeholder_is_refused(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    opened o;
    assert_fails(open_for(&o, graph, apply(graph, "placeholder", input(graph, "x", 5), 0), false),
                 TUTTI_ERR_USAGE, "never bound");
    release(&o);
}

static void only_the_recurrent_product_goes_step_by_step(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 5), h = apply(graph, "placeholder", x, 0);
    tutti_node y = apply(graph, "plus", dense(graph, x, 5, NULL),
                         dense(graph, apply(graph, "past_value", h, 0), 5, NULL));
    y = apply(graph, "tanh", y, 0);
    assert_ok(tutti_graph_bind(graph, h, y));
    opened o;
    assert_ok(open_for(&o, graph, apply(graph, "squared_error", y, x), true));
    size_t by_step = 0, at_once = 0;
    for (size_t i = 0; i < o.runner.program.instrs.count; i++) {
        const tt_instr *instr = &o.runner.program.instrs.items[i];
        if (instr->opcode == TT_PRODUCT) ++*(instr->a.axis == TT_STEP ? &by_step : &at_once);
    }
    assert_int_equal(by_step, 2); /* forward and backward */
    assert_int_equal(at_once, 3); /* the input's, and both weights' gradients */
    release(&o);
}

static void a_loop_that_the_gradient_does_not_reach_has_no_backward(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 5), h = apply(graph, "placeholder", x, 0);
    tutti_node y = dense(graph, apply(graph, "past_value", h, 0), 5, "tanh");
    assert_ok(tutti_graph_bind(graph, h, y));
    tutti_node loss = apply(graph, "squared_error", apply(graph, "stop_gradient", y, 0), x);
    opened o;
    assert_fails(open_for(&o, graph, loss, true), TUTTI_ERR_USAGE, "has no gradient");
    release(&o);
}

/* One utterance of so many frames and tokens, through a network that subsamples by 4. */
static tutti_status run_ctc(uint32_t n_frames, const int32_t *tokens, uint32_t n_tokens,
                            double *loss) {
    static const float x[40 * 5];
    tutti_graph *graph = new_graph();
    tutti_node z = input(graph, "x", 5), words = along(graph, "words", 4, "text");
    assert_ok(tutti_layer_tdnn(graph, z, &(tutti_tdnn_options){.outputs = 5, .stride = 4}, &z));
    opened o;
    assert_ok(open_for(&o, graph, apply(graph, "ctc", z, words), false));
    const uint32_t frame_starts[] = {0, n_frames}, token_starts[] = {0, n_tokens};
    tt_batch batch = {n_frames,
                      n_frames,
                      (const void *[]){x, tokens},
                      .starts = (const uint32_t *[]){frame_starts, token_starts},
                      .sequences = &(tt_sequence){"greeting_1"},
                      .n_sequences = 1};
    tutti_status status = tt_runner_run(&o.runner, &batch);
    if (status == TUTTI_OK) tt_runner_download(&o.runner, 0, loss, TT_DOUBLE);
    release(&o);
    return status;
}

/* All five classes are as likely in each frame, and these targets have a single alignment. */
static void a_ctc_target_that_is_too_long_is_named(void **state) {
    (void)state;
    const int32_t hello[] = {0, 1, 2, 2, 3};
    double loss = 0;
    assert_fails(run_ctc(20, hello, 5, &loss), TUTTI_ERR_DATA,
                 "utterance 'greeting_1' is too short for CTC: its 5 tokens need 6 output frames, "
                 "but its 20 frames give 5");
    assert_ok(run_ctc(21, hello, 5, &loss));
    assert_close(loss, 6 * log(5), 1e-5);
    assert_ok(run_ctc(12, NULL, 0, &loss));
    assert_close(loss, 3 * log(5), 1e-5);
}

static void the_manual_lists_every_op(void **state) {
    (void)state;
    static char manual[1 << 16];
    FILE *file = fopen(source_path("docs/networks.md"), "r");
    assert_non_null(file);
    assert_true(fread(manual, 1, sizeof manual - 1, file) > 0);
    fclose(file);
    for (size_t i = 0; tt_op_at(i); i++) {
        const tt_op *op = tt_op_at(i);
        char alone[64], called[64];
        snprintf(alone, sizeof alone, "`%s`", op->name);
        snprintf(called, sizeof called, "`%s(", op->name);
        bool has_own_function = op->kind == TT_OP_INPUT || op->kind == TT_OP_PARAMETER;
        if (!has_own_function && !strstr(manual, alone)) assert_contains(manual, called);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shape_error_names_the_layer_both_shapes_and_the_axis),
        cmocka_unit_test(sequence_layers_take_the_frames_of_a_convolution),
        cmocka_unit_test(settings_are_checked),
        cmocka_unit_test(a_loop_must_be_computable_frame_by_frame),
        cmocka_unit_test(an_unbound_placeholder_is_refused),
        cmocka_unit_test(only_the_recurrent_product_goes_step_by_step),
        cmocka_unit_test(a_loop_that_the_gradient_does_not_reach_has_no_backward),
        cmocka_unit_test(a_ctc_target_that_is_too_long_is_named),
        cmocka_unit_test(the_manual_lists_every_op),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
