"""Compressed gradient exchange, from a config to the model, against the same training in NumPy."""

import re

import numpy as np
import pytest
import torch

from harness import read_safetensors, run

SIZES = 21, 19, 5
N_SAMPLES, MINIBATCH, EPOCHS, RATE = 82, 20, 3, 0.03  # the last minibatch has 2 samples
STEPS = 5  # in an epoch
BUFFERED = "useBufferedAsyncGradientAggregation=true"

CONFIG = """command = train
modelPath = "$OutputDir$/model"
parallelTrain = true
train = [
    action = "train"
    SimpleNetworkBuilder = [
        layerSizes = {sizes}
        layerTypes = "Sigmoid"
        trainingCriterion = "CrossEntropyWithSoftmax"
        evalCriterion = "ClassificationError"
        applyMeanVarNorm = false
        initValueScale = 10
    ]
    SGD = [
        minibatchSize = {minibatch}
        learningRatesPerSample = {rate}
        momentumPerMB = 0
        maxEpochs = {epochs}
        keepCheckPointFiles = true
        ParallelTrain = [
            parallelizationMethod = "DataParallelSGD"
            DataParallelSGD = [
                {settings}
            ]
        ]
    ]
    reader = [
        readerType = "CNTKTextFormatReader"
        file = "{data}"
        randomize = false
        input = [
            features = [ dim = {n_in} ; format = "dense" ]
            labels = [ dim = {n_out} ; format = "dense" ]
        ]
    ]
]
"""


class Task:
    def __init__(self, folder):
        rng = np.random.default_rng(0)
        self.folder = folder
        self.x = rng.normal(size=(N_SAMPLES, SIZES[0])).astype("f4").astype("f8")
        self.y = np.eye(SIZES[-1])[self.x[:, :5].argmax(axis=1)]
        rows = (
            " ".join(map(str, row)) for pair in zip(self.x, self.y, strict=True) for row in pair
        )
        lines = (f"|features {x} |labels {y}\n" for x, y in zip(rows, rows, strict=True))
        (folder / "data.txt").write_text("".join(lines))

    def train(self, settings, *arguments, out="out", **options):
        config = self.folder / "task.cntk"
        config.write_text(
            CONFIG.format(
                sizes=":".join(map(str, SIZES)),
                minibatch=MINIBATCH,
                rate=RATE,
                epochs=EPOCHS,
                settings=settings,
                data=self.folder / "data.txt",
                n_in=SIZES[0],
                n_out=SIZES[-1],
            )
        )
        return run(config, f"OutputDir={self.folder / out}", *arguments, **options)

    def load(self, name):
        arrays, _ = read_safetensors(self.folder / "out" / name)
        return {key: np.atleast_2d(array) for key, array in arrays.items()}


@pytest.fixture
def task(tmp_path):
    return Task(tmp_path)


def gradients(w, x, y, times):
    hidden = 1 / (1 + np.exp(-(times(x, w["W0"].T) + w["B0"])))
    scores = np.exp(times(hidden, w["W1"].T) + w["B1"])
    top = scores / scores.sum(axis=1, keepdims=True) - y
    low = times(top, w["W1"]) * hidden * (1 - hidden)
    biases = {"B1": top.sum(0)[None], "B0": low.sum(0)[None]}
    return {"W1": times(top.T, hidden), "W0": times(low.T, x), **biases}


def single(x):
    return np.asarray(x).astype("f4").astype("f8")


def quantize(x, bits, about_mean):
    """Each column of x by itself. The levels travel as floats."""
    if bits > 1:
        limit = 4 * np.sqrt((x * x).mean(0))
        step = single(2 * limit / (2**bits - 1))
        codes = np.floor((x + single(limit)) / np.where(step > 0, step, 1)).clip(0, 2**bits - 1)
        return (codes - (2 ** (bits - 1) - 1)) * step
    if about_mean:
        mean = x.mean(0)
        deviation = abs(x - mean).mean(0)
        return single(np.where(x >= mean, mean + deviation, mean - deviation))
    means = ((x * side).sum(0) / side.sum(0).clip(1) for side in (x >= 0, x < 0))
    return single(np.where(x >= 0, *means))


def bf16(x):
    word = x.astype("f4").view("u4")
    return ((word + 0x7FFF + (word >> 16 & 1)) & 0xFFFF0000).astype("u4").view("f4")


class Codec:
    """Maps each tensor's gradients, stacked by worker, to what the learner gets."""

    def __init__(self, **settings):
        self.__dict__.update(settings)
        self.residuals, self.epoch, self.steps = {}, 0, 0

    def with_feedback(self, key, values, compress):
        x = values + self.residuals.get(key, 0)
        sent = compress(x)
        self.residuals[key] = x - sent
        return sent

    def step(self, stacks):
        sums = {name: self.exchange(name, stack) for name, stack in stacks.items()}
        self.steps += 1
        return sums


class Bits(Codec):
    about_mean = False

    def exchange(self, name, stack):
        bits = self.widths[min(self.epoch, len(self.widths) - 1)]
        if bits == 64:
            return stack.sum(0)
        if bits == 16:
            return bf16(sum(map(bf16, stack))).astype("f8")

        def compress(x):
            return quantize(x.T if len(x) == 1 else x, bits, self.about_mean).reshape(x.shape)

        total = sum(self.with_feedback((name, i), g, compress) for i, g in enumerate(stack))
        return self.with_feedback(name, total, compress)


class Threshold(Codec):
    threshold = density = None

    def exchange(self, name, stack):
        def compress(x):
            quanta = np.sign(x) * (abs(x) > self.threshold)
            self.n_quanta += np.count_nonzero(quanta)
            return quanta * self.threshold

        return self.with_feedback(name, stack, compress).sum(0)

    def step(self, stacks):
        values = np.concatenate([stack.ravel() for stack in stacks.values()])
        self.threshold = self.threshold or np.sqrt((values**2).mean() / self.density) / 2
        self.n_quanta = 0
        sums = super().step(stacks)
        if self.density:
            excess = min(self.n_quanta / values.size / self.density - 1, 8)
            self.threshold *= 1 + excess * np.sqrt(self.density) / 4
        return sums


class PowerSgd(Codec):
    def exchange(self, name, stack):
        if name not in self.factors or self.steps < STEPS:
            return stack.sum(0)

        def compress(x):
            u = np.linalg.qr((x @ self.factors[name].T).sum(0))[0]
            self.factors[name] = (u.T @ x).sum(0)
            return u @ self.factors[name] / len(x)

        return self.with_feedback(name, stack, compress) * len(stack)


def assert_trains_as_numpy(task, codec, workers, late=False, times=np.matmul, tolerance=1e-7):
    w = {name: task.load("model.0")[name].copy() for name in ("W0", "B0", "W1", "B1")}
    for codec.epoch in range(EPOCHS):
        waiting = []
        for first in range(0, N_SAMPLES, MINIBATCH):
            x, y = task.x[first : first + MINIBATCH], task.y[first : first + MINIBATCH]
            shares = (
                slice(len(x) * i // workers, len(x) * (i + 1) // workers) for i in range(workers)
            )
            each = [gradients(w, x[share], y[share], times) for share in shares]
            waiting.append(codec.step({name: np.stack([g[name] for g in each]) for name in w}))
            while len(waiting) > (late and first + MINIBATCH < N_SAMPLES):
                for name, total in waiting.pop(0).items():
                    w[name] -= RATE * total
    assert abs(w["W1"] - task.load("model.0")["W1"]).max() > 0.01
    for name, expected in w.items():
        np.testing.assert_allclose(task.load("model")[name], expected, 0, tolerance, err_msg=name)


@pytest.mark.parametrize(
    ("settings", "workers", "kind", "options"),
    [
        ("gradientBits=1", 1, Bits, {"widths": [1]}),
        ("gradientBits=1", 4, Bits, {"widths": [1]}),
        (
            "gradientBits=1;useZeroThresholdFor1BitQuantization=false",
            3,
            Bits,
            {"widths": [1], "about_mean": True},
        ),
        ("gradientBits=2:8:4", 2, Bits, {"widths": [2, 8, 4]}),
        ("gradientBits=16", 3, Bits, {"widths": [16]}),
        (f"gradientBits=64:1:16;{BUFFERED}", 3, Bits, {"widths": [64, 1, 16]}),
        ("compression=threshold;threshold=0.5", 3, Threshold, {"threshold": 0.5}),
        ("compression=threshold", 2, Threshold, {"density": 0.01}),
        (f"compression=Threshold;density=0.1;{BUFFERED}", 3, Threshold, {"density": 0.1}),
    ],
)
def test_a_codec_trains_as_numpy_does(task, settings, workers, kind, options):
    task.train(settings, "precision=double", workers=workers)
    assert_trains_as_numpy(task, kind(**options), workers, late=BUFFERED in settings)


def train_power_sgd(task, rank, compressed, precision):
    settings = f"compression=powerSGD;rank={rank};uncompressedSteps={STEPS}"
    task.train(settings, f"precision={precision}", workers=3)
    first = task.load("model.1.ckp")  # its factors are still as they were drawn
    factors = {name: first[f"factor_of_rank_{rank}/{name}"] for name in compressed}
    return PowerSgd(factors=factors)


@pytest.mark.parametrize(("rank", "compressed"), [(1, ["W0", "W1"]), (2, ["W0"])])
def test_power_sgd_trains_as_numpy_does(task, rank, compressed):
    assert_trains_as_numpy(task, train_power_sgd(task, rank, compressed, "double"), 3)


def test_bf16_rounds_the_factors_of_the_network_but_not_of_power_sgd(task):
    def times(a, b):
        left, right = (torch.tensor(x).float().bfloat16().double() for x in (a, b))
        return (left @ right).numpy()

    codec = train_power_sgd(task, 1, ["W0", "W1"], "bf16")
    assert_trains_as_numpy(task, codec, 3, times=times, tolerance=2e-6)


@pytest.mark.parametrize(
    "settings",
    [
        f"gradientBits=1:4:2;{BUFFERED}",
        "compression=threshold",
        "compression=powerSGD;rank=2;uncompressedSteps=7",
    ],
)
def test_a_rerun_and_a_resume_give_the_same_bits(task, settings):
    whole = task.train(settings, out="whole", workers=3).column("epoch", "params_hash")
    first = task.train(settings, "train=[SGD=[maxEpochs=2]]", "--threads", 2, workers=3)
    rest = task.train(settings, workers=3)
    assert rest.column("epoch", "epoch") == [3]
    assert first.column("epoch", "params_hash") + rest.column("epoch", "params_hash") == whole


def test_a_run_resumes_with_other_workers_and_another_codec(task):
    task.train("compression=powerSGD;rank=2", "train=[SGD=[maxEpochs=1]]", workers=2)
    task.train("compression=powerSGD;rank=1", "train=[SGD=[maxEpochs=2]]", workers=2)
    result = task.train("gradientBits=1", workers=3)
    assert result.column("epoch", "epoch") == [3]
    assert "keep their sum" in result.stderr


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("gradientBits=3", "gradientBits = 3: .* power of two"),
        ("gradientBits=1:24", "gradientBits = 24: .* power of two"),
        ("gradientBits=0", "gradientBits = 0"),
        ("gradientBits=64", "gradientBits = 64"),
        ("gradientBits=1;compression=powerSGD", "compression = powerSGD is set too"),
        ("compression=zip", "none, threshold, powerSGD"),
        ("threshold=2", "needs compression = threshold"),
        ("compression=threshold;rank=2", "needs compression = powerSGD"),
        ("compression=threshold;threshold=1;density=0.1", "threshold is set too"),
        ("compression=threshold;threshold=0", "threshold = 0"),
        ("compression=threshold;threshold=1#INF", "below 1e30"),
        ("compression=threshold;density=1", "must be below 1"),
        ("compression=powerSGD;rank=0", "rank = 0"),
    ],
)
def test_settings_that_cannot_work_are_refused(task, settings, reason):
    assert re.search(rf"task\.cntk:23: .*{reason}", task.train(settings, status=2).error)
    assert not (task.folder / "out").exists()


def test_a_split_at_the_mean_without_one_bit_draws_a_warning(task):
    result = task.train("gradientBits=2;useZeroThresholdFor1BitQuantization=false")
    assert "has no effect, because gradientBits is never 1" in result.stderr


@pytest.mark.parametrize("settings", [f"gradientBits=1;{BUFFERED}", "compression=powerSGD"])
def test_a_run_that_diverges_says_so(task, settings):
    huge = "train=[SGD=[learningRatesPerSample=1e38]]"
    assert "lower the learning rate" in task.train(settings, huge, workers=2, status=1).error
