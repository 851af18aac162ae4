"""The comparison of every instruction, learner and codec with the reference, also under NVIDIA's
compute-sanitizer."""

from __future__ import annotations

import math
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from kit import CUDA, ROOT, Kit

from report import FAILED, NOT_RUN, Report, Row, Trouble, attempt

TOOLS = "memcheck", "synccheck", "racecheck"  # from the quickest
AT_ONCE = min(8, os.cpu_count() or 1)


def comparisons() -> list[str]:
    """By their sources, so that one which was not built is missed."""
    return sorted(path.stem[len("test_") :] for path in ROOT.glob("tests/backend/test_*.c"))


def program(build: Path, name: str) -> Path:
    return build / "tests/backend" / f"test_backend_{name}"


def run_on_gpu(kit: Kit, *command: object, seconds: float = 90) -> str:
    return kit.run(*command, seconds=seconds, environment=kit.environment | {"TUTTI_TEST_GPU": "0"})


def lack_of_gpu(kit: Kit) -> str | None:
    """The briefest comparison tells. Any other trouble is for the steps to report."""
    try:
        run_on_gpu(kit, program(kit.build, "standardize"))
    except Trouble as trouble:
        found = re.search(
            ".*(no NVIDIA driver|no GPU is visible|hides every GPU).*", trouble.output
        )
        return found[0] if found else None
    return None


def count_cases(output: str) -> str:
    found = re.search(r"^([1-9]\d*) passed, 0 failed", output, re.MULTILINE)
    if not found or "kernels: cuda" not in output:
        raise Trouble(FAILED, "it has compared nothing on the GPU", output)
    return f"{found[1]} cases"


def compare(kit: Kit, report: Report) -> None:
    def compare_one(name: str) -> Row:
        def work() -> str:
            return count_cases(run_on_gpu(kit, program(kit.build, name)))

        return attempt(f"{name}, against the reference", work)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        for row in pool.map(compare_one, comparisons()):
            report.add(row)


def try_nccl(kit: Kit, report: Report) -> None:
    def work() -> str:
        try:
            return run_on_gpu(kit, program(kit.build, "nccl"), seconds=60).strip()
        except Trouble as trouble:
            if "NCCL is missing" in trouble.output:
                trouble.verdict = NOT_RUN
            raise

    report.add(attempt("NCCL's calls, on one GPU", work))


def sanitize_one(kit: Kit, sanitizer: str, tool: str, name: str) -> str:
    options = "--tool", tool, "--error-exitcode", "9", "--report-api-errors", "no"
    try:
        output = run_on_gpu(kit, sanitizer, *options, program(kit.build, name), seconds=math.inf)
    except Trouble as trouble:
        if "Device not supported" in trouble.output:
            raise Trouble(NOT_RUN, "it does not support this device", trouble.output) from None
        raise
    if not re.search(r"SUMMARY: 0 (errors|hazards)", output):
        raise Trouble(FAILED, "it gives no clean summary", output)
    return count_cases(output)


def sanitize(kit: Kit, report: Report) -> None:
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(f"{CUDA}/bin/compute-sanitizer")
    if not sanitizer:
        report.add(Row("compute-sanitizer", NOT_RUN, "it is not installed"))
        return
    steps = {
        f"{name}, under {tool}": partial(sanitize_one, kit, str(sanitizer), tool, name)
        for tool in TOOLS
        for name in comparisons()
    }
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for row in pool.map(attempt, steps, steps.values()):
            report.add(row)
