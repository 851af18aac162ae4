"""Freezing and starting from another model, in Python. PyTorch judges the steps."""

import numpy as np
import pytest
import torch
from torch import nn

import tutti
from launching import launch
from tutti import layers, learners

safetensors = pytest.importorskip("safetensors.torch")

rng = np.random.default_rng(0)
X, Y = rng.normal(1, 2, size=(32, 5)).astype("f4"), rng.integers(3, size=32)


def trainer_of(steps, classes=3, rule=learners.sgd, **options):
    x, y = tutti.input(5, name="x"), tutti.input(classes, name="y")
    z = layers.Sequential([*steps, layers.Dense(classes, name="out")])(x)
    scores = layers.ScaledLikelihood(name="scaled")(z, y) if options.pop("prior", False) else z
    loss = tutti.cross_entropy_with_softmax(z, y)
    learner = rule(z.parameters, lr=0.1)
    return tutti.Trainer(scores, loss, learners=learner, progress=[], **options), scores


def values_of(z):
    nodes = tutti.Model(z).nodes
    return {name: node.value for name, node in nodes.items() if isinstance(node, tutti.Stored)}


def test_a_frozen_batch_norm_is_one_in_evaluation_mode(tmp_path):
    theirs = nn.ModuleDict({"in": nn.Linear(5, 4), "bn": nn.BatchNorm1d(4), "out": nn.Linear(4, 3)})
    for value in theirs["bn"].eval().requires_grad_(False).state_dict().values():
        if value.ndim:
            value.uniform_(0.5, 2)
    safetensors.save_file(theirs.state_dict(), tmp_path / "start")
    steps = [layers.Dense(4, name="in"), layers.BatchNorm(name="bn")]
    options = {"freeze": "bn", "sub_minibatches": 2, "minibatch_size": len(X)}
    trainer, z = trainer_of(steps, start_from=tmp_path / "start", **options)
    optimizer = torch.optim.SGD(theirs.parameters(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        logits = nn.Sequential(*theirs.values())(torch.from_numpy(X))
        loss = nn.functional.cross_entropy(logits, torch.from_numpy(Y))
        loss.backward()
        optimizer.step()
        assert trainer.step({"x": X, "y": Y}).loss == pytest.approx(loss.item(), abs=1e-5)
    tutti.Model(z).export_safetensors(tmp_path / "end")
    for name, value in safetensors.load_file(tmp_path / "end").items():
        tolerance = 0 if name.startswith("bn") else 1e-5
        torch.testing.assert_close(value, theirs.state_dict()[name], atol=tolerance, rtol=0)


def test_a_frozen_batch_norm_suits_a_reproducible_run():
    trainer, _ = trainer_of([layers.BatchNorm(name="bn")], freeze="bn", reproducible=True)
    first, second = (trainer.step({"x": X, "y": Y}).loss for _ in range(2))
    assert second < first


def test_frozen_layers_do_not_decay():
    steps = [layers.Dense(4, name="enc.a"), layers.Dense(4, name="enc.b")]
    trainer, z = trainer_of(
        [*steps, layers.Dense(4, name="encore")], 3, learners.adamw, freeze="ENC"
    )
    before = values_of(z)
    trainer.step({"x": X, "y": Y})
    moved = {name for name, value in values_of(z).items() if (value != before[name]).any()}
    assert moved == {"encore.W", "encore.b", "out.W", "out.b"}


REGROUPING = """
import numpy as np, tutti
from tutti import layers, learners, sync

x, y = tutti.input(5), tutti.input(3)
hidden = layers.Dense(4, name="hidden")
z = layers.Dense(3, name="out")(hidden(x))
loss, rng = tutti.cross_entropy_with_softmax(z, y), np.random.default_rng(0)
data = {x: rng.normal(size=(8, 5)), y: rng.integers(3, size=8)}
for method in sync.block_momentum(block_size=32), sync.asgd(block_size=32):
    for turn, frozen in enumerate(["hidden", [], "out"]):
        before = [p.value for p in z.parameters]
        learner = learners.sgd(z.parameters, lr=0.001, sync=method)
        with tutti.Trainer(z, loss, learners=learner, freeze=frozen, progress=[]) as trainer:
            if turn:
                trainer.restore("saved")
            for _ in range(3):
                trainer.step(data)
            trainer.save_checkpoint("saved")
        for parameter, old in zip(z.parameters, before):
            np.testing.assert_allclose(parameter.value, old, atol=0.02)
"""


def test_freezing_may_change_inside_a_block_of_model_exchange(tmp_path):
    (tmp_path / "script.py").write_text(REGROUPING)
    launch(2, "script.py", cwd=tmp_path)


def test_a_new_output_gets_its_own_priors(tmp_path):
    def hidden():
        return [layers.Normalize(name="norm"), layers.Dense(4, name="hidden")]

    old, z = trainer_of(hidden(), prior=True)
    old.fit({"x": X, "y": Y})
    old.save(tmp_path / "old")
    options = {"start_from": tmp_path / "old", "replace": "out", "freeze": ["hidden"]}
    new, scores = trainer_of(hidden(), 2, prior=True, **options)
    new.fit({"x": X + 10, "y": Y % 2})
    before, after = values_of(z), values_of(scores)
    for name in ("norm.mean", "norm.inverse_deviation", "hidden.W"):
        np.testing.assert_array_equal(after[name], before[name])
    np.testing.assert_allclose(after["scaled.prior"][0], np.bincount(Y % 2) / len(Y))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"freeze": "hiden"}, "'hiden' matches no layer or parameter; the network has hidden, out"),
        ({"freeze": "*"}, "nothing to train"),
        ({"freeze": 3}, "freeze"),
        ({"replace": "out"}, "need `start_from`"),
    ],
)
def test_mistakes(options, complaint):
    with pytest.raises(tutti.UsageError, match=complaint):
        trainer_of([layers.Dense(4, name="hidden")], **options)
