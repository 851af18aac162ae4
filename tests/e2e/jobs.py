"""Jobs that are under way, and their processes."""

import contextlib
import json
import os
import re
import signal
import time
from pathlib import Path

from harness import TUTTI, finish

ENDLESS = "train=[SGD=[maxEpochs=1;epochSize=2000000000;numMBsToShowResult=100]]"


def timeout_of(seconds):
    return f"train=[SGD=[parallelTrain=[timeoutSeconds={seconds}]]]"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def descendants(pid):
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):  # the thread has just ended
            children += map(int, listing.read_text().split())
    return children + [later for child in children for later in descendants(child)]


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def rank_of(pid):
    environment = Path(f"/proc/{pid}/environ").read_bytes()
    found = re.search(rb"(?:^|\0)(?:OMPI_COMM_WORLD|PMI)_RANK=(\d+)", environment)
    return int(found[1]) if found else 0


class Job:
    """Follows a started command that prints JSON, and ends what is left of it afterwards."""

    def __init__(self, process):
        self.process = process
        self.family = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()
        for pid in filter(is_running, self.family):
            os.kill(pid, signal.SIGKILL)

    def await_event(self, kind):
        """Reads no further than that line, so that `finish` gets the rest."""
        line = b""
        while byte := os.read(self.process.stdout.fileno(), 1):
            line += byte
            if byte == b"\n":
                event, line = line, b""
                if (event := json.loads(event))["event"] == kind:
                    return event
        raise AssertionError(finish(self.process, None).stderr)

    def await_workers(self):
        """Their process ids by rank, once they are training."""
        self.await_event("progress")
        self.family = descendants(self.process.pid)
        own = [pid for pid in self.family if Path(f"/proc/{pid}/exe").resolve() == TUTTI]
        return sorted(own, key=rank_of) or [self.process.pid]

    def finish(self, status):
        result = finish(self.process, status)
        wait_until(lambda: not any(map(is_running, self.family)))
        return result
