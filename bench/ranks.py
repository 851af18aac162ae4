"""Train `small` on many real workers, and compare bytes and memory with `tutti bench`'s model."""

from __future__ import annotations

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import synthetic
from common import BUILD, json_lines, print_header, print_row

SHARE = 16  # samples of each worker in a step; few, since the workers share the cores
STEPS = 39  # enough for a threshold to settle
BLOCK = 3 * SHARE  # short, since memory grows until the exchanges have passed through every lane
BLOCKS_IN_AN_EPOCH = 4  # by default

# The model gives each worker a link. Shared memory would also count in every process that maps it.
OVER_TCP = ["env", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo", BUILD / "tutti"]


def train(config: Path, workers: int, method: str) -> tuple[float, int]:
    """Return worker 0's bytes in an epoch, and the peak memory of the largest worker."""
    override = synthetic.override(SHARE * workers, STEPS, method, BLOCK)
    events = json_lines(*OVER_TCP, "run", config, override, "-n", workers, "--json")
    epoch = next(event for event in events if event["event"] == "epoch")
    return epoch["bytes_sent"], 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss


def compare(workers: int, methods: list[str]) -> None:
    print(f"`small` on {workers} workers.\n")
    print_header("method", "kB a step", "predicted", "peak MB", "predicted")
    with tempfile.TemporaryDirectory() as folder:
        config = synthetic.write_config(Path(folder), "small")
        # The prediction takes a block's length from the epoch's.
        epoch = BLOCKS_IN_AN_EPOCH * BLOCK * workers
        override = synthetic.override(2 * SHARE, epoch // (2 * SHARE))
        events = json_lines(*OVER_TCP, "bench", config, override, "-n", 2, "--json")
        for row in events:
            if (
                row["event"] != "prediction"
                or row["workers"] != workers
                or row["method"] not in methods
            ):
                continue
            with ProcessPoolExecutor(1) as fresh:  # whose children's peak is this run's alone
                sent, peak = fresh.submit(train, config, workers, row["method"]).result()
            kilobytes = [sent / STEPS / 1e3, row["bytes_per_step"] / 1e3]
            megabytes = [peak / 1e6, row["memory_bytes"] / 1e6]
            print_row(row["method"], *[f"{figure:,.1f}" for figure in kilobytes + megabytes])
