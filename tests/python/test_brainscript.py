"""The values of BrainScript's library, against the C layers and against PyTorch."""

import re

import numpy as np
import pytest
import torch
from torch.nn import functional

import harness
import tutti
from tutti import layers

DIM = 12
RNG = np.random.default_rng(0)
SEQUENCES = [RNG.normal(size=(n, DIM)) for n in (7, 1, 4)]
OTHERS = [RNG.normal(size=(n, DIM)) for n in (2, 5, 3)]


def make(folder, builder):
    """The model that action = edit saves, with all its parameters random."""
    (folder / "a.cntk").write_text(f"train = [ action = edit\n{builder}\n]\n")
    result = harness.run(folder / "a.cntk", f"outputModelPath={folder}/model")
    assert "WARNING" not in result.stderr
    model = tutti.load(folder / "model", precision="double", threads=1)
    rng = np.random.default_rng(1)
    for parameter in model.parameters:
        parameter.value = rng.normal(0, 0.4, parameter.value.shape).astype("f4")
    return model


def script(folder, fields):
    """`fields` make y from x, and perhaps from `other`, which has an axis of its own."""
    return make(
        folder,
        f"""BrainScriptNetworkBuilder = {{
            x = Input {{{DIM}}} ; other = Input {{{DIM}, dynamicAxis = 'text'}}
            {fields}
            loss = ReduceSum (y) ; criterionNodes = (loss) ; outputNodes = (y)
        }}""",
    )


def values(model):
    data = {"x": SEQUENCES, "other": OTHERS}
    found = model({node: data[node.name] for node in model.inputs})
    return np.concatenate([np.ravel(sequence) for sequence in found])


def attending(x):
    other = tutti.input(DIM, name="other", axis="text")
    return layers.Attention(3, name="m")(x, memory=other)


AS_IN_C = {
    "DenseLayer {5, activation = Tanh}": layers.Dense(5, "tanh", name="m"),
    "EmbeddingLayer {5}": layers.Embedding(5, name="m"),
    "TDNNLayer {5, 4, dilation = 2, stride = 3, activation = ReLU}": layers.TDNN(
        5, 4, dilation=2, stride=3, activation="relu", name="m"
    ),
    "TDNNLayer {5, 3, causal = true}": layers.TDNN(5, 3, causal=True, name="m"),
    "RecurrentLSTMLayer {5, goBackwards = true, initialState = 0}": layers.LSTM(
        5, direction="backwards", name="m"
    ),
    "RecurrentLSTMLayer {5, allowOptimizedEngine = true}": layers.LSTM(5, name="m"),
    "RecurrentLSTMLayer {3, cellShape = 5, usePeepholes = true, bidirectional = true,"
    " enableSelfStabilization = true, initialState = 0}": layers.LSTM(
        5, projection=3, peepholes=True, stabilize=True, direction="both_ways", name="m"
    ),
    "RecurrentGRULayer {5, enableSelfStabilization = true}": layers.GRU(
        5, stabilize=True, name="m"
    ),
    "RecurrentGRULayer {5, resetAfter = true, bidirectional = true}": layers.GRU(
        5, reset_after=True, direction="both_ways", name="m"
    ),
    "AttentionLayer {12, heads = 4, causal = true}": layers.Attention(4, causal=True, name="m"),
    "AttentionLayer {12, heads = 3, memory = other}": attending,
    "LayerNormalizationLayer {perElement = true}": layers.LayerNorm(name="m"),
    "BatchNormalizationLayer {}": layers.BatchNorm(name="m"),
    "ResidualLayer {Tanh}": layers.Residual(tutti.tanh, name="m"),
    "ResidualLayer {v => RowSlice (0, 5, v)}": layers.Residual(lambda v: v[:5], name="m"),
    "StatisticsPooling": layers.StatisticsPooling(),
}


@pytest.mark.parametrize("layer", AS_IN_C)
def test_a_layer_has_the_parameters_and_values_of_the_c_layer(tmp_path, layer):
    ours = script(tmp_path, f"m = {layer} ; y = m (x)")
    y = AS_IN_C[layer](tutti.input(DIM, name="x", sequence=True))
    theirs = tutti.Model(y, precision="double", threads=1)
    assert {p.name for p in ours.parameters} == {p.name for p in theirs.parameters}
    for parameter in theirs.parameters:
        parameter.value = ours.nodes[parameter.name].value
    np.testing.assert_allclose(values(ours), values(theirs), atol=1e-12)


def rnn(x, step, state, backwards=False):
    outputs = []
    for frame in x.flip(0) if backwards else x:
        state = step(frame, state)
        outputs.append(state)
    return torch.stack(outputs[::-1] if backwards else outputs)


def lstm(x, w, prefix, state=0.1):
    """PyTorch's own, whose second and third gates are the other way round."""
    cells = len(w[f"{prefix}H"]) // 4
    size = w[f"{prefix}H"].shape[1]
    module = torch.nn.LSTM(x.shape[1], cells, proj_size=size if size < cells else 0).double()
    order = torch.arange(4 * cells).reshape(4, cells)[[0, 2, 1, 3]].flatten()
    module.weight_ih_l0.data, module.weight_hh_l0.data = (w[prefix + n][order] for n in "WH")
    module.bias_ih_l0.data = w[f"{prefix}b"][order]
    module.bias_hh_l0.data.zero_()
    if size < cells:
        module.weight_hr_l0.data = w[f"{prefix}P"]
    if not isinstance(state, tuple):
        state = x.new_full((1, size), state), x.new_full((1, cells), state)
    return module(x, state)[0].detach()


def image(x):
    """CNTK's 3 : 2 : 2 is width, height and channels."""
    return x.reshape(-1, 2, 2, 3)


def sines(x):
    angles = torch.arange(len(x))[:, None] / 1e4 ** (torch.arange(0, DIM, 2).double() / DIM)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


IMAGE = "NewReshape (x, 3 : 2 : 2)"
AS_IN_PYTORCH = {
    "y = 2 * x - 1 / (3 + Abs (x)) .* -x / 4": lambda x, w: 2 * x + x / (3 + x.abs()) / 4,
    "y = Splice (ELU (x) : GELU (x) : Swish (x) : Softplus (x))": lambda x, w: torch.cat(
        [f(x) for f in (functional.elu, functional.gelu, functional.silu, functional.softplus)], 1
    ),
    "y = LeakyReLU (Log (Exp (x)), slope = 0.1) + Sqrt (Square (x))": lambda x, w: (
        functional.leaky_relu(x, 0.1) + x.abs()
    ),
    "y = LogPlus (Clip (-0.5, 1, x), LogSoftmax (x))": lambda x, w: (
        x.clamp(-0.5, 1).logaddexp(x.log_softmax(1))
    ),
    "y = Splice (array[1..20] (i => i * x))": lambda x, w: torch.cat(
        [i * x for i in range(1, 21)], 1
    ),
    "y = Log (ReLU (x))": lambda x, w: x.clamp(min=1e-37).log(),
    "y = Hardmax (x)": lambda x, w: functional.one_hot(x.argmax(1), DIM),
    "y = CosDistance (x, Tanh (x))": lambda x, w: functional.cosine_similarity(x, x.tanh()),
    "y = Logistic (Softmax (x), Sigmoid (x))": lambda x, w: functional.binary_cross_entropy(
        x.sigmoid(), x.softmax(1), reduction="none"
    ).sum(1),
    "y = CrossEntropyWithSoftmax (Softmax (-x), Pass (x), smoothing = 0.1)": lambda x, w: (
        functional.cross_entropy(x, (-x).softmax(1), reduction="none", label_smoothing=0.1)
    ),
    "A = Parameter (3, 5) ; B = Parameter (5, 12) ; y = A * B * x": lambda x, w: (
        x @ (w["A"] @ w["B"]).T
    ),
    "A = Parameter (12, 12) ; y = TransposeTimes (A, x)": lambda x, w: x @ w["A"],
    "A = Parameter (2, 12) ; B = Parameter (3, 12) ; y = RowStack (A : B) * x": lambda x, w: (
        x @ torch.cat([w["A"], w["B"]]).T
    ),
    f"y = ReduceLogSum (Slice (1, 0, {IMAGE}), axis = 3)": lambda x, w: (
        image(x)[..., 1:].logsumexp(1)
    ),
    f"y = Softmax (TransposeDimensions ({IMAGE}, 1, 3), axis = 2)": lambda x, w: (
        image(x).transpose(1, 3).softmax(2)
    ),
    f"g = ParameterTensor (1 : 1 : 2) ; y = {IMAGE} .* g": lambda x, w: (
        image(x) * w["g"][:, None, None]
    ),
    f"y = ConvolutionalLayer {{4, (3:1), pad = true, stride = (2:1)}} ({IMAGE})": lambda x, w: (
        functional.conv2d(
            image(x), w["y.W"].reshape(4, 1, 3, 2).permute(0, 3, 1, 2), w["y.b"], (1, 2), (0, 1)
        )
    ),
    f"y = MaxPoolingLayer {{(2:2)}} ({IMAGE}) + AveragePoolingLayer {{(2:2)}} ({IMAGE})": (
        lambda x, w: functional.max_pool2d(image(x), 2, 1) + functional.avg_pool2d(image(x), 2, 1)
    ),
    f"y = BatchNormalizationLayer {{spatialRank = 2}} ({IMAGE})": lambda x, w: (
        functional.batch_norm(image(x), x.new_zeros(2), x.new_ones(2), w["y.gain"], w["y.b"])
    ),
    "y = LayerNormalizationLayer {} (x)": lambda x, w: (
        functional.layer_norm(x, [DIM]) * w["y.gain"] + w["y.b"]
    ),
    "y = StabilizerLayer {} (x)": lambda x, w: x * functional.softplus(w["y.stabilizer"], 4),
    "y = AddPositions (x)": lambda x, w: x + sines(x),
    "S = BS.Sequences ; y = Parallel (MeanOverTime : SumOverTime : S.First : S.Last, Splice) (x)": (
        lambda x, w: torch.cat([x.mean(0), x.sum(0), x[0], x[-1]])
    ),
    "y = DelayLayer {T = -2} (x) + PastValue (0, x)": lambda x, w: (
        functional.pad(x, (0, 0, 0, 2))[2:] + functional.pad(x, (0, 0, 1, 0), value=0.1)[:-1]
    ),
    "W = Parameter (3, 0) ; R = Parameter (3, 0) ; s = Parameter (3)\n"
    "y = Tanh (W * x + R * FutureValue (Inferred, y, initialState = s))": lambda x, w: rnn(
        x, lambda frame, h: (w["W"] @ frame + w["R"] @ h).tanh(), w["s"], backwards=True
    ),
    "y = RecurrentLSTMLayer {3, cellShape = 5, trainInitialState = true} (x)": lambda x, w: lstm(
        x, w, "y.", (w["y.initial_h"][None], w["y.initial_c"][None])
    ),
    "state = { h = x + before.h ; c = state.h } ; before = BS.RNNs.PreviousHC (state)\n"
    "y = state.c": lambda x, w: x.cumsum(0) + 0.1,
    "y = RecurrentLSTMLayerStack {4 : 3} (x)": lambda x, w: lstm(lstm(x, w, "y.0."), w, "y.1."),
    "y = OptimizedRNNStack (ParameterTensor {0:0, initOutputRank = -1}, x, 3, numLayers = 2)": (
        lambda x, w: lstm(lstm(x, w, "y.0.", 0), w, "y.1.", 0)
    ),
    "y = RecurrentLSTMLayer {3, cellShape = 5, bidirectional = true} (x)": lambda x, w: torch.cat(
        [lstm(x, w, "y.forwards."), lstm(x.flip(0), w, "y.backwards.").flip(0)], 1
    ),
}


def weights(model):
    return {p.name: torch.tensor(p.value).double().squeeze(0) for p in model.parameters}


def assert_matches(model, formula):
    w = weights(model)
    expected = torch.cat([formula(torch.tensor(x), w).flatten() for x in SEQUENCES])
    np.testing.assert_allclose(values(model), expected, atol=1e-7)


@pytest.mark.parametrize("fields", AS_IN_PYTORCH)
def test_values_are_pytorchs(tmp_path, fields):
    assert_matches(script(tmp_path, fields), AS_IN_PYTORCH[fields])


NDL_LSTM = """NDLNetworkBuilder = [ run = net ; net = [
    Cell(in) {
        W = Parameter(20, 0) ; H = Parameter(20, 0) ; b = Parameter(20) ; P = Parameter(3, 5)
        gates = Plus(Plus(Times(W, in), b), Times(H, Delay(3, out, delayTime=1)))
        kept = ElementTimes(Sigmoid(RowSlice(10, 5, gates)), PastValue(0, c))
        c = Plus(kept, ElementTimes(Sigmoid(RowSlice(0, 5, gates)), Tanh(RowSlice(5, 5, gates))))
        out = Times(P, ElementTimes(Sigmoid(RowSlice(15, 5, gates)), Tanh(c)))
    }
    x = Input(12) ; L1 = Cell(x) ; L2 = Cell(L1, tag=output)
    loss = SumElements(L2, tag=criterion)
] ]"""


@pytest.mark.parametrize("delay", ["Delay(3, out", "Delay(3, 1, out"])
def test_lstms_that_are_written_out_in_ndl_are_pytorchs(tmp_path, delay):
    model = make(tmp_path, NDL_LSTM.replace("Delay(3, out", delay))
    assert_matches(model, lambda x, w: lstm(lstm(x, w, "L1."), w, "L2."))


TANGLED = """
    W = Parameter (3, 0) ; R = Parameter (3, 0) ; U = Parameter (2, 0) ; g = Parameter (1)
    s = Parameter (2)
    past = Splice (PastValue (3, a, timeStep = 2) : PastValue (2, b, initialState = s))
    a = Tanh (W * x + R * past)
    b = Exp (g) .* Sigmoid (U * a) + TransposeTimes (a, a)
    y = b + 0.5 * FutureValue (Inferred, y, defaultHiddenActivation = -1)
"""


def tangled(x, w):
    a, b = 2 * [x.new_full((3,), 0.1)], [w["s"]]
    for frame in x:
        a.append((w["W"] @ frame + w["R"] @ torch.cat([a[-2], b[-1]])).tanh())
        b.append(w["g"].exp() * (w["U"] @ a[-1]).sigmoid() + a[-1] @ a[-1])
    return rnn(torch.stack(b[1:]), lambda now, later: now + 0.5 * later, -1, backwards=True)


def test_a_step_through_loops_is_pytorchs_gradient_times_each_multiplier(tmp_path):
    fields = TANGLED.replace("(2, 0)", "(2, 0, learningRateMultiplier = 0.25)")
    model = script(tmp_path, fields.replace("(1)", "(1, needsGradient = false)"))
    w = weights(model)
    for value in w.values():
        value.requires_grad_()
    sum(tangled(torch.tensor(x), w).sum() for x in SEQUENCES).backward()
    learner = tutti.learners.sgd(model.parameters, lr_per_sample=1)
    trainer = tutti.Trainer(model.outputs, model.loss, learners=learner, precision="double")
    trainer.step({model.nodes["x"]: SEQUENCES})
    for p in model.parameters:
        step = {"U": 0.25, "g": 0}.get(p.name, 1) * w[p.name].grad
        np.testing.assert_allclose(p.value.squeeze(), (w[p.name] - step).detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("call", "n_cells"),
    [
        ("RecurrentLSTMP (3, cellDim = 5, x, previousHook = BS.RNNs.NextHC).h", 1),
        (
            "RecurrentLSTMPStack (3 : 4, x, cellDims = 5 : 5, enableSelfStabilization = true)[1].h",
            2,
        ),
        ("RecurrentBidirectionalLSTMPStack (3 : 4, x)[1].h", 4),
    ],
)
def test_cntks_older_lstms_reach_the_fused_cell(tmp_path, call, n_cells):
    ops = [node.op for node in script(tmp_path, f"y = BS.RNNs.{call}").nodes.values()]
    assert (ops.count("lstm"), ops.count("placeholder")) == (n_cells, 0)


def test_the_manual_names_all_of_the_library():
    page = (harness.ROOT / "docs" / "brainscript.md").read_text()
    library = harness.ROOT / "src" / "cntk" / "script" / "library"
    text = "".join(path.read_text() for path in library.glob("*.bs"))
    names = set(re.findall(r"^([A-Z]\w*) [(=]", text, re.MULTILINE))
    assert len(names) > 100
    assert names - set(re.findall(r"\w+", page)) == set()
