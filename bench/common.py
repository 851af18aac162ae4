"""What the benchmarks share: running a program, and printing a table."""

from __future__ import annotations

import json
import os
import platform
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"

# A plain mpiexec, also as root, on shared memory and loopback alone.
LOCAL_MPI = {
    "TUTTI_MPI_MODULE": str(BUILD / "tutti-mpi.so"),
    "CUDA_VISIBLE_DEVICES": "",  # these benchmarks are of the CPU
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "HYDRA_IFACE": "lo",
    # Workers on other hosts stay in the caller's session, and so keep its share of the cores.
    "OMPI_MCA_orte_leave_session_attached": "1",
}


def json_lines(*command: object) -> list[Any]:
    """Run a program and return the JSON objects that it prints. Its log shows only if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, check=False, capture_output=True, text=True, env={**LOCAL_MPI, **os.environ}
    )
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def peak_bytes(*command: object) -> int:
    """Run a program and return the most memory that it had resident."""
    words = [str(word) for word in command]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        words, stdout=quiet, stderr=quiet, env={**LOCAL_MPI, **os.environ}
    ) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(words)} failed")
    return int(usage.ru_maxrss) * 1024


def cpu_name() -> str:
    """Describe the CPU as well as this system allows."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    fields = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    if "model name" not in fields:
        return platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table as soon as it is known."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
