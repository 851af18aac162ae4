"""Real workers on stand-ins for GPUs and for NCCL, judged by the same workers on the CPU."""

import pytest

from gpus import BRIEF, Training, assert_alike, host, needs_standin
from harness import TUTTI, mpiexec

pytestmark = needs_standin

NCCL, PINNED = "Sums go through NCCL", "ums go through MPI and pinned memory"


def method(name, keys):
    return f"train=[SGD=[ParallelTrain=[parallelizationMethod={name}; {name}=[{keys}]]]]"


def gradients(keys):
    return method("DataParallelSGD", keys)


# Those that make sums, and so can go either way.
SUMS = {
    "exact": gradients("gradientBits=32"),
    "buffered": gradients("useBufferedAsyncGradientAggregation=true"),
    "PowerSGD": gradients("compression=powerSGD; rank=2"),
    "averaging": method("ModelAveragingSGD", "blockSize=128"),
    "block momentum": method("BlockMomentumSGD", "blockSize=128"),
    "elastic": method("ElasticAveragingSGD", "blockSize=128"),
}
# A code may fall on either side of an edge.
MESSAGES = {
    "1 bit": gradients("gradientBits=1"),
    "4 bits": gradients("gradientBits=4"),
    "bf16": gradients("gradientBits=16"),
    "threshold": gradients("compression=threshold; density=0.2"),
}


@pytest.mark.parametrize("name", SUMS)
def test_sums_are_the_cpus_through_either_transport(corpus, name):
    on_cpu = Training(corpus, SUMS[name], workers=2)
    apart, sharing = (Training(corpus, SUMS[name], workers=2, gpus=n) for n in (2, 1))
    assert "GPU 0 (stand-in) on worker 0, GPU 1 (stand-in) on worker 1" in apart.log
    assert NCCL in apart.log and all(counts["sums"] > 3 for counts in apart.counts)
    assert f"{PINNED}, since workers share a GPU" in sharing.log
    assert [counts["sums"] for counts in sharing.counts] == [0, 0]
    for training in apart, sharing:
        assert_alike(training, on_cpu)
        assert min(training.result.column("epoch", "bytes_sent")) > 0


@pytest.mark.parametrize("name", MESSAGES)
def test_messages_are_the_cpus(corpus, name):
    on_gpu, on_cpu = (Training(corpus, MESSAGES[name], workers=2, gpus=n) for n in (2, 0))
    assert_alike(on_gpu, on_cpu, 1e-3)


@pytest.mark.parametrize("name", ["AsyncElasticAveragingSGD", "DataParallelASGD"])
def test_asynchronous_methods_trade_through_the_host(corpus, name):
    """Alone, their order is fixed. Two workers must end each epoch with one model, or fail."""
    keys = method(name, "usePipeline=true" if name == "DataParallelASGD" else "blockSize=128")
    alone = "parallelTrain=true", keys
    assert_alike(Training(corpus, *alone, gpus=1), Training(corpus, *alone))
    together = Training(corpus, keys, "train=[SGD=[epochSize=0; maxEpochs=4]]", workers=2, gpus=2)
    assert together.result.column("validation", "loss")[-1] < 1.3  # guessing gives 1.6


def test_a_reproducible_run_has_the_same_bits_on_one_gpu_and_on_three(corpus):
    one, three = (Training(corpus, "reproducible=true", workers=n, gpus=n) for n in (1, 3))
    assert one.kernels == "cuda" and NCCL not in three.log
    assert one.result.column("epoch", "params_hash") == three.result.column("epoch", "params_hash")


FALLBACKS = [
    ({"wrong_at": 2}, "NCCL failed on worker 1: its test sum is wrong"),
    ({"hang_at": 1}, "NCCL has not moved on worker 0 for 2 seconds"),
    ({"env": {"TUTTI_NCCL": "/absent.so"}}, "cannot be loaded: /absent.so"),
]
IMPATIENT = "train=[SGD=[ParallelTrain=[parallelizationMethod=DataParallelSGD; timeoutSeconds=2]]]"


@pytest.mark.parametrize(("trouble", "reason"), FALLBACKS)
def test_nccl_that_fails_its_test_gives_way_to_mpi(corpus, trouble, reason):
    training = Training(corpus, IMPATIENT, workers=2, gpus=2, **trouble)
    assert PINNED in training.log and reason in training.log
    assert_alike(training, Training(corpus))


@pytest.mark.parametrize(
    ("trouble", "step", "message"),
    [("hang_at", 12, "NCCL has not moved on worker"), ("break_at", 9, "remote process exited")],
)
def test_a_sum_that_fails_ends_the_job_and_is_not_saved(corpus, trouble, step, message):
    """Step 12 is the last, and the test of NCCL takes three sums."""
    training = Training(corpus, IMPATIENT, workers=2, gpus=2, status=1, **{trouble: 3 + step})
    assert message in training.result.error
    assert training.result.column("checkpoint", "epoch")[-1] == 1


def test_all_take_the_cpu_if_one_has_no_gpu(corpus):
    def workers(*keys, status):
        command = [TUTTI, "run", corpus.config, BRIEF, *keys, "--json"]
        blind = ["env", "CUDA_VISIBLE_DEVICES=", *command]
        words = ["-n", 1, *command, ":", "-n", 1, *blind]
        return mpiexec(*words, env=host(corpus.folder), status=status)

    assert "a GPU was asked for, but on worker 1, CUDA_" in workers("deviceId=gpu", status=2).error
    result = workers(status=0)
    assert "WARNING: using the CPU, since on worker 1, CUDA_VISIBLE_DEVICES hides" in result.stderr
    assert result.column("start", "kernels") != ["cuda"]
