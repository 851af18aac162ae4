"""What the Python package costs: the speed of a step beside C's, and the memory of trainers."""

import sys
from typing import Any

import steps
from common import ROOT, cpu_name, json_lines, print_header, print_row

TRAINERS = 10_000


def run_script(threads: int, *arguments: object) -> Any:
    settings = [f"OMP_NUM_THREADS={threads}", f"PYTHONPATH={ROOT / 'python'}"]
    script = ROOT / "bench" / "python_step.py"
    return json_lines("env", *settings, sys.executable, script, *arguments)[-1]


def compare(cores: list[int], rounds: int) -> None:
    model = steps.MODELS["small"]
    print(f"{cpu_name()}; the median of {rounds} turns\n")
    print_header("threads", "C, samples/s", "Python, samples/s", "ratio", "of single turns")
    for threads in cores:
        turns = [
            (steps.time_tutti(model, threads), run_script(threads, model.timed_rounds))
            for _ in range(rounds)
        ]
        c, python = (steps.median_speed(list(side)) for side in zip(*turns, strict=True))
        ratios = sorted(b["samples_per_s"] / a["samples_per_s"] for a, b in turns)
        spread = f"{ratios[0]:.0%} to {ratios[-1]:.0%}"
        print_row(threads, f"{c:,.0f}", f"{python:,.0f}", f"{python / c:.1%}", spread)


def leaks() -> None:
    grown = run_script(1, TRAINERS, "trainers")
    print_header("trainers made, stepped and dropped", "more bytes in use", "more Python objects")
    print_row(f"{TRAINERS:,}", grown["bytes"], grown["objects"])
    if max(grown.values()) >= TRAINERS:
        raise SystemExit("trainers leak")
