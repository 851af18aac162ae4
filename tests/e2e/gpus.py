"""Runs the command on stand-ins for GPUs and for NCCL (tests/backend/standin)."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

from harness import TUTTI, read_safetensors, run

STANDIN = TUTTI.with_name("tutti-cuda-standin.so")
needs_standin = pytest.mark.skipif(not STANDIN.exists(), reason="the stand-in is not built")

BRIEF = "command=train; train=[SGD=[maxEpochs=2; epochSize=384]]"


def host(folder, gpus=1, **settings):
    """The environment of a host with so many GPUs. `settings` are the stand-in's own."""
    return {
        "TUTTI_CUDA_MODULE": str(STANDIN),
        "TUTTI_NCCL": str(STANDIN),
        "TMPDIR": str(folder),
        "CUDA_VISIBLE_DEVICES": ",".join(map(str, range(gpus))),
        "TUTTI_STANDIN_GPUS": str(gpus),
        **{f"TUTTI_STANDIN_{key.upper()}": str(value) for key, value in settings.items()},
    }


class Training:
    """A brief training on the corpus, into a folder of its own. Without `gpus` it has the CPU."""

    def __init__(self, corpus, *arguments, gpus=0, workers=1, status=0, env=None, **settings):
        self.folder = Path(tempfile.mkdtemp(dir=corpus.folder))
        counts = self.folder / "counts"
        machine = host(corpus.folder, gpus, counts=counts, **settings) if gpus else {}
        self.result = run(
            corpus.config,
            BRIEF,
            f"OutputDir={self.folder}",
            *arguments,
            workers=workers,
            status=status,
            env=machine | (env or {}),
        )
        self.log = self.result.stderr
        lines = counts.read_text().splitlines() if counts.exists() else []
        self.counts = [json.loads(line) for line in lines]

    @property
    def kernels(self):
        return self.result.column("start", "kernels")[0]

    @property
    def losses(self):
        return self.result.column("epoch", "loss") + self.result.column("validation", "loss")

    @property
    def values(self):
        return read_safetensors(self.result.column("done", "model")[0])[0]


def assert_alike(on_gpu, on_cpu, tolerance=1e-5):
    assert on_gpu.kernels.startswith("cuda") and not on_cpu.kernels.startswith("cuda")
    assert on_gpu.losses == pytest.approx(on_cpu.losses, rel=tolerance)
    found = on_gpu.values
    for name, expected in on_cpu.values.items():
        np.testing.assert_allclose(found[name], expected, atol=10 * tolerance, err_msg=name)
    assert all(counts["bytes_in_use"] == 0 for counts in on_gpu.counts)
