"""A build, in its own folder or packed, and how its programs are run within the time there is."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from report import FAILED, NOT_RUN, Trouble

ROOT = Path(__file__).resolve().parents[2]
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def output_of(*command: object) -> str:
    """Empty if the program is missing or fails."""
    try:
        words = [str(word) for word in command]
        return subprocess.run(words, capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def json_lines(output: str) -> list[Any]:
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def cuda_folders() -> list[Path]:
    """Where cuBLASLt and NCCL may be: in the toolkit, or else in the wheels that PyTorch brings."""
    wheels = importlib.util.find_spec("nvidia")
    places = (wheels.submodule_search_locations or []) if wheels else []
    return [CUDA / "lib64", *(folder for place in places for folder in Path(place).glob("*/lib"))]


def packed_environment(root: Path) -> dict[str, str]:
    """Has a pack's programs use the libraries, the MPI and the voices that pack.py put there."""
    libraries = [root / "lib", os.environ.get("LD_LIBRARY_PATH"), *cuda_folders()]
    environment = {
        "LD_LIBRARY_PATH": os.pathsep.join(str(folder) for folder in libraries if folder),
        "PATH": os.pathsep.join([str(root / "bin"), os.environ.get("PATH", os.defpath)]),
        "ESPEAK_DATA_PATH": str(root / "share"),
    }
    if not (root / "bin/mpiexec").exists():
        return environment
    return environment | {
        "TUTTI_MPIEXEC": str(root / "bin/mpiexec"),
        "OPAL_PKGDATADIR": str(root / "share/openmpi"),
        "OPAL_SYSCONFDIR": str(root / "share/openmpi"),
        "OMPI_MCA_mca_base_component_path": str(root / "lib/openmpi"),
        "PMIX_PKGLIBDIR": str(root / "lib/pmix"),
    }


def stop(process: subprocess.Popen[str]) -> str:
    """Ends it and its children, and returns what they have printed."""
    for request in signal.SIGTERM, signal.SIGKILL:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, request)
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=3)[0]
    return ""


class Kit:
    def __init__(self, build: Path, scratch: Path, seconds: float, is_rehearsal: bool) -> None:
        self.build, self.scratch, self.is_rehearsal = build, scratch, is_rehearsal
        self.deadline = time.monotonic() + seconds
        self.environment = packed_environment(ROOT) if (ROOT / "check").exists() else {}
        module = build / ("tutti-cuda-standin.so" if is_rehearsal else "tutti-cuda.so")
        self.environment |= {"TUTTI_CUDA_MODULE": str(module), "TMPDIR": str(scratch)}
        if is_rehearsal:
            self.environment |= {"TUTTI_NCCL": str(module), "TUTTI_STANDIN_GPUS": "2"}

    def describe(self) -> list[str]:
        query = "--query-gpu=name,memory.total,driver_version"
        gpus = output_of("nvidia-smi", query, "--format=csv,noheader").splitlines()
        lines = [time.strftime("%Y-%m-%d"), *(gpus or ["nvidia-smi shows no GPU"])]
        with contextlib.suppress(Trouble):
            lines.append(self.run(self.build / "tutti", "--version").strip())
        return lines

    def run(
        self, *command: object, seconds: float = 90, environment: Mapping[str, str] | None = None
    ) -> str:
        """Returns all that it prints. `environment` takes the place of the kit's own."""
        words = [str(word) for word in command]
        allowed = min(seconds, self.deadline - time.monotonic())
        if allowed < 1:
            raise Trouble(NOT_RUN, "no time was left")
        settings = {**os.environ, **(self.environment if environment is None else environment)}
        if not shutil.which(words[0], path=settings.get("PATH")):
            raise Trouble(NOT_RUN, f"there is no {words[0]}")
        process = subprocess.Popen(
            words,
            env=settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
        try:
            output = process.communicate(timeout=allowed)[0]
        except subprocess.TimeoutExpired:
            verdict = FAILED if allowed == seconds else NOT_RUN
            raise Trouble(verdict, f"it was stopped after {allowed:.0f} s", stop(process)) from None
        except KeyboardInterrupt:
            stop(process)
            raise
        if process.returncode != 0:
            last = output.strip().rpartition("\n")[2]
            raise Trouble(FAILED, f"exit status {process.returncode}: {last}", output)
        return output
