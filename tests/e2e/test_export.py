"""`tutti export` and `Model.export_onnx`. tests/oracle/test_onnx.py goes through the ops."""

import itertools
import json
import shutil

import numpy as np
import pytest

import tutti as package
from exported import BATCHES, CHUNKS, LENGTHS, Exported, assert_close, export
from harness import Corpus, run, tutti
from tutti import layers, ops


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    corpus = Corpus(tmp_path_factory.mktemp("export") / "corpus")
    run(corpus.config, "command=train")
    return corpus


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def test_a_hybrid_model_takes_stacked_frames_and_gives_its_default_output(trained, tmp_path):
    exported, model = (
        export(trained.model, tmp_path / "a b" / "m.onnx"),
        package.load(trained.model),
    )
    assert [(p.name, p.shape) for p in exported.inputs.values()] == [
        ("features", ["batch", "time", 24])
    ]
    assert list(exported.outputs) == ["ScaledLogLikelihood"]
    assert [node.name for node in model.inputs] == ["features"], "the priors need no labels"
    for length, batch in itertools.product(LENGTHS, BATCHES):
        x = noise(batch, length, 24)
        assert_close(exported({"features": x}), model(x.reshape(-1, 24)))
    assert json.loads(exported.metadata["tokens"])["labels"]["names"] == [f"s{i}" for i in range(5)]
    info = tutti("info", trained.model, "--json").objects[0]
    assert exported.metadata["params_hash"] == info["params_hash"]


def test_the_priors_are_a_node_like_any_other(trained, tmp_path):
    labels = np.concatenate([y for _, y in trained.utterances["train"].values()])
    priors = export(trained.model, tmp_path / "m.onnx", "--node", "prior")({})
    assert_close(priors, np.bincount(labels) / len(labels))


def test_several_nodes_keep_their_order(trained, tmp_path):
    flags = "--node", "prior", "--node", "ScaledLogLikelihood"
    exported = export(trained.model, tmp_path / "m.onnx", *flags)
    assert list(exported.outputs) == ["Prior", "ScaledLogLikelihood"]


def test_a_second_export_has_the_same_bytes_and_leaves_no_old_reference(trained, tmp_path):
    export(trained.model, tmp_path / "first.onnx")
    export(trained.model, tmp_path / "second.onnx", "--streaming")
    export(trained.model, tmp_path / "second.onnx")
    assert (tmp_path / "first.onnx").read_bytes() == (tmp_path / "second.onnx").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["m.txt"], "must end in .onnx"),
        (["m.onnx", "--waveform"], "trained on features and not on audio"),
        (["m.onnx", "--streaming", "--lengths"], "takes no lengths"),
        (["m.onnx", "--node", "absent"], "has no node 'absent'"),
        (["m.onnx", "--node", "features"], "would have the name 'features'"),
        (["m.onnx", "--node", "prior", "--streaming"], "nothing to stream"),
        (["/dev/null/m.onnx"], "/dev/null"),
    ],
)
def test_refusals_leave_nothing(trained, tmp_path, words, cause):
    assert cause in tutti("export", trained.model, *words, cwd=tmp_path, status=2).error
    assert not list(tmp_path.iterdir())


def test_a_model_is_not_written_without_its_reference(trained, tmp_path):
    (tmp_path / "m.reference").touch()
    assert "in the way" in tutti("export", trained.model, tmp_path / "m.onnx", status=2).error
    assert not (tmp_path / "m.onnx").exists()


def test_it_writes_through_a_link(trained, tmp_path):
    (tmp_path / "current.onnx").symlink_to("v1.onnx")
    export(trained.model, tmp_path / "current.onnx")
    assert (tmp_path / "current.onnx").is_symlink() and (tmp_path / "v1.onnx").is_file()


def test_it_never_replaces_the_model(trained, tmp_path):
    model = shutil.copy(trained.model, tmp_path / "m.onnx")
    assert "the model itself" in tutti("export", model, "m.onnx", cwd=tmp_path, status=2).error
    assert model.read_bytes() == trained.model.read_bytes()


def from_python(outputs, path, precision="float", **flags):
    model = package.Model(outputs, precision=precision)
    model.export_onnx(path, **flags)
    exported = Exported(path)
    exported.check_reference()
    return model, exported


@pytest.mark.parametrize(
    ("layer", "operator"),
    [
        (lambda: layers.LSTM(4, peepholes=True, stabilize=True), "LSTM"),
        (lambda: layers.LSTM(4, projection=3), "Scan"),
        (lambda: layers.GRU(4), "GRU"),
        (lambda: layers.GRU(4, stabilize=True), "Scan"),
    ],
)
def test_cells_are_onnxs_own_where_those_fit(tmp_path, layer, operator):
    _, exported = from_python(layer()(package.input(5, sequence=True)), tmp_path / "m.onnx")
    assert exported.operators & {"LSTM", "GRU", "Scan"} == {operator}


def test_outputs_keep_their_order_and_doubles_become_floats(tmp_path):
    hidden = layers.GRU(4)(package.input(5, sequence=True))
    outputs = [layers.Dense(3)(hidden), hidden]
    _, exported = from_python(outputs, tmp_path / "m.onnx", precision="double")
    assert [port.shape[-1] for port in exported.outputs.values()] == [3, 4]


def test_branches_that_look_ahead_wait_for_each_other(tmp_path):
    x = package.input(5, sequence=True, name="x")
    low = layers.TDNN(4, size=5, stride=3)(x)
    middle = layers.LSTM(4)(low + layers.TDNN(4, size=3, dilation=2)(low))
    causal = layers.Attention(heads=2, causal=True)(middle + ops.positions(middle))
    z = layers.LSTM(6, projection=4)(layers.TDNN(4, size=3, stride=2)(causal))
    model, exported = from_python(z, tmp_path / "m.onnx", streaming=True)
    assert exported.metadata["look_ahead"] == str(2 + 2 * 3 + 3)
    for length, chunk in itertools.product([1, 7, 60], CHUNKS):
        frames = noise(3, length, 5)
        parts = exported.stream({"x": frames}, chunk)
        assert_close(np.concatenate(parts, axis=1), np.array(model(list(frames))))
    counts = [part.shape[1] for part in exported.stream({"x": frames}, 1)]
    assert np.flatnonzero(counts).tolist() == [*range(11, 60, 6)]


def test_a_loop_waits_for_its_latest_input_and_may_compute_a_cells_gates(tmp_path):
    x = package.input(8, sequence=True, name="x")
    later = ops.placeholder(x)
    gates = layers.Dense(8)(ops.past_value(later, offset=2, initial=0.5) * x)
    ops.bind(later, ops.tanh(gates + ops.future_value(x, offset=3)))
    z = ops.make_op("lstm", "")(gates, package.parameter((8, 2)))
    model, exported = from_python(z, tmp_path / "m.onnx", streaming=True)
    frames = noise(3, 20, 8)
    for chunk in CHUNKS:
        parts = exported.stream({"x": frames}, chunk)
        assert_close(np.concatenate(parts, axis=1), np.array(model(list(frames))))


def test_a_custom_op_is_refused_by_name(tmp_path):
    twice = package.custom_op("twice_for_onnx", lambda x: 2 * x)
    model = package.Model(twice(package.input(3), name="mine"))
    with pytest.raises(package.UsageError, match=r"node 'mine' .*: ONNX cannot call a custom op"):
        model.export_onnx(tmp_path / "m.onnx")
