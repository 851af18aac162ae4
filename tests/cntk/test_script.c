/* BrainScript and NDL: what they mean, how they name nodes, and what they say about faults. */
#include <stdio.h>

#include "cntk/run/network.h"
#include "fixture.h"

static tutti_graph *graph;

static int drop_graph(void **state) {
    (void)state;
    tutti_graph_destroy(graph);
    graph = NULL;
    return 0;
}

static tutti_status build(const char *config, const char *override) {
    drop_graph(NULL);
    scratch_text("a.cntk", config);
    TT_TRY(
        load_arguments(ARGUMENTS("configFile=a.cntk", "action=edit; outputModelPath=m", override)));
    TT_TRY(make_plan(1));
    TT_TRY(tutti_graph_create(&graph));
    return tt_cntk_build_network(&plan.commands[0].edit, graph);
}

/* The fields start on line 2. */
static tutti_status brainscript_with(const char *fields, const char *override) {
    char config[4096];
    snprintf(config, sizeof config,
             "train = [ BrainScriptNetworkBuilder = {\n%s\n"
             "x = Input {6} ; loss = ReduceSum (x, tag = 'criterion') } ]\n",
             fields);
    return build(config, override);
}

static tutti_status brainscript(const char *fields) {
    return brainscript_with(fields, "");
}

static tutti_status ndl(const char *text) {
    scratch_text("a.ndl", text);
    return build("Wide = 7\ntrain = [ NDLNetworkBuilder = [ networkDescription = a.ndl ] ]", "");
}

static tutti_node_info node(const char *name) {
    tutti_node found = tutti_graph_find(graph, name);
    if (found == TUTTI_NO_NODE) fail_msg("there is no node '%s'", name);
    return tutti_graph_describe(graph, found);
}

static const char *parameters(void) {
    const char *all = "";
    for (size_t i = 0; i < tutti_graph_size(graph); i++) {
        tutti_node_info info = tutti_graph_describe(graph, (tutti_node)i);
        if (strcmp(info.op, "parameter") == 0)
            all = tt_document_format(&document, "%s%s%s %zux%zu", all, *all ? ", " : "", info.name,
                                     info.rows, info.dim);
    }
    return all;
}

static void expressions_have_their_values(void **state) {
    (void)state;
    static const struct {
        const char *fields;
        size_t n;
    } cases[] = {
        {"n = 1 + 2 * 3 - 8 / 4 % 3", 5},
        {"n = 2 ** 3 - -1e1 * .5", 13},
        {"n = if 1 < 2 && !(2 <= 1) && 'a' + \"b\" == 'ab' || Fail ('lazy') then 3 else 4", 3},
        {"n = b ; b = a + 1 /* later, */ ; a = 2 // and lazily", 3},
        {"F (a, b = 2 * a) = a + b ; n = F (1) * F {1, b = 4}", 15},
        {"k = 3 ; F (k = 2 * k) = k ; n = F ()", 6},
        {"F (a, unused) = a ; n = F (2, Fail ('lazy'))", 2},
        {"a = 1 ; F (b) = a + b ; r = { a = 10 ; c = F (a) } ; n = r.c", 11},
        {"Add = a => b => a + b ; n = Add (2) (3)", 5},
        {"n = ((a => a + 1) >> (a => a * 10) >> (a => a + 2)) (1)", 22},
        {"v = 1 : (2 : 3) : None ; n = 10 * Length (v) + v[2]", 33},
        {"v = [| 1 ; (2 : 3) |] ; n = 10 * Length (v) + v[1][1]", 23},
        {"fib[i:1..50] = if i < 3 then 1 else fib[i - 1] + fib[i - 2] ; n = fib[50] % 1000", 25},
        {"n = (array[2..4] (i => i * i))[3]", 9},
        {"v = if true then 1 : 2 else 3 : 4 : 5 ; n = Length (v)", 2},
        {"Fac (k) = if k > 1 then k * Fac (k - 1) else 1 ; n = Fac (5)", 120},
        {"n = IntDiv (7, 2) + Mod (7, 4) + Min (1, 2) + Max (1, 2) + Length (Repeat (4, 0))", 13},
        {"n = Splice (x : DenseLayer {5} (x)).dim", 11},
        {"n = SplitDimension (x, 1, 2).shape[0]", 3},
        {"n = (new ComputationNetwork [ a = 4 ]).a", 4},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        char fields[512];
        snprintf(fields, sizeof fields, "%s\nprobe = Input {n}", cases[i].fields);
        assert_ok(brainscript(fields));
        assert_int_equal(node("probe").dim, cases[i].n);
    }
}

static void parameters_are_named_by_their_path(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"model = { lstm = RecurrentLSTMLayer {2} ; out = LinearLayer {3} }\n"
         "z = model.out (model.lstm (x))",
         "model.lstm.W 8x6, model.lstm.b 1x8, model.lstm.H 8x2, model.out.W 3x2, model.out.b 1x3"},
        {"m = Sequential (ReLU : LayerStack {2, i => LinearLayer {i + 1, bias = false}}) ; z = m "
         "(x)",
         "m.1.0.W 1x6, m.1.1.W 2x1"},
        {"f = DenseLayer {2} ; z = f (x) + f (2 * x)", "f.W 2x6, f.b 1x2"},
        {"z = EmbeddingLayer {2} (LinearLayer {4, bias = false} (x))",
         "z.LinearLayer.W 4x6, z.E 4x2"},
        {"A (v) = Parameter (2, 0) * v ; z = A (x) + A (x)",
         "z.A.Parameter 2x6, z.A.Parameter-2 2x6"},
        {"h[i:1..2] = BFF (if i == 1 then x else h[i - 1].z, 3, 0) ; z = h[2].z",
         "h.1.W 3x6, h.1.B 1x3, h.2.W 3x3, h.2.B 1x3"},
        {"r = { _hidden = { W = Parameter (1, 0) } } ; idle = Parameter (3, 0) ; z = r._hidden.W * "
         "x",
         "r.W 1x6"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        assert_ok(brainscript(cases[i][0]));
        assert_string_equal(parameters(), cases[i][1]);
        assert_non_null(node("z").axis);
    }
    assert_ok(
        brainscript("alias = y ; y = Input {2 : 3} ; m = Sequential (Tanh : Exp) ; z = m (y)"));
    assert_string_equal(node("y").op, "input");
    assert_string_equal(node("m.0").op, "tanh");
    assert_string_equal(node("z").op, "exp");
}

static void initializers_follow_the_inferred_sizes(void **state) {
    (void)state;
    const struct {
        const char *arguments;
        tutti_init init;
    } cases[] = {
        {"initValueScale = 2", {TUTTI_INIT_UNIFORM, 0.1}},
        {"init = 'gaussian'", {TUTTI_INIT_NORMAL, 0.2 / sqrt(6)}},
        {"init = 'xavier'", {TUTTI_INIT_UNIFORM, sqrt(3.0 / 6)}},
        {"init = 'glorotUniform'", {TUTTI_INIT_UNIFORM, sqrt(6.0 / 10)}},
        {"init = 'glorotNormal'", {TUTTI_INIT_NORMAL, sqrt(2.0 / 10)}},
        {"init = 'heUniform', initValueScale = 1/4", {TUTTI_INIT_UNIFORM, 0.25}},
        {"init = 'heNormal'", {TUTTI_INIT_NORMAL, sqrt(2.0 / 6)}},
        {"initValue = -3", {TUTTI_INIT_CONSTANT, -3}},
        {"init = 'fixedValue', value = 2", {TUTTI_INIT_CONSTANT, 2}},
        {"value = 2", {TUTTI_INIT_UNIFORM, 0.05}},
        {"init = 'zero'", {TUTTI_INIT_CONSTANT, 0}},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        char fields[200];
        snprintf(fields, sizeof fields, "W = Parameter (4, Inferred, %s) ; z = W * x",
                 cases[i].arguments);
        assert_ok(brainscript(fields));
        assert_int_equal(node("W").init.kind, cases[i].init.kind);
        assert_close(node("W").init.scale, cases[i].init.scale, 1e-8);
    }
}

static void the_first_listed_criterion_is_the_loss(void **state) {
    (void)state;
    assert_ok(brainscript("a = ReduceMax (x) ; b = ReduceMin (x) ; sum = Total (a : b)\n"
                          "criterionNodes = sum : a ; evalNodes = b ; outputNodes = (x)"));
    assert_int_equal(node("sum").roles, TUTTI_ROLE_LOSS);
    assert_int_equal(node("a").roles, TUTTI_ROLE_METRIC);
    assert_int_equal(node("loss").roles, TUTTI_ROLE_METRIC);
    assert_int_equal(node("x").roles, TUTTI_ROLE_OUTPUT);
    assert_string_equal(plan.commands[0].edit.script.metric, "b");
}

static void inputs_lie_along_their_axes(void **state) {
    (void)state;
    assert_ok(brainscript("text = DynamicAxis () ; a = Input {2, dynamicAxis = text}\n"
                          "b = Input {2, dynamicAxis = PerSequence}"));
    assert_string_equal(node("a").axis, "text");
    assert_string_equal(node("b").axis, TUTTI_SEQUENCE);
    assert_string_equal(node("x").axis, TUTTI_TIME);
}

static void overrides_replace_fields_and_idle_ones_are_told(void **state) {
    (void)state;
    static const char fields[] = "hidden = 3 ; z = DenseLayer {2 * hidden} (x)";
    assert_ok(brainscript_with(fields, "train=[BrainScriptNetworkBuilder=[hidden=5]]"));
    assert_int_equal(node("z").dim, 10);
    assert_string_equal(notices(), "");
    assert_ok(brainscript_with(fields, "train=[BrainScriptNetworkBuilder=[hiden=5]]"));
    assert_contains(notices(), "[hiden=5]]': hiden has no effect");
    assert_ok(build("train = [ BrainScriptNetworkBuilder = (new ComputationNetwork ([\n"
                    "n = 2 ; x = Input {n} ; criterionNodes = (ReduceSum (x)) ])) ]",
                    "train=[BrainScriptNetworkBuilder=[n=5]]"));
    assert_int_equal(node("x").dim, 5);
    assert_ok(brainscript("dims = 1 : 2 ; z = Tanh (x) ; y = z ; outputNode = (y)"));
    assert_string_equal(notices(), "a.cntk:2: dims has no effect: the network does not use it\n"
                                   "a.cntk:2: outputNode has no effect: the network does not use "
                                   "it; did you mean 'outputNodes'?\n");
    assert_ok(brainscript("z = CrossEntropyWithSoftmax (x, Softmax (x))"));
    assert_contains(notices(), "a.cntk:2: this loss applies a softmax of its own");
    assert_ok(brainscript("z = Parameter (2, 6, value = 1) * x"));
    assert_contains(notices(), "a.cntk:2: value has no effect");
    assert_ok(brainscript("z = Parameter (2, 6, randomSeed = 1) * x"));
    assert_contains(notices(), "a.cntk:2: randomSeed has no effect");
    assert_ok(brainscript("z = Sequential (if true then Tanh else ReLU : Exp) (x)"));
    assert_contains(notices(), "a.cntk:2: all that follows this ':' belongs to the else");
}

static void includes_are_read_as_people_save_them(void **state) {
    (void)state;
    scratch_text("outer.bs", "\xEF\xBB\xBF# layers\r\n\r\ninclude 'inner.bs'\r\n\tn = 2 * m\r\n");
    scratch_text("inner.bs", "m = 4");
    assert_ok(brainscript("include \"outer.bs\"\nprobe = Input {n}"));
    assert_int_equal(node("probe").dim, 8);
    scratch_text("inner.bs", "\n\nm = k");
    assert_fails(brainscript("include 'outer.bs'"), TUTTI_ERR_USAGE, "inner.bs:3: nothing is");
    scratch_text("inner.bs", "include 'inner.bs'");
    assert_fails(brainscript("include 'outer.bs'"), TUTTI_ERR_USAGE, "nest more than 200 deep");
    assert_fails(brainscript("include 'none.bs'"), TUTTI_ERR_DATA, "a.cntk:2: ");
}

static void faults_name_the_line_and_the_calls(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a = 1 +* 2", "a.cntk:2: expected a value, but found '*'"},
        {"a = 1\nb 2", "a.cntk:3: expected '=' after 'b', but found '2'"},
        {"a = 'open", "a.cntk:2: this string is not closed on its line"},
        {"a = 1\na = 2", "a.cntk:3: 'a' is defined twice, also at a.cntk:2"},
        {"z = DensLayer {2}",
         "a.cntk:2: nothing is called 'DensLayer'; did you mean 'DenseLayer'?"},
        {"z = DenseLayer {2, actvation = ReLU}", "'actvation'; the nearest is 'activation'"},
        {"z = DenseLayer {2, ReLU}", "DenseLayer takes 1 argument by position, but is given 2"},
        {"z = DenseLayer {2.5} (x)", "a.cntk:2: the dimension must be a whole number from 1 up, "
                                     "but is 2.5 (in DenseLayer)"},
        {"z = DenseLayer {2, bias = 1} (x)", "bias must be true or false, but is the number 1"},
        {"z = DenseLayer {2, activation = 'relu'} (x)", "activation must be a function, but is"},
        {"z = Sequential (Tanh : x) (x)", "each layer must be a function, but is a node"},
        {"z = Sequential (DenseLayer : Tanh) (x)", "a layer lacks its braces"},
        {"z = Sequential (DelayLayer : Tanh) (x)", "DelayLayer takes 0 arguments by position"},
        {"z = Parallel (Tanh : Exp, Plus) (x)", "Plus takes 2 arguments by position"},
        {"z = Sequential (Dropout {0.2}) (x)", "Dropout takes no rate; set dropoutRate"},
        {"z = RecurrentGRULayer {2, bidirectional = 1} (x)", "bidirectional must be true or"},
        {"z = RecurrentLSTMLayerStack {2, cellShapes = 3 : 3} (x)", "as many sizes of cells"},
        {"z = Parameter (2, init = 'uniform', initValue = 1)", "either init or initValue"},
        {"z = CrossEntropyWithSoftmax (Tanh (x), x)", "a.cntk:2: the labels come first"},
        {"z = Logistic (Sigmoid (x), x)", "a.cntk:2: the labels come first"},
        {"z = CTCLoss (Tanh (x), x)", "a.cntk:2: the labels come first"},
        {"z = Tanh (DenseLayer {2})", "but is a layer that is not applied to anything (in Tanh)"},
        {"z = Softmax (BFF (x, 2, 6))", "the input must be a node, but is a record (in Softmax)"},
        {"z = OptimizedRNNStack (x, x, 2)", "the weights must be a parameter"},
        {"z = Tanh (x, tag = 'out')", "there is no tag 'out'"},
        {"z = Tanh (x, tag = 'evaluation')", "a.cntk:2: node 'z' is samples x 6, but a loss or"},
        {"z = Op ('windo', x)", "a.cntk:2: there is no op 'windo'; the nearest is 'window'"},
        {"v = 1 : 2 ; a = v[2]", "the index 2 is outside the array's 0..1"},
        {"a = 1 / 0", "1 / 0 is no finite number"},
        {"z = Tanh (Parameter (2, 0)) * x", "the size of 'z.Tanh.Parameter' cannot be inferred"},
        {"h = Tanh (x + h)", "a.cntk:2: 'h' is defined in terms of itself"},
        {"h = Parameter ((x + PastValue (6, h)).dim) .* x", "the size of a node inside a loop"},
        {"h = PastValue (1, h)", "no input feeds this loop"},
        {"h = x + PastValue (6, h, 2)", "as in timeStep = 2"},
        {"h = RecurrentGRULayer {6} (x + PastValue (6, h))", "move that out of the loop"},
        {"z = MeanVarNorm (Tanh (x))", "must be an input (in MeanVarNorm)"},
        {"Block (v) = v + DenseLayer {2} (v)\nNet (v) = Block (v)\nz = Net (x)",
         "a.cntk:2: node 'z' (plus): 'x' is samples x 6 and 'z.DenseLayer' is samples x 2, but "
         "along "
         "axis 0 of a sample they must agree, or one be 1 (in Block, called at a.cntk:3; in Net, "
         "called at a.cntk:4)"},
        {"m = Sequential (Tanh :\nAttentionLayer {6, heads = 4})\nz = m (x)",
         "a.cntk:3: node 'm.1.attention' (attention)"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(brainscript(cases[i][0]), TUTTI_ERR_USAGE, cases[i][1]);
    assert_fails(build("train=[BrainScriptNetworkBuilder={ x = Input {2} }]", ""), TUTTI_ERR_USAGE,
                 "a.cntk:1: the network has no criterion");
}

static void what_tutti_lacks_is_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"m = BS.Network.CloneFunction ()", "a.cntk:2: tutti has no CloneFunction"},
        {"z = BS.RNNs.RecurrentGRU (2, x).h", "tutti has no RecurrentGRU; use"},
        {"r = { a = 1 } with { b = 2 }", "a.cntk:2: tutti has no operator 'with'"},
        {"z = new ComputationNode [ operation = 'Sin' ]", "tutti has no 'new ComputationNode'"},
        {"f = Tanh << Exp", "a.cntk:2: tutti has no operator '<<'"},
        {"W = Parameter (2, 2, initFromFilePath = 'w')", "tutti reads no parameter from text"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(brainscript(cases[i][0]), TUTTI_ERR_UNSUPPORTED, cases[i][1]);
}

static void runaways_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"F (n) = F (n + 1) ; a = F (0)", "does a recursion run away? (in F, called at a.cntk:2;"},
        {"F (n) = if n == 0 then 1 else F (n - 1) + F (n - 1) ; a = F (80)", "takes too much"},
        {"F (v) = v + PastValue (0, F (v)) ; a = F (x)", "more than 10000 nodes"},
        {"F (v, n) = if n == 0 then v else F (v : v, n - 1) ; a = F (1, 60)", "at most 100000"},
        {"F (s, n) = if n == 0 then s else F (s + s, n - 1) ; a = F ('s', 60)", "at most 4096"},
        {"a = LayerStack {1e9, i => Tanh} (x)", "must have from 0 to 100000"},
        {"a = DenseLayer {1e12} (x)", "a size must be a whole number from 1 to 16777216"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(brainscript(cases[i][0]), TUTTI_ERR_USAGE, cases[i][1]);
    assert_ok(brainscript("z = LayerStack {100, i => ResidualLayer {DenseLayer {6}}} (x)"));
}

static void ndl_has_macros_and_ignores_case(void **state) {
    (void)state;
    assert_ok(ndl("load = macros\nrun = net\nunused = [ a = Nothing() ]\n"
                  "macros = [\n"
                  "  Affine(in, rows) { W = Parameter(rows, 0, init=Uniform); B = Parameter(rows)\n"
                  "                     P = Plus(Times(w, IN), b);#no blank\n }\n"
                  "  Layer(in, rows=2) = [ Affine = affine(in, rows); layer = Tanh(Affine); S = "
                  "Exp(in) ]\n"
                  "  Both(a, b) = RowStack(a, b, a)\n"
                  "]\n"
                  "net = [\n"
                  "  x = Input(6, tag=feature); idle = 3\n"
                  "  L1 = Layer(x, rows=$Wide$)\n"
                  "  z = Both(L1, L1.Affine.P, tag=Output)\n"
                  "  total = SumElements(z)\n"
                  "  CriteriaNodes = (total)\n"
                  "]\n"));
    assert_string_equal(parameters(), "L1.Affine.W 7x6, L1.Affine.B 1x7");
    assert_string_equal(tutti_graph_describe(graph, node("z").inputs[0]).name, "L1.layer");
    assert_int_equal(node("z").dim, 21);
    assert_int_equal(node("z").roles, TUTTI_ROLE_OUTPUT);
    assert_int_equal(node("total").roles, TUTTI_ROLE_LOSS);
    assert_string_equal(notices(), "a.ndl:12: idle has no effect: the network does not use it\n");
}

static void ndl_takes_truth_in_any_spelling(void **state) {
    (void)state;
    assert_ok(ndl("x = Input(6); z = SumElements(Times(A, Times(B, x)), tag=criterion)\n"
                  "A = Parameter(2, 0, needGradient=\"false\")\n"
                  "B = Parameter(2, 0, computeGradient=True)"));
    assert_close(node("A").rate_multiplier, 0, 0);
    assert_close(node("B").rate_multiplier, 1, 0);
}

static void ndl_may_stand_in_the_config(void **state) {
    (void)state;
    assert_ok(build("train = [ NDLNetworkBuilder = [ run = net; networkDescripton = a\n"
                    "  net = [ n = 2; x = Input(n); s = SumElements(x, tag=Criteria) ] ] ]",
                    "train=[NDLNetworkBuilder=[net=[n=5]]]"));
    assert_int_equal(node("x").dim, 5);
    assert_contains(notices(), "did you mean 'networkDescription'?");
}

static void faults_of_ndl_name_its_file(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"x = Input(3\n", "a.ndl:1: expected ',' or ')', but found the end"},
        {"run = nets", "a.ndl:1: there is no section nets = [ ]"},
        {"\nx = Input($Narrow$)", "a.ndl:2: the variable $Narrow$ is not defined"},
        {"F(a) { b = Sigmod(a) }\nx = Input(3)\ny = F(x)",
         "a.ndl:1: there is no macro or function 'Sigmod'; did you mean 'Sigmoid'? (in F, called "
         "at "
         "a.ndl:3)"},
        {"F(a) { b = F(a) }\ny = F(1)", "takes too much"},
        {"F(a) { b = c.d }\nc = F(1)", "the record has no field 'd'"},
        {"F(a) { b = c }\nc = F(1)", "takes too much"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(ndl(cases[i][0]), TUTTI_ERR_USAGE, cases[i][1]);
    assert_fails(ndl("ce = sequenceWithSoftmax(a, b, c)"), TUTTI_ERR_UNSUPPORTED, "lattices");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_have_their_values),
        cmocka_unit_test(parameters_are_named_by_their_path),
        cmocka_unit_test(initializers_follow_the_inferred_sizes),
        cmocka_unit_test(the_first_listed_criterion_is_the_loss),
        cmocka_unit_test(inputs_lie_along_their_axes),
        cmocka_unit_test(overrides_replace_fields_and_idle_ones_are_told),
        cmocka_unit_test(includes_are_read_as_people_save_them),
        cmocka_unit_test(faults_name_the_line_and_the_calls),
        cmocka_unit_test(what_tutti_lacks_is_refused_by_name),
        cmocka_unit_test(runaways_are_refused),
        cmocka_unit_test(ndl_has_macros_and_ignores_case),
        cmocka_unit_test(ndl_takes_truth_in_any_spelling),
        cmocka_unit_test(ndl_may_stand_in_the_config),
        cmocka_unit_test(faults_of_ndl_name_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, drop_graph);
}
