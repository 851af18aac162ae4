"""Time and memory per frame, as sequences grow longer.

Time is taken with a fixed number of sequences, since a recurrent step is faster with more of them.
Memory is taken with a fixed number of frames, so that the model's own share stays the same.
"""

from __future__ import annotations

from common import BUILD, cpu_name, json_lines, peak_bytes, print_header, print_row

SEQUENCES, FRAMES = 2, 10_000
LENGTHS = [100, 1_000, 10_000]
MODELS = ["blstm", "tdnn", "transformer"]


def cost_per_frame(model: str, length: int) -> str:
    program = [BUILD / "bench" / "bench_step", model, 1]
    speed = json_lines(*program, FRAMES // length, SEQUENCES, length)[-1]["samples_per_s"]
    memory = peak_bytes(*program, 1, FRAMES // length, length) / FRAMES
    return f"{1e6 / speed:,.0f} µs, {memory / 1e3:.0f} kB"


def compare() -> None:
    print(f"{cpu_name()}. One thread.\n")
    print_header("model", *(f"{length:,} frames" for length in LENGTHS))
    for model in MODELS:
        print_row(f"`{model}`", *(cost_per_frame(model, length) for length in LENGTHS))
