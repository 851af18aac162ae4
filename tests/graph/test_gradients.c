/* Gradients against finite differences on the reference, and the tuned back end against both. */
#include <stdlib.h>

#include "base/random.h"
#include "graph/op.h"
#include "support/network.h"
#include "support/support.h"
#include "train/runner.h"

enum { ROWS = 7, DIM = 5 };
enum { X, TARGETS, CLASSES }; /* the first nodes of every graph here, and their columns */

static tutti_graph *graph_with_inputs(void) {
    tutti_graph *graph = new_graph();
    input(graph, "x", DIM);
    input(graph, "targets", DIM);
    input(graph, "classes", DIM);
    return graph;
}

typedef struct probe {
    tutti_model *model;
    tt_runner runner;
    void *gradients;
} probe;

static probe open_probe(const tutti_graph *graph, tutti_node loss, tutti_precision precision) {
    static const tt_column_info columns[] = {{"x", DIM}, {"targets", DIM}, {"classes", DIM, true}};
    probe p = {0};
    assert_ok(tutti_model_create(graph, &(tutti_model_options){precision}, &p.model));
    assert_ok(
        tt_runner_open(&p.runner, p.model, (tt_goal){&loss, 1, {true}}, (tt_columns){columns, 3}));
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
    uint64_t keys[ROWS];
    for (size_t i = 0; i < TT_COUNT(x); i++) {
        x[i] = (float)tt_random_normal(1, i);
        targets[i] = (float)tt_random_unit(2, i);
        keys[i / DIM] = tt_random(3, i);
        classes[i / DIM] = (int32_t)(keys[i / DIM] % DIM);
    }
    assert_ok(tt_runner_run(&p->runner,
                            &(tt_batch){ROWS, ROWS, (const void *[]){x, targets, classes}, keys}));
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

/* Scores `node` if it is no score itself, checks every element's gradient, and frees the graph. */
static void check_gradients(tutti_graph *graph, tutti_node node, const char *what) {
    if (tt_graph_node(graph, node)->shape.dim > 1)
        node = apply(graph, "squared_error", node, TARGETS);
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

static tutti_node operand(tutti_graph *graph, operand_kind kind, const tt_op *op) {
    tutti_node node = CLASSES;
    if (kind == PER_SAMPLE) node = dense(graph, X, DIM, NULL);
    if (kind == FIXED_ROW || kind == FIXED_MATRIX)
        node = parameter(graph, kind == FIXED_ROW ? 1 : DIM, DIM);
    /* A single row may well be all negative, where these two are flat. */
    bool needs_positive = strncmp(op->name, "log", 3) == 0 || strcmp(op->name, "sqrt") == 0 ||
                          strcmp(op->name, "divide") == 0 ||
                          (kind == FIXED_ROW && strcmp(op->name, "relu") == 0);
    return needs_positive ? apply(graph, "sigmoid", node, 0) : node;
}

/* False if the op does not take operands of these kinds. */
static bool check_op(const tt_op *op, operand_kind first, operand_kind second) {
    tutti_graph *graph = graph_with_inputs();
    tutti_node inputs[] = {operand(graph, first, op), operand(graph, second, op)}, node = 0;
    if (tutti_graph_apply(graph, op->name, NULL, inputs, op->n_inputs, &node) != TUTTI_OK) {
        tutti_graph_destroy(graph);
        return false;
    }
    tt_shape shape = tt_graph_node(graph, node)->shape;
    if (shape.rows) node = apply(graph, "times", node, dense(graph, X, shape.dim, NULL));
    /* A further op makes the incoming gradient of a score differ from row to row. */
    if (tt_graph_node(graph, node)->shape.dim == 1)
        node = apply(graph, "multiply", node, dense(graph, X, 1, NULL));
    check_gradients(graph, node, op->name);
    return true;
}

static void every_op_passes_with_every_kind_of_operand(void **state) {
    (void)state;
    for (size_t i = 0; tt_op_at(i); i++) {
        const tt_op *op = tt_op_at(i);
        if (!op->backward || op->reach != TT_SAME_FRAME || strcmp(op->name, "embedding") == 0)
            continue;
        for (operand_kind first = 0; first < FED_CLASSES; first++)
            for (operand_kind second = 0; second < (op->n_inputs == 2 ? KINDS : 1); second++)
                check_op(op, first, second);
    }
}

/* Nodes with several consumers and shared weights are what fusion and memory reuse can get wrong.
 */
static void random_networks_pass(void **state) {
    (void)state;
    static const char *const ops[] = {"times",   "times", "plus",    "minus",  "multiply",
                                      "sigmoid", "tanh",  "softmax", "dropout"};
    for (uint64_t seed = 0; seed < 150; seed++) {
        tutti_graph *graph = graph_with_inputs();
        tutti_node weights = parameter(graph, DIM, DIM), bias = parameter(graph, 1, DIM);
        tutti_node pool[14] = {dense(graph, X, DIM, NULL), CLASSES, X};
        tutti_node last = pool[0];
        for (size_t n = 3; n < TT_COUNT(pool); n++) {
            uint64_t draw = tt_random(seed, n);
            const char *op = ops[draw % TT_COUNT(ops)];
            tutti_node other = (draw >> 8) % 5 ? pool[(draw >> 16) % n] : bias;
            bool is_product = strcmp(op, "times") == 0;
            pool[n] = last =
                apply(graph, op, is_product ? weights : last, is_product ? last : other);
        }
        check_gradients(graph, apply(graph, "plus", apply(graph, "tanh", last, 0), pool[0]),
                        "random");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_op_passes_with_every_kind_of_operand),
        cmocka_unit_test(random_networks_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
