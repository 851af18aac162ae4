"""What a checkpoint costs the training, and how long a resume takes to find its place.

The pause is measured from outside: it is the time between two steps' lines of progress, less the
`seconds` that the later one reports, which leave saving out.
"""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import synthetic
from common import BUILD, LOCAL_MPI, cpu_name, json_lines, print_header, print_row

MINIBATCH, EVERY, SAVES = 256, 8, 3
# The method, workers and threads.
RUNS = [("32-bit", 1, 2), ("32-bit", 2, 1), ("block momentum", 2, 1)]
UTTERANCES, LONGEST, DIM = 1_000_000, 900, 40


def follow_steps(
    config: Path, method: str, workers: int, threads: int
) -> list[tuple[float, float]]:
    """Return for each step when its line came, and the seconds that it reports."""
    sizes = synthetic.override(MINIBATCH, EVERY * (SAVES + 1) - 1, method)
    every = f"train=[SGD=[checkpointEverySteps={EVERY}]]"
    words = [BUILD / "tutti", "run", config, sizes, every, "-n", workers, "--threads", threads]
    with subprocess.Popen(
        [*map(str, words), "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**LOCAL_MPI, **os.environ},
    ) as run:
        events = [(time.monotonic(), json.loads(line)) for line in run.stdout or []]
    if run.returncode != 0 or sum(e["event"] == "checkpoint" for _, e in events) != SAVES + 1:
        raise SystemExit(f"{' '.join(map(str, words))} failed")
    return [(at, event["seconds"]) for at, event in events if event["event"] == "progress"]


def measure_pauses(folder: Path) -> None:
    config = synthetic.write_config(folder, "dnn")
    print_header("method", "workers", "size", "first pause", "later pauses")
    for method, workers, threads in RUNS:
        steps = follow_steps(config, method, workers, threads)
        pairs = list(itertools.pairwise(steps))
        gaps = [after - before for (before, _), (after, _) in pairs]
        pauses = [gaps[i] - steps[i + 1][1] for i in range(EVERY - 1, len(gaps), EVERY)]
        size = sum(path.stat().st_size for path in folder.glob("model.ckp*"))
        print_row(
            method,
            workers,
            f"{size / 1e6:.0f} MB",
            f"{pauses[0]:.3f} s",
            f"{max(pauses[1:]):.3f} s",
        )
        for path in folder.glob("model*"):
            path.unlink()


def measure_resumes(folder: Path) -> None:
    """Every utterance is a stretch of one file, so the disk plays no part."""
    frames, script = folder / "frames.fea", folder / "many.scp"
    header = np.array([LONGEST, 100_000, 4 * DIM << 16 | 9], ">i4").tobytes()
    frames.write_bytes(header + bytes(4 * DIM * LONGEST))
    ends = np.random.default_rng(0).integers(100, LONGEST, size=UTTERANCES)
    script.write_text("".join(f"u{i}={frames}[0,{end}]\n" for i, end in enumerate(ends)))
    print_header("minibatches", "first one at 1%", "at 99%")
    for row in json_lines(BUILD / "bench" / "bench_skip", script, DIM, UTTERANCES):
        print_row(row["kind"], f"{row['early_s']:.2f} s", f"{row['late_s']:.2f} s")


def measure() -> None:
    print(f"{cpu_name()}.\n")
    with tempfile.TemporaryDirectory() as name:
        os.environ["TUTTI_CACHE"] = f"{name}/cache"
        measure_pauses(Path(name))
        print()
        measure_resumes(Path(name))
