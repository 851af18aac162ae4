"""Two workers of one thread train `dnn` across a link, beside PyTorch's DDP on the same link.

Efficiency is the speed of the two over twice that of one worker with half their minibatch, each
side against its own. The link's limit is what would be left if it were busy from the first moment
of a step to the last. The prediction is that of `tutti bench` on the same link.
"""

from __future__ import annotations

import contextlib
import math
import os
import statistics
import subprocess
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


def compare_on(name: str, methods: list[str], hooks: list[str], config: Path, peer: Any) -> None:
    link = LINKS[name]
    alone, _ = time_tutti([], config, "32-bit")
    print_row(name, "one worker", f"{MINIBATCH / 2 / alone:,.0f}", *[""] * 6)
    with joined_by(name) as hosts:
        ddp = {hook: time_ddp(hosts, peer["backend"], hook, link.peer_steps) for hook in hooks}
        for hook, speed in ddp.items():
            efficiency = speed / 2 / peer["samples_per_s"]
            print_row(name, f"DDP, hook {hook}", f"{speed:,.0f}", f"{efficiency:.0%}", *[""] * 5)
        predicted = predict(hosts, config)
        for method in methods:
            seconds, sent = time_tutti(hosts.on_both, config, method)
            speed, limit = MINIBATCH / seconds, alone * PAYLOAD * link.bits_per_s / (8 * sent)
            rivals = [ddp.get("none"), max(ddp.values(), default=None)]
            print_row(
                name,
                method,
                f"{speed:,.0f}",
                *[f"{share:.1%}" for share in (alone / seconds, min(1, limit), predicted[method])],
                f"{sent / 1e6:.2f}",
                *[f"{speed / rival:.2f}" if rival else "" for rival in rivals],
            )


def compare(links: list[str], methods: list[str] | None, hooks: list[str] | None) -> None:
    """Without `methods` or `hooks`, each link has its own."""
    peer = json_lines(*peer_command("--steps", 3))[-1] if hooks != [] else None
    kernels = os.environ.get("TUTTI_ISA", "the best")
    print(f"{cpu_name()}; tutti on {kernels} kernels; one thread for each worker.")
    if peer:
        print(f"One PyTorch {peer['torch']} ({peer['backend']}): {peer['samples_per_s']:,.0f}/s.")
    print()
    figures = ["samples/s", "efficiency", "link's limit", "predicted", "MB a step"]
    print_header("link", "method", *figures, "to plain DDP", "to best DDP")
    with tempfile.TemporaryDirectory() as folder:
        config = synthetic.write_config(Path(folder), "dnn")
        for name in links:
            own_hooks = LINKS[name].hooks if hooks is None else hooks
            compare_on(name, methods or LINKS[name].methods, own_hooks, config, peer)
