"""One worker on the stand-in for a GPU, judged by the same training on the CPU."""

import os
import sys

import pytest

from gpus import Training, assert_alike, host, needs_standin
from harness import ROOT, TUTTI, finish, start, tutti

pytestmark = needs_standin

LSTM = "train=[SimpleNetworkBuilder=[rnnType=LSTM; layerSizes=24:6:5; recurrentLayer=1]]"
WHOLE = "frameMode=false; nbruttsineachrecurrentiter=3"
RNN = LSTM.replace("LSTM", "SIMPLERNN")


def sgd(keys):
    return f"train=[SGD=[{keys}]]"


TRAININGS = {
    "dnn": [],
    "dropout in parts": [sgd("dropoutRate=0.2; numSubminibatches=2")],
    "clipped adagrad": [
        sgd("gradUpdateType=AdaGrad; clippingThresholdPerSample=0.1"),
        sgd("gradientClippingWithTruncation=false"),
    ],
    "lstm": [LSTM, WHOLE],
    "truncated lstm": [LSTM, WHOLE, "truncated=true", sgd("minibatchSize=17")],
    "scan": [RNN, WHOLE],
}


@pytest.mark.parametrize("name", TRAININGS)
def test_a_training_has_the_cpus_losses_and_model(corpus, name):
    on_gpu = Training(corpus, *TRAININGS[name], gpus=1)
    assert "Using GPU 0 (stand-in)." in on_gpu.log
    assert_alike(on_gpu, Training(corpus, *TRAININGS[name]))


@pytest.mark.parametrize(("precision", "tolerance"), [("tf32", 2e-3), ("bf16", 2e-2)])
def test_lower_precisions_round_but_stay_close(corpus, precision, tolerance):
    rounded = Training(corpus, f"precision={precision}", gpus=1)
    assert rounded.kernels == f"cuda+{precision}"
    assert rounded.losses != Training(corpus, gpus=1).losses
    assert_alike(rounded, Training(corpus), tolerance)


def test_the_cpu_says_that_it_has_no_tf32(corpus):
    assert "Only a GPU has TF32" in Training(corpus, "precision=tf32").log


@pytest.mark.parametrize("name", ["dnn", "clipped adagrad"])
def test_a_step_copies_back_only_its_scores_and_allocates_nothing(corpus, name):
    """Steps 10 to 15 lie between two looks for a collapse."""
    sizes = [sgd(f"maxEpochs=1; epochSize={64 * steps}") for steps in (9, 15)]
    few, many = (Training(corpus, *TRAININGS[name], size, gpus=1).counts[0] for size in sizes)
    each = {key: (many[key] - few[key]) / 6 for key in few}
    assert (each["downloads"], each["bytes_down"]) == (2, 2 * 64 * 4)  # the loss and the metric
    assert each["waits"] == 2 and each["allocations"] == each["graphs_made"] == 0
    assert each["graph_launches"] == 2  # forward and backward


def test_stacked_frames_of_sequences_are_sent_once(corpus):
    context = "train=[reader=[features=[dim=88]]; cvReader=[features=[dim=88]]]"
    wide = [context, "train=[SimpleNetworkBuilder=[layerSizes=88:2:5]]", WHOLE]
    few, many = (Training(corpus, *wide, sgd(f"epochSize={n}"), gpus=1) for n in (400, 800))
    frames = sum(many.result.column("epoch", "samples")) - sum(
        few.result.column("epoch", "samples")
    )
    assert many.counts[0]["bytes_up"] - few.counts[0]["bytes_up"] < frames * 88 * 4 / 5


def test_a_checkpoint_moves_from_the_cpu_to_a_gpu_and_back(corpus):
    learner = sgd("gradUpdateType=RmsProp; learningRatesPerMB=0.1")
    model = f"modelPath={corpus.model}"
    legs = [
        Training(corpus, learner, model, sgd(f"maxEpochs={n + 1}"), gpus=n % 2) for n in range(3)
    ]
    assert [leg.kernels == "cuda" for leg in legs] == [False, True, False]
    assert [leg.result.column("epoch", "epoch") for leg in legs] == [[1], [2], [3]]
    whole = Training(corpus, learner, sgd("maxEpochs=3")).result.column("epoch", "loss")
    assert [leg.losses[0] for leg in legs] == pytest.approx(whole, rel=1e-4)


def test_an_update_that_overflows_is_named_as_on_the_cpu(corpus):
    rate = sgd("learningRatesPerMB=1e41")
    on_gpu, on_cpu = (Training(corpus, rate, gpus=n, status=1).result.error for n in (1, 0))
    start = "training diverged at step 1, in epoch 1: the update of 'B1' is not finite"
    assert on_gpu.startswith(start) and on_cpu.startswith(start)


def test_a_gpu_that_fails_in_training_saves_nothing_more(corpus):
    n_kernels = Training(corpus, gpus=1).counts[0]["kernels"]
    failed = Training(corpus, gpus=1, fault_at=n_kernels * 3 // 4, status=1)
    assert "GPU 0, stand-in: " in failed.result.error and "illegal memory" in failed.result.error
    assert failed.result.column("checkpoint", "epoch")[-1] == 1


REFUSALS = [
    ("deviceId=0", {"gpus": 0}, 2, "deviceId = 0: a GPU was asked for, but CUDA_VISIBLE_DEVICES"),
    ("deviceId=2", {"gpus": 2}, 2, "there is no GPU 2: CUDA_VISIBLE_DEVICES leaves 2"),
    ("deviceId=gpu; precision=double", {"gpus": 1}, 2, "only the CPU computes in double"),
    ("deviceId=0; excludedDevices=0", {"gpus": 1}, 2, "GPU 0 is excluded"),
    ("deviceId=cuda", {"gpus": 1}, 2, "expected auto, cpu, gpu, -1 or a GPU's number"),
    ("deviceId=0", {"gpus": 1, "fault_at": 2}, 1, "GPU 0 (stand-in) fails its self-test"),
    (
        "train=[SimpleNetworkBuilder=[layerSizes=24:5000:5000:5]]",
        {"gpus": 1, "megabytes": 64},
        1,
        "out of memory on GPU 0 (stand-in): no room for the 101 MB of the model",
    ),
]


@pytest.mark.parametrize(("keys", "machine", "status", "message"), REFUSALS)
def test_what_cannot_be_had_is_an_error(corpus, keys, machine, status, message):
    assert message in Training(corpus, keys, status=status, **machine).result.error


CHOICES = [
    ("deviceId=auto", {"gpus": 0}, "Using the CPU, since CUDA_VISIBLE_DEVICES hides every GPU."),
    ("precision=double", {"gpus": 1}, "Using the CPU, since only the CPU computes in double"),
    ("seed=0", {"gpus": 1, "fault_at": 2}, "WARNING: using the CPU, since GPU 0 (stand-in) fails"),
    ("seed=0", {"gpus": 1, "env": {"TUTTI_CUDA_MODULE": "/absent.so"}}, "/absent.so cannot be"),
    ("excludedDevices=0:1", {"gpus": 3}, "Using GPU 2 (stand-in)."),
    ("deviceId=1", {"gpus": 3}, "Using GPU 1 (stand-in)."),
]


@pytest.mark.parametrize(("keys", "machine", "message"), CHOICES)
def test_the_choice_is_told(corpus, keys, machine, message):
    training = Training(corpus, keys, sgd("maxEpochs=1"), **machine)
    assert message in training.log
    assert (training.kernels == "cuda") == message.startswith("Using GPU")


def test_each_command_has_its_own_device(corpus):
    both = Training(corpus, "command=train:test; train=[deviceId=-1]", gpus=1)
    assert both.kernels != "cuda" and "Using GPU 0" in both.log
    assert both.counts[0]["products"] > 8  # the self-test's
    expected = Training(corpus, "command=train:test").result.column("eval", "loss")
    assert both.result.column("eval", "loss") == pytest.approx(expected, rel=1e-5)


def test_check_finds_a_minibatch_that_the_gpu_cannot_hold(corpus):
    wide = "train=[SimpleNetworkBuilder=[layerSizes=24:20000:5]]"
    small = host(corpus.folder, megabytes=100)
    assert "Using GPU 0" in tutti("check", corpus.config, wide, env=small).stderr
    large = tutti("check", corpus.config, wide, sgd("minibatchSize=2000"), env=small, status=1)
    assert "out of memory on GPU 0 (stand-in)" in large.error and "a minibatch" in large.error


def test_bench_takes_the_same_choice(corpus):
    result = tutti("bench", "--model", "small", "--device", "3", env=host(corpus.folder), status=2)
    assert "there is no GPU 3" in result.error


SCRIPT = """
import numpy as np, tutti
from tutti import layers, learners

def train(device):
    tutti.seed(1)
    x, y = tutti.input(5), tutti.input(3)
    z = layers.Sequential([layers.Dense(8, "tanh"), layers.Dense(3)])(x)
    rule = learners.sgd(z.parameters, lr_per_sample=0.01)
    loss = tutti.cross_entropy_with_softmax(z, y)
    trainer = tutti.Trainer(z, loss, learners=rule, device=device, progress=[])
    model = tutti.Model(z, device=device)
    xs = np.random.default_rng(0).normal(size=(20, 5))
    losses = [trainer.step({x: xs, y: xs[:, :3].argmax(1)}).loss for _ in range(4)]
    return np.concatenate([losses, model(xs).ravel(), z.parameters[0].value.ravel()])

np.testing.assert_allclose(train("gpu"), train("cpu"), atol=1e-5)
"""


def test_python_trains_and_runs_a_model_on_a_gpu(tmp_path):
    places = {"PYTHONPATH": os.fspath(ROOT / "python"), "TUTTI_BUILD": os.fspath(TUTTI.parent)}
    result = finish(start([sys.executable, "-c", SCRIPT], env=host(tmp_path) | places))
    assert "cuda kernels" in result.stderr
