"""./run gpu-check on builds that cannot do what it asks. It must not be taken in."""

import subprocess
import sys
from pathlib import Path

MAIN = Path(__file__).resolve().parents[2] / "scripts/gpu_check/check.py"


def check(build):
    """Returns the exit status, and each step's result."""
    report = build / "report.md"
    command = [sys.executable, "-B", MAIN, "--build", build, "--report", report]
    status = subprocess.run(command, capture_output=True, timeout=60, check=False).returncode
    rows = [line.split(" | ") for line in report.read_text().splitlines() if line.startswith("| ")]
    return status, {row[0][2:]: row[1] for row in rows[1:]}


def pretend(build, name, output, status=0):
    program = build / f"tests/backend/test_backend_{name}"
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f"#!/bin/sh\necho '{output}'\nexit {status}\n")
    program.chmod(0o755)


def test_without_a_gpu_nothing_has_run_and_nothing_has_failed(tmp_path):
    pretend(tmp_path, "standardize", "there is no NVIDIA driver for CUDA 13 or later", status=1)
    assert check(tmp_path) == (3, {"every step": "NOT RUN"})


def test_steps_that_cannot_run_are_not_passed(tmp_path):
    status, results = check(tmp_path)
    assert status == 3 and set(results.values()) == {"NOT RUN"}
    assert {"the demo, on 2 workers", "speed of lstmp, fp32"} < set(results)


def test_a_comparison_passes_only_with_cases_on_the_gpu(tmp_path):
    outputs = {
        "cells": "kernels: cuda\n7 passed, 0 failed",
        "moves": "kernels: avx2\n7 passed, 0 failed",
        "lookup": "kernels: cuda\n0 passed, 0 failed",
    }
    for name, output in outputs.items():
        pretend(tmp_path, name, output)
    status, results = check(tmp_path)
    found = [results[f"{name}, against the reference"] for name in outputs]
    assert status == 1 and found == ["passed", "FAILED", "FAILED"]
