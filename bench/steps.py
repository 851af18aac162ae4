"""Time whole training steps of tutti and of PyTorch, in turn, and print a Markdown table."""

from __future__ import annotations

import argparse
import json
import platform
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "build" / "bench"


@dataclass(frozen=True)
class Model:
    """A sigmoid network, with the same name and sizes in torch_peer.py."""

    sizes: tuple[int, ...]
    minibatch: int
    timed_steps: int

    @property
    def flops_per_sample(self) -> int:
        """Three products for each layer, less the gradient of the input, which nobody needs."""
        weights = [a * b for a, b in zip(self.sizes, self.sizes[1:])]
        return 2 * (3 * sum(weights) - weights[0])


MODELS = {
    "small": Model((363, 512, 512, 132), minibatch=256, timed_steps=300),
    "dnn": Model((1320, *[2048] * 5, 6057), minibatch=1024, timed_steps=5),
}


def measure(*command: object) -> Any:
    """Run a benchmark and return the JSON object that it prints last."""
    words = [str(word) for word in command]
    output = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def cpu_name() -> str:
    """Describe the CPU as well as this system allows."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    fields = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    if "model name" not in fields:
        return platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def compare(name: str, threads: int, rounds: int) -> list[str]:
    """Return one row of the table. Taking turns spreads a noisy neighbour over both sides."""
    model = MODELS[name]
    peer = [sys.executable, ROOT / "bench" / "torch_peer.py", "--model", name]
    peer += ["--threads", threads, "--steps", model.timed_steps]
    ours, theirs, peaks = [], [], []
    for _ in range(rounds):
        peaks.append(measure(PROGRAMS / "bench_peak", threads)["gflops"])
        settings = (threads, model.timed_steps, model.minibatch)
        ours.append(measure(PROGRAMS / "bench_step", *settings, *model.sizes))
        theirs.append(measure(*peer))
    peak = max(peaks)
    speeds = [statistics.median(run["samples_per_s"] for run in runs) for runs in (ours, theirs)]
    cells = [f"{s:,.0f} ({s * model.flops_per_sample / (peak * 1e9):.0%})" for s in speeds]
    backends = "/".join(sorted({run["backend"] for run in theirs}))
    versions = f"{ours[0]['kernels']}; {theirs[0]['torch']} {backends}"
    ratio = f"{speeds[0] / speeds[1]:.2f}"
    return [f"`{name}`", str(threads), f"{peak:.0f}", *cells, ratio, versions]


def print_row(cells: list[str]) -> None:
    """Print a row as soon as it is known."""
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side takes")
    args = parser.parse_args()

    print(f"{cpu_name()}. Samples per second, and their share of the FMA peak.\n")
    header = ["model", "threads", "peak GFLOP/s", "tutti", "PyTorch", "ratio", "kernels; peer"]
    print_row(header)
    print_row(["---"] * len(header))
    for name in args.models:
        for threads in args.threads:
            print_row(compare(name, threads, args.rounds))


if __name__ == "__main__":
    main()
