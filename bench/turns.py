"""Runs of `tutti` that take turns step by step.

A shared machine changes its speed within seconds, so whole runs cannot be compared to a few
percent. Here each run is stopped after every step, until the others have made theirs.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import LOCAL_MPI

NOTE_PID = ["sh", "-c", 'echo $$ >> "$0"; exec "$@"']


class Run:
    """A command that reports each step under `--json`, on all workers of a launcher."""

    def __init__(self, launcher: list[object], command: list[object], folder: Path) -> None:
        self.pids, self.log = folder / "pids", folder / "log"
        self.pids.touch()
        words = [str(word) for word in [*launcher, *NOTE_PID, self.pids, *command]]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                words, stdout=subprocess.PIPE, stderr=log, env={**LOCAL_MPI, **os.environ}
            )

    def tell_workers(self, number: signal.Signals) -> None:
        for pid in self.pids.read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), number)

    def run_until(self, kind: str) -> Any:
        """Let it run until an event of that kind, and return the event."""
        self.tell_workers(signal.SIGCONT)
        for line in self.process.stdout or []:
            if line.startswith(b"{") and (event := json.loads(line))["event"] == kind:
                self.tell_workers(signal.SIGSTOP)
                return event
        raise SystemExit(f"A run ended too soon:\n{self.log.read_text()}")

    def time_step(self) -> float:
        start = time.perf_counter()
        self.run_until("progress")
        return time.perf_counter() - start

    def close(self) -> None:
        if self.process.poll() is None:
            self.tell_workers(signal.SIGKILL)
        self.process.communicate()


@contextlib.contextmanager
def started(launcher: list[object], command: list[object]) -> Iterator[Run]:
    """A run that has made its first step, which touches the memory."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(
            Run(launcher, [*command, f"modelPath={folder}/model"], Path(folder))
        ) as run,
    ):
        run.time_step()
        yield run


def take_turns(sides: dict[str, list[Run]], turns: int) -> dict[str, list[float]]:
    """Return the seconds of each side's steps. The runs of one side make theirs at once, and the
    slower one counts, as it would if they had to agree."""
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    with ThreadPoolExecutor() as pool:
        for _ in range(turns):
            for name, runs in sides.items():
                seconds[name].append(max(pool.map(Run.time_step, runs)))
    return seconds
