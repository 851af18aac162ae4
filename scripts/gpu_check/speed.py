"""Whole steps beside PyTorch's, on the same GPU and at the same precision. The goals are for fp32.

Tutti uploads each minibatch. PyTorch's lies on the GPU already."""

from __future__ import annotations

import sys
from functools import partial

from kit import ROOT, Kit, json_lines

from report import FAILED, MEASURED, NOT_RUN, PASSED, Report, Trouble, attempt

GOALS = {"small": 2.0, "dnn": 1.1, "lstmp": 1.3}
PRECISIONS = "fp32", "tf32", "bf16"
STEPS = 200


def time_tutti(kit: Kit, model: str, precision: str) -> float:
    flags = [] if precision == "fp32" else [f"--{precision}"]
    size = (1, 8, 1) if kit.is_rehearsal else (STEPS,)
    output = kit.run(kit.build / "bench/bench_step", *flags, "--gpu", model, 1, *size, seconds=40)
    result = json_lines(output)[0]
    if not result["kernels"].startswith("cuda"):
        raise Trouble(FAILED, "it ran on another device", output)
    return float(result["samples_per_s"])


def time_pytorch(kit: Kit, model: str, precision: str) -> tuple[float, str]:
    """A rehearsal has PyTorch on the CPU."""
    where = ["--steps", 1] if kit.is_rehearsal else ["--steps", STEPS, "--device", "cuda"]
    words = "--model", model, "--precision", precision, "--backend", "stock", *where
    output = kit.run(sys.executable, ROOT / "bench/torch_peer.py", *words, environment={})
    result = json_lines(output)[-1]
    return float(result["samples_per_s"]), result["torch"]


def race(kit: Kit, model: str, precision: str, goal: float | None) -> str:
    ours = time_tutti(kit, model, precision)
    try:
        theirs, version = time_pytorch(kit, model, precision)
    except Trouble as trouble:
        text = f"tutti does {ours:.0f} frames/s, but PyTorch does not run: {trouble}"
        raise Trouble(NOT_RUN, text, trouble.output) from None
    if kit.is_rehearsal:
        return "both have run; neither was timed on a GPU"
    text = f"{ours / theirs:.2f} times PyTorch {version}: {ours:.0f} frames/s, and {theirs:.0f}"
    if goal is None:
        return text
    if ours < goal * theirs:
        raise Trouble(FAILED, f"{text}; the goal is {goal}")
    return f"{text}; the goal is {goal}"


def check(kit: Kit, report: Report) -> None:
    for precision in PRECISIONS:
        for model in ["small"] if kit.is_rehearsal else GOALS:
            goal = GOALS[model] if precision == "fp32" else None
            work = partial(race, kit, model, precision, goal)
            report.add(
                attempt(f"speed of {model}, {precision}", work, PASSED if goal else MEASURED)
            )
