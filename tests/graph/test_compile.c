#include "graph/compile.h"
#include "support/network.h"
#include "support/support.h"

enum { HIDDEN = 48, LAYERS = 6 };

typedef struct compiled {
    tutti_graph *graph;
    tt_layout layout;
    tt_program program;
} compiled;

static tutti_status compile_dnn(compiled *c, const char *score, bool training) {
    *c = (compiled){new_graph()};
    tutti_node labels = input(c->graph, "labels", 16), x = input(c->graph, "features", 32);
    for (int i = 0; i < LAYERS; i++)
        x = apply(c->graph, "dropout", dense(c->graph, x, HIDDEN, "relu"), 0);
    tutti_node loss = apply(c->graph, score, dense(c->graph, x, 16, NULL), labels);
    assert_ok(tt_layout_build(c->graph, &c->layout));
    const size_t sparse_cols[64] = {1};
    return tt_compile(c->graph, &c->layout, (tt_goal){&loss, 1, {training}}, sparse_cols,
                      &c->program);
}

static void release(compiled *c) {
    tt_program_free(&c->program);
    tt_layout_free(&c->layout);
    tutti_graph_destroy(c->graph);
}

static size_t count_instrs(const tt_program *program, tt_opcode opcode, size_t cols) {
    size_t count = 0;
    for (size_t i = 0; i < program->instrs.count; i++)
        count +=
            program->instrs.items[i].opcode == opcode && program->instrs.items[i].out.cols == cols;
    return count;
}

static void hidden_layers_are_nothing_but_products_and_bias_sums(void **state) {
    (void)state;
    compiled c;
    assert_ok(compile_dnn(&c, "cross_entropy_with_softmax", true));
    assert_int_equal(count_instrs(&c.program, TT_MAP, HIDDEN), 0);
    assert_int_equal(count_instrs(&c.program, TT_MAP, 16), 1);     /* no one-hot labels */
    assert_int_equal(count_instrs(&c.program, TT_PRODUCT, 32), 1); /* no gradient of the input */
    tt_text text = {0};
    tt_program_format(&c.program, &text);
    assert_contains(tt_text_string(&text), "| relu | store");
    assert_contains(tt_text_string(&text), "gradients@16[16 x 48] = product");
    tt_text_free(&text);
    release(&c);
}

static void backward_stops_above_frozen_layers(void **state) {
    (void)state;
    compiled c;
    assert_ok(compile_dnn(&c, "cross_entropy_with_softmax", true));
    tutti_node loss = tt_graph_size(c.graph) - 1;
    bool frozen[64] = {0};
    for (size_t i = 2; i < c.layout.n_parameters; i++) /* all but the last layer's two */
        frozen[c.layout.tensors.items[i].node] = true;
    tt_program_free(&c.program);
    assert_ok(tt_compile(c.graph, &c.layout, (tt_goal){&loss, 1, {true}, frozen},
                         (const size_t[64]){1}, &c.program));
    assert_int_equal(count_instrs(&c.program, TT_PRODUCT, HIDDEN), LAYERS + 1);
    assert_int_equal(count_instrs(&c.program, TT_PRODUCT, 32), 0);
    release(&c);
}

static void gradients_are_finished_in_the_order_of_the_layout(void **state) {
    (void)state;
    compiled c;
    assert_ok(compile_dnn(&c, "cross_entropy_with_softmax", true));
    size_t previous = tt_program_outputs_ready(&c.program);
    for (size_t i = 0; i < c.layout.n_parameters; i++) {
        size_t offset = c.layout.tensors.items[i].offset;
        size_t ready = tt_program_gradient_ready(&c.program, offset, SIZE_MAX);
        assert_true(ready > previous);
        previous = ready;
    }
    assert_int_equal(previous, c.program.instrs.count);
    release(&c);
}

static void a_large_gradient_is_finished_band_by_band(void **state) {
    (void)state;
    enum { ROWS = 2100, COLS = 512 };
    compiled c = {new_graph()};
    tutti_node labels = input(c.graph, "labels", ROWS), x = input(c.graph, "features", COLS);
    tutti_node loss = apply(c.graph, "squared_error", dense(c.graph, x, ROWS, NULL), labels);
    assert_ok(tt_layout_build(c.graph, &c.layout));
    tt_goal goal = {&loss, 1, {.training = true, .in_bands = true}};
    assert_ok(tt_compile(c.graph, &c.layout, goal, (size_t[16]){0}, &c.program));
    size_t offset = c.layout.tensors.items[1].offset, band = tt_band_rows(ROWS, COLS) * COLS;
    size_t all = c.program.instrs.count;
    assert_int_equal(tt_program_gradient_ready(&c.program, offset, band), all - 1);
    assert_int_equal(tt_program_gradient_ready(&c.program, offset, band + 1), all);
    release(&c);
}

static void inference_needs_two_layers_of_memory(void **state) {
    (void)state;
    compiled c;
    assert_ok(compile_dnn(&c, "classification_error", false));
    assert_in_range(c.program.work[TT_TIME], 2 * HIDDEN, 2 * HIDDEN + 32 + 1);
    release(&c);
}

static void a_loss_without_a_gradient_is_refused(void **state) {
    (void)state;
    compiled c;
    assert_fails(compile_dnn(&c, "classification_error", true), TUTTI_ERR_USAGE, "no gradient");
    release(&c);
}

static void mistakes_are_named_when_the_node_is_added(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 3), w = parameter(graph, 2, 4), node = 0;
    assert_fails(TT_APPLY(graph, "times", "z", &node, w, x), TUTTI_ERR_USAGE,
                 "node 'z' (times): 'parameter_1' is 2 x 4 and 'x' is samples x 3");
    assert_fails(TT_APPLY(graph, "sigmod", NULL, &node, x), TUTTI_ERR_USAGE, "'sigmoid'");
    assert_fails(TT_APPLY(graph, "plus", NULL, &node, x), TUTTI_ERR_USAGE, "takes 2 inputs");
    assert_fails(TT_APPLY(graph, "relu", NULL, &node, 9), TUTTI_ERR_USAGE, "no node number 9");
    assert_fails(TT_APPLY(graph, "relu", "X", &node, x), TUTTI_ERR_USAGE, "already");
    assert_fails(tutti_graph_input(graph, "y", 0, &node), TUTTI_ERR_USAGE, "from 1");
    assert_fails(tutti_graph_mark(graph, x, TUTTI_ROLE_LOSS), TUTTI_ERR_USAGE, "one value");
    assert_int_equal(tutti_graph_size(graph), 2);
    tutti_graph_destroy(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hidden_layers_are_nothing_but_products_and_bias_sums),
        cmocka_unit_test(backward_stops_above_frozen_layers),
        cmocka_unit_test(gradients_are_finished_in_the_order_of_the_layout),
        cmocka_unit_test(a_large_gradient_is_finished_band_by_band),
        cmocka_unit_test(inference_needs_two_layers_of_memory),
        cmocka_unit_test(a_loss_without_a_gradient_is_refused),
        cmocka_unit_test(mistakes_are_named_when_the_node_is_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
