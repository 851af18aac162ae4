"""Nodes, ops and layers, judged by NumPy."""

import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import harness
import tutti
from tutti import layers

RNG = np.random.default_rng(0)
A, B = RNG.uniform(0.5, 2, size=(2, 4, 2, 3))
W = RNG.normal(size=(5, 3))


@pytest.mark.parametrize(
    "formula",
    [
        "a + b - 2",
        "1 + 2 * a - b * 3",
        "(3 - a) / b + 1 / a + a / 4",
        "abs(-a * b)",
        "a**2 + a**3 + a**0.5 + a**-2 + a**1.5 + a**0 + (-a) ** 5",
        "np.float32(2) * a + np.int64(1)",
    ],
)
def test_operators(formula):
    a, b = tutti.input((2, 3)), tutti.input((2, 3))
    assert_allclose(
        eval(formula).eval({a: A, b: B}), eval(formula, {"a": A, "b": B, "np": np}), atol=1e-5
    )


def test_products_and_slices():
    a = tutti.input((2, 3))
    assert_allclose((tutti.constant(W) @ a).eval({a: A}), A @ W.T, atol=1e-6)
    assert_allclose((a @ tutti.constant(W.T)).eval({a: A}), A @ W.T, atol=1e-6)
    assert_allclose((tutti.constant(W) @ tutti.constant(W.T)).eval(), W @ W.T, atol=1e-6)
    assert_allclose(a[-1, 1:].eval({a: A}), A[:, -1:, 1:], rtol=1e-6)
    assert_allclose(a[..., :2].eval({a: A}), A[..., :2], rtol=1e-6)


def test_a_loop():
    x = tutti.input(2, sequence=True)
    before = tutti.placeholder(x)
    total = tutti.bind(before, x + tutti.past_value(before))
    data = [RNG.normal(size=(n, 2)) for n in (3, 0, 5)]
    for found, given in zip(total.eval({x: data}), data, strict=True):
        assert_allclose(found, given.cumsum(axis=0), atol=1e-6)


def test_a_refused_loop_can_be_closed_otherwise():
    x = tutti.input(2, sequence=True)
    before = tutti.placeholder(x)
    with pytest.raises(tutti.UsageError, match="would depend on itself"):
        tutti.bind(before, x + before)
    tutti.bind(before, x + tutti.past_value(before))


@pytest.mark.parametrize(
    ("layer", "shape", "lengths"),
    [
        (layers.Dense(7, "relu"), (4, 7), [6, 3]),
        (layers.Embedding(7), (4, 7), [6, 3]),
        (layers.LSTM(4, projection=3, peepholes=True, direction="both_ways"), (6,), [6, 3]),
        (layers.GRU(4, reset_after=True, init=tutti.normal(0.1)), (4,), [6, 3]),
        (layers.TDNN(5, 3, tutti.relu, stride=2), (5,), [3, 2]),
        (layers.Convolution(5, (3, 2)), (3, 5), [6, 3]),
        (layers.Pooling(2), (2, 2), [3, 2]),
        (layers.LayerNorm(), (4, 2), [6, 3]),
        (layers.BatchNorm(), (4, 2), [6, 3]),
        (layers.Attention(2, causal=True), (8,), [6, 3]),
        (layers.Residual(layers.Dense(3)), (4, 3), [6, 3]),
        (layers.StatisticsPooling(), (4, 4), [4, 4]),
    ],
)
def test_layers_run_and_survive_saving(layer, shape, lengths, tmp_path):
    x = tutti.input((4, 2), sequence=True)
    y = layer(x)
    data = [RNG.normal(size=(n, 4, 2)) for n in (6, 3)]
    found = y.eval({x: data})
    assert y.shape == shape
    assert [len(sequence) for sequence in found] == lengths
    tutti.Model(y).save(tmp_path / "model")
    loaded = tutti.load(tmp_path / "model")
    assert loaded.inputs[0].shape == (4, 2)
    assert_array_equal(np.concatenate(loaded(data)), np.concatenate(found))
    rebuilt = tutti.Model(loaded.outputs[0] * 2)
    assert_array_equal(np.concatenate(rebuilt(data)), 2 * np.concatenate(found))


def test_a_layer_shares_its_parameters_among_its_calls():
    a, b, layer = tutti.input(3), tutti.input(3), layers.Dense(5)
    z = layer(a) - layer(b)
    assert z.parameters == layer.parameters
    assert [(p.name, p.shape) for p in z.parameters] == [("dense1.W", (5, 3)), ("dense1.b", (1, 5))]
    z.parameters[0].value = W
    assert_allclose(z.eval({a: A[:, 0], b: B[:, 0]}), (A - B)[:, 0] @ W.T, atol=1e-6)
    with pytest.raises(tutti.UsageError, match=r"shape \(5, 3\), but this input needs \(5, 4\)"):
        layer(tutti.input(4))


def test_initial_values_follow_the_seed():
    def draw(seed):
        tutti.seed(seed)
        return [tutti.parameter((3, 4)).value for _ in range(2)]

    assert_array_equal(draw(1), draw(1))
    assert len({values.tobytes() for values in draw(1) + draw(2)}) == 4
    assert 0.25 < np.abs(draw(1)).max() <= 0.5


def test_shapes_are_checked_as_a_node_is_made():
    frames = tutti.subsample(tutti.input((2, 3), sequence=True), stride=2, name="half")
    with pytest.raises(
        tutti.UsageError, match="'half' is samples/2 x 2 x 3 and 'b' is samples x 3"
    ):
        frames + tutti.input(3, sequence=True, name="b")


def test_a_value_cannot_be_changed_in_place_by_mistake():
    with pytest.raises(ValueError, match="read-only"):
        tutti.parameter(3).value[0] = 1


def test_the_package_has_every_layer_and_stream_of_the_library():
    headers = "".join(path.read_text() for path in (harness.ROOT / "include/tutti").iterdir())
    kinds = {layer._kind for layer in layers.Layer.__subclasses__()}
    assert kinds == set(re.findall(r"tutti_layer_(\w+)\(", headers))
    source = inspect.getsource(tutti.readers)
    for name in re.findall(r"^    TUTTI_STREAM_(\w+)", headers, re.MULTILINE):
        assert f'"{name.lower()}"' in source


def test_all_that_is_public_has_a_docstring():
    things = [getattr(tutti, name) for name in tutti.__all__]
    for module in (layers, tutti.learners, tutti.readers, tutti.sync):
        things += [
            x for x in vars(module).values() if getattr(x, "__module__", "") == module.__name__
        ]
    things += [
        x
        for cls in things
        if inspect.isclass(cls) and not cls.__name__.startswith("_")
        for x in vars(cls).values()
        if inspect.isfunction(x)
    ]
    assert [x for x in things if not x.__doc__ and not x.__name__.startswith("_")] == []
