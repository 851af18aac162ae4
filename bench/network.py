"""Two workers of one thread train `dnn` across a link, beside PyTorch's DDP on the same link.

Efficiency is the speed of the two over twice that of one worker with half their minibatch. The
link's limit is what would be left if it were busy from the first moment of a step to the last. The
prediction is that of `tutti bench` on the same link.
"""

from __future__ import annotations

import contextlib
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import synthetic
from common import BUILD, ROOT, cpu_name, json_lines, print_header, print_row
from steps import peer_python

TUTTI, NETLAB = BUILD / "tutti", ROOT / "bench" / "netlab"
MINIBATCH, WARMUP_STEPS, TIMED_STEPS = 2048, 2, 8
BLOCK = 120_000  # samples of each worker: block momentum's default on a large corpus
PAYLOAD = 1448 / 1514  # of an Ethernet frame, under TCP

# A threshold takes some steps to settle. Block momentum is timed over one whole block.
STEPS = {"threshold": 30, "block momentum": math.ceil(2 * BLOCK / MINIBATCH)}


@dataclass(frozen=True)
class Link:
    bits_per_s: float  # infinite for shared memory
    methods: list[str]
    hooks: list[str]
    peer_steps: int = 5


LINKS = {
    "shm": Link(math.inf, ["32-bit"], ["none"]),
    "1gbit": Link(1e9, ["32-bit", "32-bit late", "bf16"], ["none", "fp16", "powersgd"]),
    "100mbit": Link(
        1e8, ["1-bit", "threshold", "PowerSGD", "block momentum"], ["none", "fp16", "powersgd"], 2
    ),
}


@dataclass
class Hosts:
    """How to start a command on both workers, and on each."""

    on_both: list[object] = field(default_factory=lambda: ["mpiexec", "-n", 2])
    on_each: list[list[object]] = field(default_factory=lambda: [[], []])
    first_host: str = "127.0.0.1"
    interface: str = "lo"


@contextlib.contextmanager
def joined_by(link: str) -> Iterator[Hosts]:
    if link == "shm":
        yield Hosts()
        return
    name = "tutti" + "".join(chr(ord("a") + int(digit)) for digit in str(os.getpid()))
    netlab = ["env", f"NETLAB={name}", str(NETLAB)]
    if subprocess.run([*netlab, "up", "2", link], check=False).returncode != 0:
        raise SystemExit("Cannot make network namespaces here; `--links shm` needs none.")
    try:
        each: list[list[object]] = [[*netlab, "exec", host] for host in (0, 1)]
        yield Hosts([*netlab, "mpirun"], each, f"{name}0", "eth0")
    finally:
        subprocess.run([*netlab, "down"], check=True)


def time_tutti(launcher: list[object], config: Path, method: str) -> tuple[float, float]:
    """Return the seconds and the bytes of a step. Where steps differ by design, the mean counts."""
    steps = STEPS.get(method, WARMUP_STEPS + TIMED_STEPS)
    override = synthetic.override(MINIBATCH if launcher else MINIBATCH // 2, steps, method, BLOCK)
    events = json_lines(*launcher, TUTTI, "run", config, override, "--json")
    seconds = [event["seconds"] for event in events if event["event"] == "progress"]
    epoch = next(event for event in events if event["event"] == "epoch")
    typical = statistics.mean if method in STEPS else statistics.median
    return typical(seconds[WARMUP_STEPS:]), epoch["bytes_sent"] / steps


def time_side_by_side(folder: Path) -> float:
    """Return the seconds of a step while two separate runs share the machine."""
    configs = []
    for name in ("left", "right"):
        (folder / name).mkdir()
        configs.append(synthetic.write_config(folder / name, "dnn"))
    with ThreadPoolExecutor() as pool:
        return max(pool.map(lambda config: time_tutti([], config, "32-bit")[0], configs))


def predict(hosts: Hosts, config: Path) -> dict[str, float]:
    override = synthetic.override(MINIBATCH, 10_000)  # an epoch that holds the longest blocks
    events = json_lines(*hosts.on_both, TUTTI, "bench", config, override, "--json")
    rows = [event for event in events if event["event"] == "prediction" and event["workers"] == 2]
    return {row["method"]: row["efficiency"] for row in rows}


def peer_command(*options: object) -> list[object]:
    return [peer_python(), ROOT / "bench" / "torch_peer.py", "--model", "dnn", *options]


def time_ddp(hosts: Hosts, backend: str, hook: str, steps: int) -> float:
    """Return the samples per second."""
    command = peer_command(
        "--minibatch", MINIBATCH, "--backend", backend, "--hook", hook, "--steps", steps
    )
    job = [f"GLOO_SOCKET_IFNAME={hosts.interface}", f"MASTER_ADDR={hosts.first_host}"]
    job += [f"MASTER_PORT={20_000 + os.getpid() % 10_000}", "WORLD_SIZE=2"]
    with ThreadPoolExecutor() as pool:
        ranks = [
            pool.submit(json_lines, *start, "env", *job, f"RANK={rank}", *command)
            for rank, start in enumerate(hosts.on_each)
        ]
        outputs = [rank.result() for rank in ranks]
    return float(outputs[0][-1]["samples_per_s"])


@dataclass
class Findings:
    """On one link: DDP's samples per second by hook, and what each method takes in a step."""

    ddp: dict[str, float]
    seconds_and_bytes: dict[str, tuple[float, float]]
    predicted: dict[str, float]


def measure(name: str, methods: list[str], hooks: list[str], config: Path, peer: Any) -> Findings:
    print(f"Timing {name}", file=sys.stderr)
    with joined_by(name) as hosts:
        return Findings(
            {h: time_ddp(hosts, peer["backend"], h, LINKS[name].peer_steps) for h in hooks},
            {method: time_tutti(hosts.on_both, config, method) for method in methods},
            predict(hosts, config),
        )


def print_findings(name: str, found: Findings, alone: float) -> None:
    for hook, speed in found.ddp.items():
        print_row(name, f"DDP, hook {hook}", f"{speed:,.0f}", *[""] * 6)
    rivals = [found.ddp.get("none"), max(found.ddp.values(), default=None)]
    for method, (seconds, sent) in found.seconds_and_bytes.items():
        speed, limit = MINIBATCH / seconds, alone * PAYLOAD * LINKS[name].bits_per_s / (8 * sent)
        shares = alone / seconds, min(1, limit), found.predicted[method]
        ratios = [f"{speed / rival:.2f}" if rival else "" for rival in rivals]
        cells = [f"{speed:,.0f}", *[f"{share:.0%}" for share in shares], f"{sent / 1e6:.2f}"]
        print_row(name, method, *cells, *ratios)


def compare(links: list[str], methods: list[str] | None, hooks: list[str] | None) -> None:
    """Without `methods` or `hooks`, each link has its own. A neighbour may slow any one run, so
    the single worker is timed before each link, and the median counts."""
    peer = json_lines(*peer_command("--steps", 3))[-1] if hooks != [] else None
    alone, findings = [], {}
    with tempfile.TemporaryDirectory() as folder:
        config = synthetic.write_config(Path(folder), "dnn")
        side_by_side = time_side_by_side(Path(folder))
        for name in links:
            alone.append(time_tutti([], config, "32-bit")[0])
            own_hooks = LINKS[name].hooks if hooks is None else hooks
            findings[name] = measure(name, methods or LINKS[name].methods, own_hooks, config, peer)
    kernels = os.environ.get("TUTTI_ISA", "the best")
    speeds = ", ".join(f"{MINIBATCH / 2 / seconds:,.0f}" for seconds in alone)
    print(f"{cpu_name()}; tutti on {kernels} kernels. One worker's samples/s: {speeds}.\n")
    figures = ["samples/s", "efficiency", "link's limit", "predicted", "MB a step"]
    print_header("link", "method", *figures, "to plain DDP", "to best DDP")
    unlinked = [
        f"{MINIBATCH / side_by_side:,.0f}",
        f"{statistics.median(alone) / side_by_side:.0%}",
    ]
    print_row("none", "two separate runs", *unlinked, *[""] * 5)
    for name, found in findings.items():
        print_findings(name, found, statistics.median(alone))
