"""Mistakes raise exceptions that say what is wrong, and leave the process in working order."""

import contextlib
import copy
import inspect
import random

import numpy as np
import pytest

import networks
import tutti
from networks import Classifier, rows
from tutti import layers, learners, readers, sync


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUTTI_CACHE", "none")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("tutti.input(0)", "positive whole numbers, not 0"),
        ("tutti.input(3, name='a\\0b')", "null character"),
        ("net.x + np.ones(5)", "wrap it in tutti.constant"),
        ("tutti.softmax(net.x, axes=1)", "no setting 'axes'; the nearest is 'axis'"),
        ("tutti.relu()", "takes 1 inputs, not 0"),
        ("layers.LSTM(4)(net.x)", "frames"),
        (
            "layers.LSTM(4, peephole=True)(net.x)",
            "no option 'peephole'; the nearest is 'peepholes'",
        ),
        ("layers.LSTM(4, direction='up')(net.x)", "one of 'forwards', 'backwards', 'both_ways'"),
        ("layers.Dense(-1)(net.x)", "'outputs' cannot be -1"),
        ("learners.sgd(net.parameters)", "needs a rate"),
        ("learners.sgd(net.parameters, lr=1, lr_per_sample=1)", "only one of"),
        ("learners.sgd(net.z, lr=1)", "no parameter"),
        ("learners.sgd(net.parameters, lr=1, sync=sync.gradients)", "such as sync.gradients"),
        ("net.trainer(learners.sgd(net.parameters, lr=1, epsilon=1))", "cannot use the option"),
        ("net.trainer(learners.sgd(Classifier().parameters, lr=1))", "not in this network"),
        ("tutti.Trainer(net.z, net.z, learners=learners.sgd(net.parameters, lr=1))", "one value"),
        ("trainer.step(rows(4)['features'])", "a dict from inputs to arrays"),
        ("trainer.step({'features': rows(4)['features']})", "no array for the input 'labels'"),
        ("trainer.step({Classifier().x: np.ones((4, 5))})", "none of the inputs 'features'"),
        ("trainer.step({net.z: np.ones((4, 3))})", "no input"),
        ("trainer.step(rows(4) | {'labels': [0, 1, 2]})", "4 rows and 'labels' has 3"),
        ("trainer.step(rows(2) | {'labels': [0, 3]})", "row 1 of 'labels' is class 3"),
        ("trainer.step(rows(2) | {'labels': ['a', 'b']})", "'labels' must be .* real numbers"),
        ("trainer.step(rows(2) | {'features': np.ones((2, 5, 1))})", r"shape \(2, 5, 1\)"),
        ("trainer.step(rows(2) | {'features': np.full((2, 5), np.nan)})", "row 0 of 'features'"),
        ("Classifier(sequence=True).trainer().step(rows(4))", "takes a list of sequences"),
        ("trainer.fit(iter([rows(4)]), epochs=2)", "a generator lasts for one epoch"),
        ("trainer.fit(rows(4), epoch_size=2)", "takes no option 'epoch_size'"),
        ("trainer.fit(rows(0))", "no samples"),
        ("trainer.restore('absent')", "absent"),
        ("tutti.load('absent')", "absent"),
        ("readers.Reader({'x': readers.ctf('absent', 3)})", "absent"),
        ("tutti.function([net.x], net.loss)", "needs <input 'labels'"),
        (
            "tutti.function([net.x], net.z)(np.ones((4, 5)), batch=[4])",
            "item 4, but the data has 4",
        ),
        (
            "setattr(net.parameters[0], 'value', np.ones(25))",
            r"\(5, 5\), but its array has \(25,\)",
        ),
        ("copy.deepcopy(trainer)", "cannot be copied"),
    ],
)
def test_mistakes(mistake, message):
    net = Classifier()
    trainer = net.trainer()
    with pytest.raises(tutti.Error, match=message):
        eval(mistake, globals() | {"copy": copy}, {"net": net, "trainer": trainer})
    assert Classifier().trainer().step(rows(4)).samples == 4


def test_a_closed_trainer_refuses_all_but_closing():
    with Classifier().trainer() as trainer:
        trainer.step(rows(4))
    trainer.close()
    for call in (lambda: trainer.step(rows(4)), lambda: trainer.save("model"), trainer.summarize):
        with pytest.raises(tutti.UsageError, match="closed"):
            call()


@pytest.mark.parametrize("on_reader", [False, True])
def test_a_listener_may_save_but_not_close(on_reader):
    def listener(event):
        if event.kind == "epoch":
            trainer.save("model")
            trainer.close()

    trainer = Classifier(sequence=True).trainer(progress=listener)
    data = (
        networks.ctf_reader(networks.write_ctf("a.ctf", 4)) if on_reader else networks.sequences(4)
    )
    with pytest.raises(tutti.UsageError, match="a listener"):
        trainer.fit(data, 1000)
    assert trainer.epochs < 3
    assert len(tutti.load("model").parameters) == 4
    assert trainer.step(networks.sequences(1)).samples == 1


def test_a_pass_ends_when_its_reader_serves_another():
    reader = networks.ctf_reader(networks.write_ctf("a.ctf", 8))
    minibatches = reader.minibatches(10)
    kept = next(minibatches)
    Classifier(sequence=True).trainer().evaluate(reader)
    with pytest.raises(tutti.UsageError, match="served another"):
        next(minibatches)
    assert kept["features"][0].shape == (5, 5)


def test_objects_may_be_collected_while_cffi_holds_its_lock():
    reader = networks.ctf_reader(networks.write_ctf("a.ctf", 8))
    trainer = Classifier(sequence=True).trainer()
    trainer.step(next(reader.minibatches(10)))
    with tutti._c.ffi._lock:
        del reader, trainer
    assert Classifier().trainer().step(rows(4)).samples == 4


def public_calls(objects):
    skipped = (tutti.request_stop, tutti.init)  # they would bear on later tests
    for owner in objects:
        for name in getattr(owner, "__all__", dir(owner)):
            thing = None if name.startswith("_") else getattr(owner, name)
            is_own = getattr(thing, "__module__", "").startswith("tutti")
            if callable(thing) and is_own and thing not in skipped:
                yield thing


def test_random_calls_do_not_crash():
    """What a call returns joins the arguments of later ones."""
    rng, net = random.Random(0), Classifier(layers.LSTM(3), sequence=True)
    reader = networks.ctf_reader(networks.write_ctf("a.ctf", 4))
    values = [None, -1, 0, 1, 3, 2**70, 0.5, np.nan, "", "relu", "a.ctf", (2, 2), [], {}, reader]
    values += [np.ones((2, 5)), np.array([None]), networks.sequences(2), net.parameters]
    values += [net.x, net.y, net.z, net.loss, tutti.input(3), tutti.parameter((3, 3))] * 4
    owners = [tutti, layers, learners, readers, sync, net.trainer(), tutti.Model(net.z), reader]
    calls, successes = list(public_calls(owners)), 0
    for _ in range(4000):
        call = rng.choice(calls)
        with contextlib.suppress(Exception):
            names = [*inspect.signature(call).parameters, "lr", "shape"]
            options = {rng.choice(names): rng.choice(values) for _ in range(rng.choice([0, 0, 1]))}
            made = call(*rng.choices(values, k=rng.randrange(4)), **options)
            successes += 1
            calls += [made] if callable(made) else []
            values.append(made)
            made.eval(networks.sequences(2))
    assert successes > 100
