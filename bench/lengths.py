"""Time and memory per frame, as the same frames are cut into fewer and longer sequences."""

from __future__ import annotations

from common import BUILD, cpu_name, json_lines, peak_bytes, print_header, print_row

FRAMES = 20_000
LENGTHS = [100, 1_000, 10_000]
MODELS = ["blstm", "tdnn", "transformer"]


def cost_per_frame(model: str, length: int) -> str:
    command = [BUILD / "bench" / "bench_step", model, 1, 1, FRAMES // length, length]
    speed = json_lines(*command)[-1]["samples_per_s"]
    return f"{1e6 / speed:,.0f} µs, {peak_bytes(*command) / FRAMES / 1e3:.1f} kB"


def compare() -> None:
    print(f"{cpu_name()}. One thread, and {FRAMES:,} frames in a minibatch.\n")
    print_header("model", *(f"{length:,} frames" for length in LENGTHS))
    for model in MODELS:
        print_row(f"`{model}`", *(cost_per_frame(model, length) for length in LENGTHS))
