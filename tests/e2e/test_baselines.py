"""Real data: the figures in CNTK's published logs, and the PyTorch reference on the digits."""

import pytest

from harness import run

# Training loss and error rate of the first three epochs, from CNTK's CPU baselines.
ONE_HIDDEN = [(0.71053042, 0.4888), (0.33839492, 0.1382), (0.15792301, 0.0727)]
SPEECH_SIMPLE = [(0.73301484, 0.5056), (0.58242163, 0.3630), (0.20095585, 0.0771)]
MULTI_GPU = [(0.70804124, 0.4938), (0.29447327, 0.1149), (0.15965044, 0.0765)]
ONE_BIT = [(0.71053047, 0.4888), (0.34048713, 0.1385), (0.15830419, 0.0728)]


@pytest.fixture
def run_cntk(shared, tmp_path):
    """Runs one of CNTK's configs with the command line of its own tests."""

    def runner(name, data, *arguments, workers=1):
        folder = shared / "data" / "cntk"
        places = [f"DataDir={folder / data}", f"RunDir={tmp_path}", f"OutputDir={tmp_path}"]
        config = folder / "configs" / f"{name}.cntk"
        return run(config, *places, "DeviceId=-1", *arguments, workers=workers)

    return runner


def assert_matches(result, baseline, tolerance=1e-4):
    losses, errors = zip(*baseline, strict=True)
    assert result.column("epoch", "loss")[:3] == pytest.approx(losses, abs=tolerance)
    assert result.column("epoch", "metric")[:3] == pytest.approx(errors, abs=3e-4)
    assert set(result.column("epoch", "samples")) == {10000}


def test_one_hidden(run_cntk, tmp_path):
    result = run_cntk("OneHidden", "simple2d", "Simple_Demo_Train=[SGD=[maxEpochs=3]]")
    assert_matches(result, ONE_HIDDEN)
    assert result.column("progress", "loss")[0] == pytest.approx(0.70050006, abs=1e-5)
    (test,) = result.events("eval")
    assert test["samples"] == 603
    assert (test["loss"], test["metric"]) == pytest.approx((0.10953035, 0.05140962), abs=1e-4)

    def written(node):
        lines = (tmp_path / f"SimpleOutput.{node}").read_text().splitlines()
        assert all(line.endswith(f"\t// {node}") for line in lines)
        return [line.split()[0] for line in lines]

    pairs = list(zip(written("PosteriorProb"), written("labels"), strict=True))
    assert (len(pairs), sum(found != label for found, label in pairs)) == (603, 31)


def test_speech_simple_and_its_restart(run_cntk, tmp_path):
    arguments = "SpeechSimple", "simple2d", "forceDeterministicAlgorithms=true", "makeMode=true"
    first = run_cntk(*arguments)
    assert_matches(first, SPEECH_SIMPLE)
    (tmp_path / "models" / "simple.dnn").unlink()
    (resumed,) = run_cntk(*arguments).events("epoch")
    last = first.events("epoch")[-1]
    assert resumed["epoch"] == 50
    assert (resumed["loss"], resumed["params_hash"]) == (last["loss"], last["params_hash"])


def test_one_bit_gradients(run_cntk):
    """Without quantisation, the loss of epoch 2 is 2e-3 lower."""
    result = run_cntk("Multigpu", "simple2d", "Multigpu_Demo_Train=[SGD=[maxEpochs=3]]")
    assert_matches(result, ONE_BIT, 5e-4)
    assert result.column("eval", "loss") == pytest.approx([0.10813542], abs=5e-4)


def gradient_bits(bits):
    parallel = f"ParallelTrain=[DataParallelSGD=[gradientBits={bits}]]"
    return f"SimpleMultiGPU=[SGD=[maxEpochs=3;{parallel}]]"


@pytest.mark.parametrize("workers", [1, 3, 4])
def test_simple_multi_gpu(run_cntk, workers):
    result = run_cntk("SimpleMultiGPU", "parallel", gradient_bits(32), workers=workers)
    assert_matches(result, MULTI_GPU)


@pytest.mark.parametrize("workers", [1, 3])
def test_simple_multi_gpu_in_double_precision(run_cntk, workers):
    arguments = "precision=double", gradient_bits(64)
    result = run_cntk("SimpleMultiGPU", "parallel", *arguments, workers=workers)
    assert_matches(result, [(0.70804123, 0.4938), (0.29447308, 0.1149), MULTI_GPU[2]], 1e-6)


@pytest.mark.parametrize(
    ("workers", "precision"),
    [(2, "float"), *(pytest.param(1, name, marks=pytest.mark.long) for name in ("float", "bf16"))],
)
def test_digits_come_within_a_point_of_pytorch(shared, tmp_path, workers, precision):
    folder = shared / "data" / "digits"
    settings = f"DataDir={folder}", f"OutputDir={tmp_path}", f"precision={precision}"
    result = run(folder / "digits.cntk", *settings, workers=workers, timeout=1200)
    assert result.column("epoch", "samples") == [87806] * 8
    (test,) = result.events("eval")
    assert test["samples"] == 12326
    assert test["metric"] == pytest.approx(0.191, abs=0.01)
    assert "warning" not in result.stderr.lower()
