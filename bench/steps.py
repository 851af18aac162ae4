"""Whole training steps: beside PyTorch and the FMA peak, and with and without reproducibility.

The sides take turns, which spreads a noisy neighbour over both, and their medians are compared.
"""

from __future__ import annotations

import itertools
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chart
from common import BUILD, ROOT, cpu_name, json_lines, print_header, print_row


@dataclass(frozen=True)
class Model:
    """One of the networks in models.c, which torch_peer.py knows by the same name."""

    name: str
    timed_rounds: int
    first_weights: int  # those that multiply the input, whose gradient nobody needs
    other_weights: int

    @property
    def flops_per_sample(self) -> int:
        """A weight takes part in three products, or in two if it is among the first."""
        return 2 * (2 * self.first_weights + 3 * self.other_weights)


# A frame's attention costs as much as two weights for each value of each frame that it sees.
FRAMES_SEEN = 435  # on average
TRANSFORMER_BLOCK = 12 * 256 * 256 + 2 * 256 * FRAMES_SEEN

MODELS = {
    model.name: model
    for model in [
        Model("small", 300, 363 * 512, 512 * (512 + 132)),
        Model("dnn", 5, 1320 * 2048, 2048 * (4 * 2048 + 6057)),
        Model("lstmp", 15, 80 * 4096, 256 * (5 * 4096 + 3 * 1024 + 132)),
        Model("lstm", 15, 80 * 2048, 512 * (5 * 2048 + 132)),
        Model("blstm", 3, 80 * 2048, 2048 * (3 * 256 + 2 * 512) + 512 * 32),
        Model("tdnn", 3, 5 * 80 * 512, 512 * (10 * 512 + 132)),
        Model("transformer", 3, 80 * 256, 4 * TRANSFORMER_BLOCK + 256 * 132),
    ]
}


def peer_python() -> str:
    """Find a Python with a current PyTorch, installing conda-forge's if need be."""
    if "TUTTI_PEER_PYTHON" in os.environ:
        return os.environ["TUTTI_PEER_PYTHON"]
    prefix = BUILD / "torch"
    if not (prefix / "bin" / "python").exists():
        if not shutil.which("micromamba"):
            raise SystemExit("Install micromamba, or set TUTTI_PEER_PYTHON to a Python with torch.")
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", str(prefix), "pytorch-cpu", "numpy"], check=True)
    return str(prefix / "bin" / "python")


def time_tutti(model: Model, threads: int, *flags: str, workers: int = 1) -> Any:
    launcher = ["mpiexec", "-n", workers] if workers > 1 else []
    settings = [model.name, threads, model.timed_rounds]
    program = ["env", "GOMP_SPINCOUNT=10000", BUILD / "bench" / "bench_step"]  # as the command sets
    return json_lines(*launcher, *program, *flags, *settings)[-1]


def median_speed(runs: list[Any]) -> float:
    return float(statistics.median(run["samples_per_s"] for run in runs))


def time_peer(python: str, model: Model, threads: int, *options: str) -> Any:
    peer = [python, ROOT / "bench" / "torch_peer.py", "--model", model.name, "--threads", threads]
    return json_lines(*peer, "--steps", model.timed_rounds, *options)[-1]


def fastest_peer(python: str, model: Model, threads: int, may_compile: bool) -> list[str]:
    """Return the options of PyTorch's fastest back end, with torch.compile if that is faster."""
    eager = time_peer(python, model, threads)
    options = ["--backend", eager["backend"]]
    if not may_compile:
        return options
    layout, dash, _ = eager["backend"].rpartition("-")
    compiled = ["--backend", f"{layout}{dash}stock", "--compile"]
    gain = time_peer(python, model, threads, *compiled)["samples_per_s"] / eager["samples_per_s"]
    print(f"torch.compile gives {gain:.2f} times the speed of {model.name}", file=sys.stderr)
    return compiled if gain > 1 else options


def compare_with_peer(name: str, threads: int, rounds: int, python: str, compiles: bool) -> float:
    model = MODELS[name]
    ours, theirs, peaks = [], [], []
    options = fastest_peer(python, model, threads, compiles)
    for _ in range(rounds):
        peaks.append(json_lines(BUILD / "bench" / "bench_peak", threads)[-1]["gflops"])
        ours.append(time_tutti(model, threads))
        theirs.append(time_peer(python, model, threads, *options))
    if ours[0]["samples"] != theirs[0]["minibatch"]:
        raise SystemExit(f"models.c and torch_peer.py disagree on the minibatches of {name}")
    peak, speeds = max(peaks), [median_speed(ours), median_speed(theirs)]
    cells = [f"{s:,.0f} ({s * model.flops_per_sample / (peak * 1e9):.0%})" for s in speeds]
    versions = f"{ours[0]['kernels']}; {theirs[0]['torch']} {' '.join(options[1:])}"
    print_row(f"`{name}`", threads, f"{peak:.0f}", *cells, f"{speeds[0] / speeds[1]:.2f}", versions)
    return speeds[0] / speeds[1]


def beside_pytorch(
    models: list[str], thread_counts: list[int], rounds: int, compiles: bool, svg: Path | None
) -> None:
    python = peer_python()
    print(f"{cpu_name()}. Samples per second, and their share of the FMA peak.\n")
    print_header("model", "threads", "peak GFLOP/s", "tutti", "PyTorch", "ratio", "kernels; peer")
    ratios = {
        name: [compare_with_peer(name, n, rounds, python, compiles) for n in thread_counts]
        for name in models
    }
    if svg:
        series = [f"{n} thread{'s' * (n > 1)}" for n in thread_counts]
        svg.write_text(chart.ratios("Training speed, as a multiple of PyTorch's", series, ratios))


def compare_in_bf16(name: str, threads: int, rounds: int, python: str) -> None:
    model = MODELS[name]
    floats, ours, theirs = [], [], []
    for _ in range(rounds):
        floats.append(time_tutti(model, threads))
        ours.append(time_tutti(model, threads, "--bf16"))
        theirs.append(time_peer(python, model, threads, "--precision", "bf16"))
    speed, *others = map(median_speed, (ours, floats, theirs))
    cells = [cell for other in others for cell in (f"{other:,.0f}", f"{speed / other:.2f}")]
    versions = f"{ours[0]['kernels']}; {theirs[0]['torch']}"
    print_row(f"`{name}`", threads, f"{speed:,.0f}", *cells, versions)


def in_bf16(models: list[str], thread_counts: list[int], rounds: int) -> None:
    python = peer_python()
    print(f"{cpu_name()}. Samples per second.\n")
    others = ["tutti fp32", "ratio", "PyTorch autocast", "ratio"]
    print_header("model", "threads", "tutti bf16", *others, "kernels; peer")
    for name, threads in itertools.product(models, thread_counts):
        compare_in_bf16(name, threads, rounds, python)


def cost_of_reproducibility(models: list[str], worker_counts: list[int], rounds: int) -> None:
    print(f"{cpu_name()}. Samples per second, with one thread for each worker.\n")
    print_header("model", "workers", "usual", "reproducible", "cost")
    for name, workers in itertools.product(models, worker_counts):
        turns = [
            [time_tutti(MODELS[name], 1, *f, workers=workers) for f in ((), ("--reproducible",))]
            for _ in range(rounds)
        ]
        usual, fixed = (median_speed([turn[side] for turn in turns]) for side in (0, 1))
        print_row(
            f"`{name}`", workers, f"{usual:,.0f}", f"{fixed:,.0f}", f"{1 - fixed / usual:.1%}"
        )
