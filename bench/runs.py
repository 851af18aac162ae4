"""What a whole `tutti run` on files adds to its steps: time, memory, and the wait for the first."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import steps
import synthetic
from common import BUILD, ROOT, cpu_name, json_lines, peak_bytes, print_header, print_row

TUTTI = BUILD / "tutti"
MINIBATCHES = {"small": 256, "dnn": 1024}
STEPS = {"small": 1024, "dnn": 8}
MEGABYTE = 1e6


def run_command(config: Path, model: str, threads: int) -> list[object]:
    """Two epochs, the first of which touches the memory. Progress is logged as users would."""
    size = MINIBATCHES[model]
    sgd = f"minibatchSize={size};epochSize={size * STEPS[model]};maxEpochs=2;numMBsToShowResult=100"
    return [TUTTI, "run", config, f"train=[SGD=[{sgd}]]", f"numCPUThreads={threads}", "--json"]


def compare_with_steps(config: Path, model: str, threads: int, rounds: int) -> None:
    """An epoch's speed is a mean, which every stall of the machine lowers; the median step's is
    not. So a run is compared with both."""
    in_memory, on_files = [], []
    for _ in range(rounds):
        in_memory.append(steps.time_tutti(steps.MODELS[model], threads))
        events = json_lines(*run_command(config, model, threads))
        on_files.append([event for event in events if event["event"] == "epoch"][-1])
    mean = statistics.median(run["mean_samples_per_s"] for run in in_memory)
    speeds = steps.median_speed(in_memory), mean, steps.median_speed(on_files)
    shares = [f"{speeds[-1] / bare:.0%}" for bare in speeds[:-1]]
    print_row(f"`{model}`", threads, *[f"{speed:,.0f}" for speed in speeds], *shares)


def compare_memory(config: Path) -> None:
    peer: list[object] = [steps.peer_python(), ROOT / "bench" / "torch_peer.py", "--steps", 2]
    ours = peak_bytes(*run_command(config, "dnn", 1))
    theirs = min(peak_bytes(*peer, "--backend", name) for name in ("stock", "onednn", "conv"))
    print(
        f"\nPeak memory on `dnn`: {ours / MEGABYTE:,.0f} MB, which is {ours / theirs:.2f} of "
        f"PyTorch's {theirs / MEGABYTE:,.0f} MB on its leanest back end."
    )


def seconds_to_first_step(config: list[str], folder: Path) -> float:
    """From starting the command until it reports that step as done."""
    ours = [f"modelPath={folder}/first", "makeMode=false", "command=train", "--json"]
    sgd = "train=[SGD=[maxEpochs=1;firstMBsToShowResult=1]]"
    start = time.perf_counter()
    command = [str(TUTTI), "run", *config, sgd, *ours]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        lines: Iterable[bytes] = run.stdout or []
        times = [time.perf_counter() for x in lines if json.loads(x)["event"] == "progress"]
    if run.returncode != 0 or not times:
        raise SystemExit(f"{' '.join(command)} failed, or reported no progress")
    return times[0] - start


def compare(thread_counts: list[int], rounds: int, config: list[str]) -> None:
    print(f"{cpu_name()}. Samples per second.\n")
    print_header(
        "model", "threads", "median step", "mean step", "`tutti run`", "to median", "to mean"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for model in MINIBATCHES:
            generated = synthetic.write_config(Path(scratch), model)
            for threads in thread_counts:
                compare_with_steps(generated, model, threads, rounds)
        compare_memory(generated)
        if config:
            waits = [seconds_to_first_step(config, Path(scratch)) for _ in range(rounds)]
            print(f"\nThe first step is done after {statistics.median(waits):.2f} s.")
