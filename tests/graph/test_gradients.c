/* Gradients against finite differences on the reference, and the tuned back end against both. */
#include <stdlib.h>

#include "base/random.h"
#include "graph/op.h"
#include "support/network.h"
#include "support/support.h"
#include "train/program/runner.h"

enum { ROWS = 7, DIM = 6 };
static const uint32_t starts[] = {0, 2, 3, ROWS}, text_starts[] = {0, 1, 1, 3};
enum { X, TARGETS, CLASSES, TEXT }; /* the first nodes of every graph here, and their columns */

static tutti_graph *graph_with_inputs(void) {
    tutti_graph *graph = new_graph();
    input(graph, "x", DIM);
    input(graph, "targets", DIM);
    input(graph, "classes", DIM);
    assert_ok(tutti_graph_input_along(graph, "text", DIM - 1, "text", &(tutti_node){0}));
    return graph;
}

typedef struct probe {
    tutti_model *model;
    tt_runner runner;
    void *gradients;
} probe;

static probe open_probe(const tutti_graph *graph, tutti_node loss, tutti_precision precision) {
    static const tt_column_info columns[] = {
        {"x", DIM}, {"targets", DIM}, {"classes", DIM, true}, {"text", DIM - 1, true}};
    probe p = {0};
    assert_ok(tutti_model_create(graph, &(tutti_model_options){precision}, &p.model));
    assert_ok(tt_runner_open(&p.runner, p.model, (tt_goal){&loss, 1, {true}},
                             (tt_columns){columns, TT_COUNT(columns)}));
    assert_ok(tt_device_alloc(p.model->device, p.model->layout.elements, "a test", &p.gradients));
    p.runner.frame.base[TT_GRADIENTS] = p.gradients;
    p.runner.frame.dropout_rate = 0.3;
    return p;
}

static void close_probe(probe *p) {
    tt_runner_close(&p->runner);
    tt_device_release(p->model->device, p->gradients);
    tutti_model_destroy(p->model);
}

static double run(probe *p) {
    float x[ROWS * DIM], targets[ROWS * DIM];
    int32_t classes[ROWS];
    for (size_t i = 0; i < TT_COUNT(x); i++) {
        x[i] = (float)tt_random_normal(1, i);
        targets[i] = (float)tt_random_unit(2, i);
        classes[i / DIM] = (int32_t)(tt_random(3, i) % DIM);
    }
    const int32_t text[] = {4, 1, 1};
    const tt_sequence sequences[] = {{"a", .key = 1}, {"b", .key = 2}, {"c", .key = 3}};
    tt_batch batch = {ROWS,
                      ROWS,
                      (const void *[]){x, targets, classes, text},
                      .starts = (const uint32_t *[]){starts, starts, starts, text_starts},
                      .sequences = sequences,
                      .n_sequences = TT_COUNT(sequences)};
    assert_ok(tt_runner_run(&p->runner, &batch));
    tt_totals totals = {0};
    tt_runner_add_scores(&p->runner, &totals);
    return totals.scores[0].sum;
}

static double finite_difference(probe *reference, size_t element) {
    const double h = 1e-6;
    double *value = (double *)reference->model->values + element, original = *value;
    *value = original + h;
    double above = run(reference);
    *value = original - h;
    double below = run(reference);
    *value = original;
    return (above - below) / (2 * h);
}

static double gradient_at(const probe *p, size_t element) {
    const tt_device *device = p->model->device;
    double value = 0;
    device->backend->download(device, tt_device_span(device, p->gradients, element, 1), &value,
                              TT_DOUBLE);
    return value;
}

static tutti_node with(tutti_graph *graph, const char *op, tt_inputs inputs, tt_settings settings) {
    tutti_node node = 0;
    assert_ok(tt_graph_apply(graph, op, NULL, inputs, settings, &node));
    return node;
}

static tutti_node reshaped(tutti_graph *graph, tutti_node x, tutti_setting shape) {
    return with(graph, "reshape", TT_IN(x), TT_WITH(shape));
}

static TT_ARRAY(const tt_op *) checked;

static bool was_checked(const tt_op *op) {
    for (size_t i = 0; i < checked.count; i++)
        if (checked.items[i] == op) return true;
    return false;
}

/* Scores `node` if it is no score itself, checks every element's gradient, and frees the graph. */
static void check_gradients(tutti_graph *graph, tutti_node node, const char *what) {
    if (tt_graph_node(graph, node)->shape.dim > 1)
        node = dense(graph, reshaped(graph, node, TT_ONE("shape", -1)), 1, "tanh");
    for (tutti_node i = 0; i <= node; i++)
        if (!was_checked(tt_graph_node(graph, i)->op))
            assert_ok(TT_PUSH(&checked, tt_graph_node(graph, i)->op));
    probe reference = open_probe(graph, node, TUTTI_PRECISION_DOUBLE);
    probe tuned = open_probe(graph, node, TUTTI_PRECISION_FLOAT);
    double loss = run(&reference), largest = 0;
    assert_close(run(&tuned), loss, 1e-5 * (1 + fabs(loss)));
    for (size_t i = 0; i < reference.model->layout.parameter_elements; i++) {
        double measured = finite_difference(&reference, i);
        run(&reference);
        double scale = 1 + fabs(measured) + 1e-2 * fabs(loss);
        if (!(fabs(gradient_at(&reference, i) - measured) <= 1e-6 * scale) ||
            !(fabs(gradient_at(&tuned, i) - measured) <= 1e-4 * scale))
            fail_msg("%s, element %zu: measured %.9g, reference %.9g, tuned %.9g", what, i,
                     measured, gradient_at(&reference, i), gradient_at(&tuned, i));
        largest = fmax(largest, fabs(measured));
    }
    if (largest < 1e-4) fail_msg("%s: every gradient is zero, which proves nothing", what);
    close_probe(&reference);
    close_probe(&tuned);
    tutti_graph_destroy(graph);
}

typedef enum operand_kind { PER_SAMPLE, FIXED_ROW, FIXED_MATRIX, FED_CLASSES, KINDS } operand_kind;

/* Inputs are positive, as a logarithm or a root needs them. */
static tutti_node operand(tutti_graph *graph, operand_kind kind) {
    if (kind == FED_CLASSES) return CLASSES;
    if (kind == PER_SAMPLE) return dense(graph, X, DIM, "sigmoid");
    return apply(graph, "sigmoid", parameter(graph, kind == FIXED_ROW ? 1 : DIM, DIM), 0);
}

static void check_op_if_it_fits(const tt_op *op, operand_kind first, operand_kind second) {
    tutti_graph *graph = graph_with_inputs();
    tutti_node inputs[] = {operand(graph, first), operand(graph, second)}, node = 0;
    if (tutti_graph_apply(graph, op->name, NULL, inputs, op->n_inputs, &node) != TUTTI_OK) {
        tutti_graph_destroy(graph);
        return;
    }
    tt_shape shape = tt_graph_node(graph, node)->shape;
    if (shape.rows) node = apply(graph, "times", node, dense(graph, X, shape.dim, NULL));
    /* A further op makes the incoming gradient of a score differ from row to row. */
    if (tt_graph_node(graph, node)->shape.dim == 1) node = dense(graph, node, 1, "tanh");
    check_gradients(graph, node, op->name);
}

static void simple_ops_pass_with_every_kind_of_operand(void **state) {
    (void)state;
    for (size_t i = 0; tt_op_at(i); i++) {
        const tt_op *op = tt_op_at(i);
        if (!op->backward || op->n_inputs > 2) continue;
        size_t n_second = op->step == TT_DIVIDE ? FED_CLASSES : KINDS; /* one-hot rows have zeros */
        for (operand_kind first = 0; first < FED_CLASSES; first++)
            for (operand_kind second = 0; second < (op->n_inputs == 2 ? n_second : 1); second++)
                check_op_if_it_fits(op, first, second);
    }
}

#define CHECK_LAYER(kind, options, input, ...)                                                     \
    do {                                                                                           \
        tutti_graph *graph = graph_with_inputs();                                                  \
        tutti_node x = dense(graph, X, DIM, "tanh"), initial = apply(graph, "last", x, 0);         \
        (void)initial;                                                                             \
        assert_ok(tt_layer_##kind(graph, input, &(tutti_##options##_options){__VA_ARGS__}, &x));   \
        check_gradients(graph, x, #kind);                                                          \
    } while (0)

static void layers_pass(void **state) {
    (void)state;
    CHECK_LAYER(lstm, lstm, x, .cells = 2, .projection = DIM, .peepholes = true, .stabilize = true,
                .direction = TUTTI_BOTH_WAYS, .initial_output = &initial);
    CHECK_LAYER(lstm, lstm, x, .cells = DIM, .initial_cells = &initial);
    CHECK_LAYER(gru, gru, x, .cells = DIM, .stabilize = true, .initial_output = &initial);
    CHECK_LAYER(gru, gru, x, .cells = 3, .reset_after = true, .direction = TUTTI_BACKWARDS);
    CHECK_LAYER(tdnn, tdnn, x, .outputs = 2, .size = 3, .dilation = 2, .stride = 2);
    CHECK_LAYER(convolution, convolution, reshaped(graph, x, TT_TWO("shape", 3, 2)), .outputs = 2,
                .size = {3, 2}, .padding = {1, 1});
    CHECK_LAYER(pooling, pooling, reshaped(graph, x, TT_TWO("shape", 3, 2)), .size = {2, 2});
    CHECK_LAYER(batch_norm, norm, reshaped(graph, x, TT_TWO("shape", 3, 2)), 0);
}

static void several_losses_pass(void **state) {
    (void)state;
    tutti_graph *graph = graph_with_inputs();
    tutti_node x = dense(graph, X, DIM, "tanh"), text = 0, pooled = 0;
    assert_ok(tt_layer_embedding(graph, TEXT, &(tutti_embedding_options){.outputs = 4}, &text));
    assert_ok(tt_layer_attention(graph, text, x, &(tutti_attention_options){.heads = 2}, &text));
    assert_ok(tt_layer_statistics_pooling(graph, x, NULL, &pooled));
    tutti_node smoothed = with(graph, "cross_entropy_with_softmax", TT_IN(x, CLASSES),
                               TT_WITH(TT_ONE("smoothing", 0.2)));
    tutti_node weights = with(graph, "slice", TT_IN(TARGETS), TT_WITH(TT_ONE("first", 2)));
    tt_inputs all = TT_IN(apply(graph, "ctc", x, TEXT), apply(graph, "weighted", smoothed, weights),
                          dense(graph, text, 1, "tanh"), dense(graph, pooled, 1, "tanh"));
    check_gradients(graph, with(graph, "total", all, (tt_settings){0}), "total");
}

/* The cases above come first. */
static void every_op_with_a_gradient_was_checked(void **state) {
    (void)state;
    for (size_t i = 0; tt_op_at(i); i++)
        if (tt_op_at(i)->backward && !was_checked(tt_op_at(i)))
            fail_msg("no case has the op '%s'", tt_op_at(i)->name);
    free(checked.items);
}

/* A few ops on `last` and on others from the pool, into which each result goes. */
static tutti_node random_ops(tutti_graph *graph, uint64_t seed, tutti_node *pool, size_t count,
                             size_t n_given) {
    static const char *const ops[] = {"times",   "times", "plus",    "minus",  "multiply",
                                      "sigmoid", "tanh",  "softmax", "dropout"};
    tutti_node weights = parameter(graph, DIM, DIM), bias = parameter(graph, 1, DIM),
               last = pool[0];
    for (size_t n = n_given; n < count; n++) {
        uint64_t draw = tt_random(seed, n);
        const char *op = ops[draw % TT_COUNT(ops)];
        tutti_node other = (draw >> 8) % 5 ? pool[(draw >> 16) % n] : bias;
        bool is_product = strcmp(op, "times") == 0;
        pool[n] = last = apply(graph, op, is_product ? weights : last, is_product ? last : other);
    }
    return apply(graph, "tanh", last, 0);
}

/* Nodes with several consumers and shared weights are what fusion and memory reuse can get wrong.
 */
static void random_networks_pass(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        tutti_graph *graph = graph_with_inputs();
        tutti_node pool[14] = {dense(graph, X, DIM, NULL), CLASSES, X};
        tutti_node last = random_ops(graph, seed, pool, TT_COUNT(pool), 3);
        check_gradients(graph, apply(graph, "plus", last, pool[0]), "random");
    }
}

/* Two states, one or two frames apart, one of which passes through rows of another length. */
static void random_loops_pass(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        tutti_graph *graph = graph_with_inputs();
        const char *delay = seed % 2 ? "past_value" : "future_value";
        tutti_node x = dense(graph, X, DIM, NULL);
        tutti_node h = apply(graph, "placeholder", x, 0), c = apply(graph, "placeholder", x, 0);
        tutti_node first = seed % 3 ? parameter(graph, 1, DIM) : apply(graph, "first", x, 0);
        tutti_node pool[10] = {with(graph, delay, TT_IN(h, first), TT_WITH(TT_ONE("offset", 1))),
                               with(graph, delay, TT_IN(c), TT_WITH(TT_ONE("offset", 2))), x};
        tutti_node y = apply(graph, "plus", random_ops(graph, seed, pool, TT_COUNT(pool), 3), x);
        tutti_node folded = dense(graph, reshaped(graph, y, TT_TWO("shape", 2, 3)), 3, "tanh");
        assert_ok(tutti_graph_bind(graph, h, y));
        assert_ok(tutti_graph_bind(graph, c, reshaped(graph, folded, TT_ONE("shape", DIM))));
        check_gradients(graph, apply(graph, "plus", y, pool[1]), "random loop");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simple_ops_pass_with_every_kind_of_operand),
        cmocka_unit_test(layers_pass),
        cmocka_unit_test(several_losses_pass),
        cmocka_unit_test(random_networks_pass),
        cmocka_unit_test(random_loops_pass),
        cmocka_unit_test(every_op_with_a_gradient_was_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
