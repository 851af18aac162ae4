"""The reader at scale: a slow disk, its own speed, its index, and its memory."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from common import BUILD, cpu_name, json_lines, print_header, print_row
from corpora import FRAMES_PER_HOUR, Shape, write_config, write_corpus

TUTTI = BUILD / "tutti"
PRELOAD = f"LD_PRELOAD={BUILD / 'bench' / 'libbench_slow_reads.so'}"
MEGABYTE = 1e6


def settings(window: int, sgd: str) -> list[str]:
    return [f"train=[SGD=[{sgd}];reader=[randomize={window}]]", "--json"]


def of_kind(events: list[Any], kind: str) -> list[Any]:
    return [event for event in events if event["event"] == kind]


def time_epoch(config: Path, window: int, delay_ms: int) -> tuple[float, float, float]:
    """After the first step: the share spent waiting, the slowest ten steps, and the seconds."""
    sgd = "minibatchSize=1024;firstMBsToShowResult=1;numMBsToShowResult=10"
    slow = ["env", PRELOAD, f"SLOW_READ_MS={delay_ms}"]
    events = json_lines(*slow, TUTTI, "run", config, *settings(window, sgd))
    later = of_kind(events, "progress")[1:]
    seconds = sum(event["seconds"] for event in later)
    tens = [event["seconds"] for event in later if event["samples"] == 10 * 1024]
    wait = sum(event["data_wait_s"] for event in later)
    return wait / seconds, max(tens) / statistics.median(tens), seconds


def stalls(scratch: Path) -> None:
    """The two runs take turns, and each figure is the median of five, with their range."""
    shape = Shape(archives=10, frames=51_200, dim=33, classes=132)
    config = write_config(scratch / "stalls", shape, "512:512")
    runs = {"from memory": (shape.total_frames, 0), "50 ms a read": (shape.frames, 50)}
    turns = [{name: time_epoch(config, *run) for name, run in runs.items()} for _ in range(5)]
    print_header("run", "wait", "slowest ten steps, over the median", "seconds")
    for name in runs:
        columns = zip(*(turn[name] for turn in turns), strict=True)
        cells = [
            f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
            for values, form in zip(columns, (".2%", ".2f", ".2f"), strict=True)
        ]
        print_row(name, *cells)


def speed(scratch: Path) -> None:
    shape = Shape(archives=4, frames=500_000, dim=120, classes=6057)
    folder = scratch / "speed"
    write_corpus(folder, shape)
    lists = [folder / name for name in ("train.scp", "train.mlf", "state.list")]
    one_core = ["env", "TUTTI_CACHE=none", "taskset", "-c", min(os.sched_getaffinity(0))]
    print_header("window", "stacked frames a second", "memcpy", "share")
    for window in (shape.total_frames // 10, shape.total_frames):
        reader = [BUILD / "bench" / "bench_reader", *lists, 1320, shape.classes, window, 256]
        rounds = json_lines(*one_core, *reader)
        ours = statistics.median(r["frames_per_s"] for r in rounds)
        copied = statistics.median(r["copied_per_s"] for r in rounds)
        share = f"{window / shape.total_frames:.0%} of the corpus"
        print_row(share, f"{ours:,.0f}", f"{copied:,.0f}", f"{ours / copied:.0%}")


def watch(command: list[object], on_event: Callable[[Any, int], None]) -> None:
    """Run a command, and pass on each of its events with its process id."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        lines: Iterable[bytes] = run.stdout or []
        for line in lines:
            on_event(json.loads(line), run.pid)
    if run.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed")


def seconds_until(config: Path) -> dict[str, float]:
    """From starting the command until the first event of each kind."""
    start = time.perf_counter()
    times: dict[str, float] = {}

    def note(event: Any, _: int) -> None:
        times.setdefault(event["event"], time.perf_counter() - start)

    watch([TUTTI, "run", config, *settings(6_000_000, "minibatchSize=256;epochSize=256")], note)
    return times


def index(scratch: Path) -> None:
    print_header("hours", "lists", "cache", "first start", "second start", "to its first step")
    for hours in (500, 5000):
        shape = Shape(hours, FRAMES_PER_HOUR, dim=120, classes=6057, is_sparse=True)
        folder = scratch / f"index{hours}"
        config = write_config(folder, shape, "64")
        first, second = seconds_until(config), seconds_until(config)
        sizes = [folder.glob("train.*"), folder.glob("cache/*")]
        megabytes = [
            f"{sum(f.stat().st_size for f in files) / MEGABYTE:,.0f} MB" for files in sizes
        ]
        times = [first["start"], second["start"], second["progress"]]
        print_row(f"{hours:,}", *megabytes, *[f"{seconds:.2f} s" for seconds in times])


def resident_peaks(command: list[object]) -> list[float]:
    """The most memory that a run has had resident, by the end of each epoch."""
    peaks = []

    def note(event: Any, pid: int) -> None:
        if event["event"] == "epoch":
            status = Path(f"/proc/{pid}/status").read_text()
            peaks.append(1024.0 * int(status.partition("VmHWM:")[2].split()[0]))

    watch(command, note)
    return peaks


def memory(scratch: Path) -> None:
    """The open-file limit is 256."""
    shapes = {
        "4 million frames of 120": Shape(8, 500_000, dim=120, classes=100, is_sparse=True),
        "a million utterances in 2,000 archives": Shape(2000, 2500, 13, 100, (3, 7), True),
    }
    print_header("corpus", "peak after each epoch", "`tutti check`")
    for number, (name, shape) in enumerate(shapes.items()):
        config = write_config(scratch / f"memory{number}", shape, "16")
        arguments = [
            config,
            *settings(shape.total_frames // 10, "maxEpochs=4;numMBsToShowResult=0"),
        ]
        seconds_until(config)
        peaks = resident_peaks(["prlimit", "--nofile=256", TUTTI, "run", *arguments])
        report = json_lines(TUTTI, "check", *arguments)
        predicted = f"{max(line.get('memory_bytes', 0) for line in report) / MEGABYTE:.0f} MB"
        print_row(name, ", ".join(f"{peak / MEGABYTE:.0f}" for peak in peaks) + " MB", predicted)


def traffic(scratch: Path) -> None:
    shape = Shape(archives=4, frames=500_000, dim=13, classes=100, is_sparse=True)
    config = write_config(scratch / "traffic", shape, "16")
    epochs, log = 2, scratch / "reads"
    sgd = f"minibatchSize=4096;maxEpochs={epochs};numMBsToShowResult=0"
    parallel = "ParallelTrain=[parallelizationMethod=DataParallelSGD]"
    print_header("two workers on", "times that a byte is read in an epoch")
    for name, in_frames in {"frames": "true", "whole utterances": "false"}.items():
        log.write_text("")
        arguments = settings(shape.total_frames // 10, f"{sgd};{parallel}")
        counted = ["env", PRELOAD, f"SLOW_READ_LOG={log}", TUTTI, "run", "-n", 2, config]
        json_lines(*counted, *arguments, f"train=[reader=[frameMode={in_frames}]]")
        n_read = sum(map(int, log.read_text().split()))
        print_row(name, f"{n_read / (4 * shape.dim * shape.total_frames * epochs):.2f}")


PARTS = {part.__name__: part for part in (stalls, speed, index, memory, traffic)}


def measure(parts: list[str]) -> None:
    print(cpu_name())
    for name in parts:
        print()
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
