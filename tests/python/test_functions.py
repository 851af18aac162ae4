"""Functions, inference and custom ops on one worker, judged by NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import networks
import tutti
from tutti import layers, learners

RNG = np.random.default_rng(0)
X, Y, W = RNG.normal(size=(20, 3)), RNG.normal(size=(20, 2)), RNG.normal(size=(2, 3))


@pytest.fixture
def linear():
    x, y, w = tutti.input(3, name="x"), tutti.input(2, name="y"), tutti.parameter((2, 3))
    w.value = W
    return x, y, w, tutti.squared_error(w @ x, y)


@pytest.mark.parametrize(
    ("batch", "rows"),
    [(None, slice(None)), (7, slice(7)), (slice(3, 9), slice(3, 9)), ([4, 4, 19], [4, 4, 19])],
)
def test_reductions_of_the_chosen_rows(batch, rows):
    x = tutti.input(3)
    modes = ["mean", "sum", "min", "max", "product", "gather"]
    found = tutti.function([x], [(x, mode) for mode in modes])(X, batch=batch, num_slices=2)
    wanted = [f(X[rows], axis=0) for f in (np.mean, np.sum, np.min, np.max, np.prod)] + [X[rows]]
    for a, b in zip(found, wanted, strict=True):
        assert_allclose(a, b, rtol=1e-5, atol=1e-6)


def test_gradients_and_updates_see_the_old_values(linear):
    x, y, w, loss = linear
    rate = tutti.constant(0)
    (gradient,) = tutti.gradients(loss, [w])
    step = tutti.function([x, y], [loss, gradient], {w: w - rate * gradient}, broadcast=[rate])
    found_loss, found = step(X, Y, 0.25, num_slices=3)
    errors = X @ W.T - Y
    assert found_loss == pytest.approx((errors**2).sum(axis=1).mean())
    assert_allclose(found, 2 * errors.T @ X / 20, atol=1e-5)
    assert_allclose(w.value, W - 0.25 * found, atol=1e-6)


def test_a_broadcast_input_serves_every_row():
    x, shift = tutti.input(3), tutti.input(3)
    function = tutti.function([shift, x], (x + shift, "gather"), broadcast=[shift])
    assert_allclose(function([1, 2, 3], X, batch=[5, 6]), X[5:7] + np.array([1, 2, 3]), atol=1e-6)


def test_a_wrong_shape_is_refused_with_its_name_and_both_shapes(linear):
    x, y, _, loss = linear
    with pytest.raises(ValueError, match=r"'y' takes the shape \(rows, 2\).* shape \(20, 3\)"):
        tutti.function([x, y], loss)(X, X)


def test_a_stream_gives_what_the_whole_sequence_does():
    x = tutti.input(3, sequence=True)
    model = tutti.Model(layers.Sequential([layers.TDNN(4, 3, causal=True), layers.LSTM(4)])(x))
    stream = model.stream()
    for _ in range(2):
        chunks = [stream(chunk) for chunk in np.split(X, [1, 1, 17])]
        assert_allclose(np.concatenate(chunks), model(X), atol=1e-6)
        stream.restart()


def test_threads_share_a_model():
    model = tutti.Model(networks.Classifier(layers.GRU(8), sequence=True).z)
    data = [networks.rows(n, n)["features"] for n in range(1, 40)]
    with ThreadPoolExecutor(4) as pool:
        for found, given in zip(pool.map(model, data), data, strict=True):
            assert_array_equal(found, model(given))


def test_a_custom_op_trains_as_the_built_in_one_does(tmp_path):
    product = tutti.custom_op(
        "my_times", lambda x, w: x @ w.T, lambda dy, y, x, w: (dy @ w, dy.T @ x), n_inputs=2, dim=5
    )
    results = []
    for apply in (lambda x, w: w @ x, product):
        net = networks.Classifier(lambda x, f=apply: f(layers.Dense(4)(x), tutti.parameter((5, 4))))
        trainer = net.trainer(learners.sgd(net.parameters, lr=0.5), minibatch_size=8)
        trainer.fit(networks.rows(32), path=tmp_path / "model", resume=False)
        results.append(tutti.load(tmp_path / "model")(networks.rows(4)))
    assert_allclose(*results, atol=1e-5)


def test_a_custom_ops_exception_reaches_the_caller():
    x = tutti.input(3)
    with pytest.raises(ZeroDivisionError):
        tutti.custom_op("fails", lambda x: 1 / 0)(x).eval({x: X})
    with pytest.raises(tutti.UsageError, match=r"shape \(20, 3\), but has \(20, 2\)"):
        tutti.custom_op("is_short", lambda x: x[:, :2])(x).eval({x: X})
