"""Weights to and from PyTorch, judged by its own modules after a strict load_state_dict."""

import numpy as np
import pytest
import torch
from torch import nn

import tutti
from harness import ROOT, Corpus, run
from tutti import layers

safetensors = pytest.importorskip("safetensors.torch")

FRAMES, DIM = 9, 6


def first(module, x):
    return module(x)[0]


def over_time(module, x):
    return module(x.T[None])[0].T


def in_time_and_frequency(module, x):
    return module(x.reshape(FRAMES, 3, 2).permute(2, 0, 1)[None])[0].permute(1, 2, 0)


def on_images(module, x):
    return module(x.reshape(FRAMES, 3, 2, 1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def shaped(layer, *shape):
    return lambda x: layer(tutti.reshape(x, shape))


def narrower_memory(x):
    return layers.Attention(2, name="m")(x, memory=x[:4])


# For each: tutti's layer, PyTorch's module, and how that is called on frames x values.
CASES = {
    "linear": (lambda: layers.Dense(4, name="m"), lambda: nn.Linear(DIM, 4), nn.Linear.__call__),
    "embedding": (
        lambda: layers.Embedding(4, name="m"),
        lambda: nn.Embedding(DIM, 4),
        lambda m, x: x @ m(torch.arange(DIM)),
    ),
    "conv1d": (
        lambda: layers.TDNN(4, 3, dilation=2, stride=2, name="m"),
        lambda: nn.Conv1d(DIM, 4, 3, stride=2, padding=2, dilation=2),
        over_time,
    ),
    "conv2d in time": (
        lambda: shaped(layers.Convolution(4, (3, 2), name="m"), 3, 2),
        lambda: nn.Conv2d(2, 4, (3, 2), padding=(1, 0)),
        in_time_and_frequency,
    ),
    "conv2d on images": (
        lambda: shaped(layers.Convolution(4, (2, 3), padding=1, name="m"), 3, 2, 1),
        lambda: nn.Conv2d(1, 4, (2, 3), padding=1),
        on_images,
    ),
    "lstm": (lambda: layers.LSTM(5, name="m"), lambda: nn.LSTM(DIM, 5), first),
    "lstm both ways, projected": (
        lambda: layers.LSTM(5, projection=3, direction="both_ways", name="m"),
        lambda: nn.LSTM(DIM, 5, proj_size=3, bidirectional=True),
        first,
    ),
    "gru both ways": (
        lambda: layers.GRU(5, reset_after=True, direction="both_ways", name="m"),
        lambda: nn.GRU(DIM, 5, bidirectional=True),
        first,
    ),
    "layer norm": (
        lambda: layers.LayerNorm(name="m"),
        lambda: nn.LayerNorm(DIM),
        nn.Module.__call__,
    ),
    "batch norm": (
        lambda: layers.BatchNorm(name="m"),
        lambda: nn.BatchNorm1d(DIM),
        nn.Module.__call__,
    ),
    "attention": (
        lambda: layers.Attention(2, name="m"),
        lambda: nn.MultiheadAttention(DIM, 2),
        lambda m, x: m(x, x, x)[0],
    ),
    "attention to another size": (
        lambda: narrower_memory,
        lambda: nn.MultiheadAttention(DIM, 2, kdim=4, vdim=4),
        lambda m, x: m(x, x[:, :4], x[:, :4])[0],
    ),
}


def model_of(*steps, precision="float"):
    x = tutti.input(DIM, sequence=True, name="x")
    return tutti.Model(layers.Sequential(steps)(x), precision=precision)


def scramble(module):
    """So that no bias is 0 and no gain is 1."""
    torch.manual_seed(0)
    for value in module.state_dict().values():
        if value.is_floating_point():
            value.uniform_(0.05, 0.6).mul_(1 if value.ndim == 1 else value.sub(0.3).sign())
    return module.eval()


def assert_same_outputs(model, function, dim=DIM):
    x = np.random.default_rng(0).normal(size=(FRAMES, dim)).astype("f4")
    with torch.no_grad():
        expected = function(torch.from_numpy(x)).numpy()
    assert expected.std() > 0.01
    np.testing.assert_allclose(model(x), expected, atol=2e-5)


@pytest.mark.parametrize("case", CASES)
def test_a_module_and_its_layer_agree_in_both_directions(case, tmp_path):
    make_layer, make_module, call = CASES[case]
    model, theirs = model_of(make_layer()), scramble(nn.ModuleDict({"m": make_module()}))
    safetensors.save_file(theirs.state_dict(), tmp_path / "in.safetensors")
    model.load_layers(tmp_path / "in.safetensors", load="m")
    assert_same_outputs(model, lambda x: call(theirs["m"], x))

    rng = np.random.default_rng(1)
    for node in model.nodes.values():
        if isinstance(node, tutti.Stored):
            node.value = node.value * rng.uniform(0.5, 1.5, node.shape)
    model.export_safetensors(tmp_path / "out.safetensors")
    fresh = nn.ModuleDict({"m": make_module()}).eval()
    fresh.load_state_dict(safetensors.load_file(tmp_path / "out.safetensors"), strict=True)
    assert_same_outputs(model, lambda x: call(fresh["m"], x))


def test_a_stack_and_a_wrapper_are_renamed(tmp_path):
    stack = scramble(nn.LSTM(DIM, 5, num_layers=2, bidirectional=True))
    safetensors.save_file(stack.state_dict(prefix="module.rnn."), tmp_path / "w")
    model = model_of(*(layers.LSTM(5, direction="both_ways", name=name) for name in ("rnn", "top")))
    model.load_layers(tmp_path / "w", load="*", rename={"module": "", "module.rnn_l1": "top"})
    assert_same_outputs(model, lambda x: first(stack, x))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_types_are_read_exactly(dtype, tmp_path):
    scales = torch.tensor([1e-7, 1e-5, 1e-2, 1, 1e2, 1e4], dtype=torch.float64)
    weight = (torch.linspace(-3, 3, 40 * DIM, dtype=torch.float64).view(40, DIM) * scales).to(dtype)
    safetensors.save_file({"m.weight": weight}, tmp_path / "w")
    model = model_of(layers.Dense(40, name="m"), precision="double")
    model.load_layers(tmp_path / "w")
    model.export_safetensors(tmp_path / "again")
    assert torch.equal(safetensors.load_file(tmp_path / "again")["m.weight"], weight.double())


@pytest.mark.parametrize(
    ("layer", "module", "odd"),
    [
        (layers.LSTM(5, peepholes=True, name="m"), nn.LSTM(DIM, 5), "m.peephole_f"),
        (layers.GRU(5, name="m"), nn.GRU(DIM, 5), "m.H_candidate"),
    ],
)
def test_what_has_no_twin_is_said_and_kept(layer, module, odd, tmp_path):
    model = model_of(layers.Dense(DIM, name="d"), layer)
    with pytest.warns(tutti.TrainingWarning, match=f"no place for.*{odd}"):
        model.export_safetensors(tmp_path / "out")
    exported = safetensors.load_file(tmp_path / "out")
    np.testing.assert_array_equal(exported[odd], model.nodes[odd].value.squeeze())
    model.load_layers(tmp_path / "out", load="*")

    theirs = nn.ModuleDict({"d": nn.Linear(DIM, DIM), "m": module})
    safetensors.save_file(theirs.state_dict(), tmp_path / "in")
    with pytest.warns(tutti.TrainingWarning, match="PyTorch's modules have nothing like m"):
        model.load_layers(tmp_path / "in")


def test_a_fresh_stabiliser_changes_nothing(tmp_path):
    theirs = scramble(nn.LSTM(DIM, 5, proj_size=3))
    safetensors.save_file(theirs.state_dict(), tmp_path / "w")
    model = model_of(layers.LSTM(5, projection=3, stabilize=True, name="m"))
    with pytest.warns(tutti.TrainingWarning, match="m.stabilizer_h, m.stabilizer_p"):
        model.load_layers(tmp_path / "w", rename={"": "m"})
    assert_same_outputs(model, lambda x: first(theirs, x))


def test_an_lstm_with_a_matrix_for_each_gate_is_one_module(tmp_path):
    corpus = Corpus(tmp_path / "corpus")
    builder = "rnnType=LSTM; recurrentLayer=1; applyMeanVarNorm=false; needPrior=false"
    overrides = f"train=[SimpleNetworkBuilder=[{builder}]; SGD=[maxEpochs=1]]", "frameMode=false"
    run(corpus.config, "command=train", *overrides)
    model = tutti.load(corpus.model)
    for gate in "IFO":
        model.nodes[f"WC{gate}0"].value = 0
    with pytest.warns(tutti.TrainingWarning, match="WCI0, WCF0, WCO0$|starts at") as heard:
        model.export_safetensors(tmp_path / "w")
    assert "starts at 0.1" in str(heard[0].message)
    assert len(heard) == 2
    state = (torch.full((1, 16), 0.1),) * 2
    theirs = nn.ModuleDict({"WHI0": nn.LSTM(24, 16), "W1": nn.Linear(16, 5, bias=False)})
    weights = safetensors.load_file(tmp_path / "w")
    theirs.load_state_dict({name: w for name, w in weights.items() if not name.startswith("WC")})
    assert_same_outputs(model, lambda x: theirs["W1"](theirs["WHI0"](x, state)[0]), 24)


BRAINSCRIPT = """train = [
    startFrom = "$Start$"; freezeLayers = net; renameLayers = "-> net"
    SimpleNetworkBuilder = default; frameMode = false; SGD = [ maxEpochs = 1 ]
    BrainScriptNetworkBuilder = {
        features = Input {24}; labels = Input {5}
        net = {
            tdnn = TDNNLayer {8, 3}
            bn = BatchNormalizationLayer {}
            conv = ConvolutionalLayer {3, (3:1), pad = true}
            lstm = RecurrentLSTMLayer {4, cellShape = 6, bidirectional = true, initialState = 0}
            gru = RecurrentGRULayer {8, resetAfter = true}
            attend = AttentionLayer {8, heads = 2}
            norm = LayerNormalizationLayer {perElement = true}
        }
        output = LinearLayer {5}
        image = Op ('reshape', net.bn (net.tdnn (features)), shape = 2 : 1 : 4)
        flat = Op ('reshape', net.conv (image), shape = 12)
        z = output (net.norm (net.attend (net.gru (net.lstm (flat)))))
        criterionNodes = (CrossEntropyWithSoftmax (labels, z)); outputNodes = (z)
    }
]"""


def test_a_brainscript_network_starts_from_pytorch_and_goes_back(tmp_path):
    m = nn.ModuleDict(
        {
            "tdnn": nn.Conv1d(24, 8, 3, padding=1),
            "bn": nn.BatchNorm1d(8),
            "conv": nn.Conv2d(2, 3, (1, 3), padding=(0, 1)),
            "lstm": nn.LSTM(12, 6, proj_size=4, bidirectional=True),
            "gru": nn.GRU(8, 8),
            "attend": nn.MultiheadAttention(8, 2),
            "norm": nn.LayerNorm(8),
        }
    )
    safetensors.save_file(scramble(m).state_dict(), tmp_path / "start")
    corpus = Corpus(tmp_path / "corpus")
    said = run(corpus.config, "command=train", f"Start={tmp_path}/start", BRAINSCRIPT).stderr
    assert "Left fresh: output\n" in said
    assert "Not used" not in said
    model = tutti.load(corpus.model)
    model.export_safetensors(tmp_path / "end")
    theirs = nn.ModuleDict({"net": m, "output": nn.Linear(8, 5)})
    before = {name: value.clone() for name, value in m.state_dict().items()}
    theirs.load_state_dict(safetensors.load_file(tmp_path / "end"))
    for name in ("bn.running_var", "conv.weight", "attend.in_proj_weight"):
        assert torch.equal(m.state_dict()[name], before[name])

    def call(x):
        x = m["conv"](m["bn"](over_time(m["tdnn"], x)).reshape(FRAMES, 2, 1, 4)).flatten(1)
        x = first(m["gru"], first(m["lstm"], x))
        return theirs["output"](m["norm"](m["attend"](x, x, x)[0]))

    assert_same_outputs(model, call, 24)


def test_layers_of_one_default_name_are_told_apart(tmp_path):
    x = tutti.input(DIM)
    model = tutti.Model(layers.Dense(2)(x) + layers.Dense(2)(x))
    model.export_safetensors(tmp_path / "w")
    names = {f"{layer}.{part}" for layer in ("dense1", "dense1_2") for part in ("weight", "bias")}
    assert safetensors.load_file(tmp_path / "w").keys() == names


@pytest.mark.parametrize(
    ("weight", "complaint"),
    [
        (torch.zeros(DIM, 4), "'b.weight' is 6 x 4, but the network's 'b.W' needs 4 x 6"),
        (torch.zeros(4, DIM, dtype=torch.int8), "'b.weight' is of type I8"),
        (torch.full((4, DIM), torch.inf, dtype=torch.float16), "'b.W' are not all finite"),
        (torch.full((4, DIM), 1e300, dtype=torch.float64), "'b.W' are not all finite"),
    ],
)
def test_a_file_that_is_refused_changes_nothing(weight, complaint, tmp_path):
    model = model_of(layers.Dense(DIM, name="a"), layers.Dense(4, name="b"))
    before = model.nodes["a.W"].value
    safetensors.save_file({"a.weight": torch.ones(DIM, DIM), "b.weight": weight}, tmp_path / "w")
    with pytest.raises(tutti.Error, match=complaint):
        model.load_layers(tmp_path / "w")
    np.testing.assert_array_equal(model.nodes["a.W"].value, before)


def test_a_pickle_is_not_opened(tmp_path):
    torch.save(nn.Linear(DIM, 4).state_dict(), tmp_path / "w.pt")
    with pytest.raises(tutti.DataError, match=r"safetensors\.torch\.save_file"):
        model_of(layers.Dense(4)).load_layers(tmp_path / "w.pt")


@pytest.mark.parametrize("name", ["model", "model.ckp", "model.ckp.worker1"])
def test_safetensors_opens_the_stored_files_of_every_kind(name):
    from safetensors.numpy import load_file

    arrays = load_file(ROOT / "tests" / "e2e" / "formats" / "1" / name)
    assert any(key.endswith("W0") for key in arrays)
