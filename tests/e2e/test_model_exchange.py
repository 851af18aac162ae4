"""The methods that exchange models, from a config on real workers, judged by PyTorch."""

import copy
import math
import os

import numpy as np
import pytest
import torch

from harness import run
from test_actions import CRITERIA, logits, samples, weights

SYNCHRONOUS = ["ModelAveragingSGD", "BlockMomentumSGD", "ElasticAveragingSGD"]
ASYNCHRONOUS = ["AsyncElasticAveragingSGD", "DataParallelASGD"]
MINIBATCH, RATE, MOMENTUM = 64, 0.8 / 64, 0.5  # those of the corpus's config


def method(name, keys=None, sgd=""):
    block = f"{name}=[{keys}]" if keys else ""
    return f"train=[SGD=[ParallelTrain=[parallelizationMethod={name}; {block}]; {sgd}]]"


class Averaging:
    resets = False

    def __init__(self, weighted=True):
        self.weighted = weighted

    def begin(self, model):
        self.agreed = model.clone()

    def exchange(self, models, counts):
        shares = counts / counts.sum() if self.weighted else torch.ones_like(counts) / len(counts)
        models[:] = self.agreed = shares @ models


class BlockMomentum:
    """The summed change is the gradient of PyTorch's own SGD."""

    def __init__(self, momentum, rate=1.0, form="cntk", resets=True):
        self.momentum, self.rate, self.form, self.resets = momentum, rate, form, resets
        self.outer = None

    def begin(self, model):
        if not self.outer:
            self.agreed = model.clone()
            nesterov = self.form == "two"
            self.outer = torch.optim.SGD([self.agreed], lr=1, momentum=0.5, nesterov=nesterov)

    def exchange(self, models, counts):
        k = self.momentum(counts.sum().item())
        self.outer.param_groups[0].update(momentum=k, lr=1 + k if self.form == "cntk" else 1)
        self.agreed.grad = (1 - k) * self.rate * (self.agreed - models).sum(0)
        self.outer.step()
        models[:] = self.agreed


class Elastic(Averaging):
    def __init__(self, rate):
        self.rate = rate

    def exchange(self, models, counts):
        moves = self.rate * (models - self.agreed)
        models -= moves
        self.agreed += moves.sum(0)


def unflatten(model, like):
    parts = model.split([w.numel() for w in like.values()])
    return {name: part.view(like[name].shape) for name, part in zip(like, parts, strict=True)}


def simulate(corpus, rule, workers, block, epochs):
    """Each worker trains on its share of each minibatch, in file order."""
    like, labels = weights(f"{corpus.model}.0"), samples(corpus, "train")[1]
    model = torch.cat([w.flatten() for w in like.values()])
    velocities = torch.zeros(workers, len(model)).double()
    for _ in range(epochs):
        rule.begin(model)
        models, counts = model.repeat(workers, 1), torch.zeros(workers).double()
        for first in range(0, len(labels), MINIBATCH):
            n = min(MINIBATCH, len(labels) - first)
            for r in range(workers):
                rows = slice(first + n * r // workers, first + n * (r + 1) // workers)
                w = models[r].clone().requires_grad_()
                z = logits(corpus, "train", unflatten(w, like))[rows]
                CRITERIA["CrossEntropyWithSoftmax"](z, labels[rows]).backward()
                m = MOMENTUM ** (len(z) / MINIBATCH)
                velocities[r] = m * velocities[r] + (1 - m) * RATE * w.grad
                models[r] -= velocities[r]
                counts[r] += len(z)
            if counts.sum() >= block or first + n == len(labels):
                rule.exchange(models, counts)
                counts.zero_()
                velocities *= not rule.resets
        model = rule.agreed
    return unflatten(model, like)


# Three workers have unequal shares of 64 samples, and every epoch ends in a short block.
@pytest.mark.parametrize(
    ("name", "keys", "rule"),
    [
        ("ModelAveragingSGD", "syncPeriod=100", Averaging()),
        ("DataParallelASGD", "syncPeriodPerWorker=100; SimModelAverage", Averaging(False)),
        ("BlockMomentumSGD", "blockSizePerWorker=100", BlockMomentum(lambda n: 2 / 3)),
        (
            "BlockMomentumSGD",
            "blockSize=300; blockMomentumAsTimeConstant=500; useNesterovMomentum=false",
            BlockMomentum(lambda n: math.exp(-n / 500), form="classical"),
        ),
        (
            "BlockMomentumSGD",
            "blockSteps=5; blockMomentumPerSync=0.9; blockLearningRate=2.5\n"
            "blockMomentumForm=twoModels; resetSGDMomentum=false",
            BlockMomentum(lambda n: 0.9, 2.5, "two", resets=False),
        ),
        ("ElasticAveragingSGD", "blockSteps=5", Elastic(0.3)),
    ],
)
def test_it_agrees_with_pytorch(corpus, name, keys, rule):
    settings = method(name, keys, "maxEpochs=2"), "train=[reader=[randomize=none]]"
    result = run(corpus.config, *settings, workers=3)
    assert "has no effect" not in result.stderr
    expected = simulate(corpus, copy.deepcopy(rule), workers=3, block=300, epochs=2)
    for tensor, found in weights(corpus.model).items():
        np.testing.assert_allclose(found, expected[tensor], atol=2e-5, err_msg=tensor)


@pytest.mark.parametrize("name", SYNCHRONOUS)
def test_a_rerun_and_a_resumed_run_give_the_same_bits(corpus, tmp_path, name):
    def hashes(folder, epochs):
        settings = method(name, "blockSteps=5", f"maxEpochs={epochs}")
        result = run(corpus.config, settings, f"OutputDir={tmp_path / folder}", workers=3)
        return result.column("epoch", "params_hash")

    whole = hashes("whole", 3)
    assert len(set(whole)) == 3
    assert hashes("parts", 2) + hashes("parts", 3) == whole


@pytest.mark.parametrize("name", SYNCHRONOUS + ASYNCHRONOUS)
def test_the_defaults_train_and_resume_on_other_workers(corpus, name):
    first = run(corpus.config, method(name, sgd="maxEpochs=2"), workers=3)
    assert first.stderr.count("Exchanges per epoch") == 1
    assert first.stderr.count("up to 3 times one worker's learning rate") == ("Averaging" in name)
    assert all(first.column("epoch", "bytes_sent"))
    second = run(corpus.config, method(name, sgd="maxEpochs=4"), workers=2)
    assert second.column("epoch", "epoch") == [3, 4]
    losses = first.column("validation", "loss") + second.column("validation", "loss")
    assert losses == sorted(losses, reverse=True)
    assert second.column("eval", "metric")[0] < 0.25  # chance is 0.8


@pytest.mark.parametrize("keys", ["UsePipeline=false", "UsePipeline=true; blockSteps=1000"])
def test_asynchronous_sgd_on_one_worker_is_plain_sgd(corpus, tmp_path, keys):
    run(corpus.config, f"OutputDir={tmp_path}")
    run(corpus.config, "parallelTrain=true", method("DataParallelASGD", keys))
    expected = weights(tmp_path / "model.dnn")
    for tensor, found in weights(corpus.model).items():
        np.testing.assert_allclose(found, expected[tensor], atol=1e-5, err_msg=tensor)


def test_a_block_longer_than_the_epoch_is_warned_of(corpus):
    result = run(corpus.config, method("BlockMomentumSGD", "blockSizePerWorker=120000"), workers=2)
    warning = "a block of 240000 samples over all workers is longer than the epoch of "
    assert result.stderr.count(f"{warning}{corpus.n_frames('train')}") == 1


def test_an_unstable_elastic_rate_is_refused(corpus):
    settings = method("ElasticAveragingSGD", "elasticRate=0.5")
    error = run(corpus.config, settings, workers=3, status=2).error
    assert "elasticRate = 0.5" in error and "2 / (3 + 1) = 0.5" in error
    assert not os.path.exists(corpus.model.parent)


@pytest.mark.parametrize("name", ASYNCHRONOUS)
def test_a_diverging_worker_ends_an_asynchronous_run(corpus, name):
    network = "train=[SimpleNetworkBuilder=[layerTypes=None; trainingCriterion=SquareError]]"
    settings = method(name, sgd="learningRatesPerMB=1e6")
    assert (
        "lower the learning rate"
        in run(corpus.config, network, settings, workers=3, status=1).error
    )
