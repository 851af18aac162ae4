"""Two workers of one thread train `dnn` across a link, beside PyTorch's DDP on the same link.

Efficiency is the speed of the two over twice that of one worker with half their minibatch. Two
busy cores lose something even without an exchange, so each method is also compared with two
separate runs. That share is what `tutti bench` predicts. The link's limit is the efficiency that
would be left if it were busy from the first moment of a step to the last.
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

import synthetic
import turns
from common import BUILD, ROOT, cpu_name, json_lines, print_header, print_row
from steps import peer_python

TUTTI, NETLAB = BUILD / "tutti", ROOT / "bench" / "netlab"
MINIBATCH = 2048
ALONE, SEPARATE, BLOCKS = "one worker", "two separate runs", "block momentum"
BLOCK = 120_000  # samples of each worker: block momentum's default on a large corpus
PAYLOAD = 1448 / 1514  # of an Ethernet frame, under TCP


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


def time_methods(
    hosts: Hosts, config: Path, methods: list[str], rounds: int
) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Return the seconds of each side's steps, and each method's bytes in a step.

    Block momentum exchanges in one further step, whose cost is spread over a default block."""
    share = MINIBATCH // 2
    with contextlib.ExitStack() as stack:

        def start(launcher: list[object], size: int, method: str = "32-bit") -> turns.Run:
            steps = rounds + (2 if method == BLOCKS else 1)
            override = synthetic.override(size, steps, method, steps * share)
            command = [TUTTI, "run", config, override, "--json"]
            return stack.enter_context(turns.started(launcher, command))

        sides = {ALONE: [start([], share)], SEPARATE: [start([], share), start([], share)]}
        sides |= {method: [start(hosts.on_both, MINIBATCH, method)] for method in methods}
        seconds, sent = turns.take_turns(sides, rounds), {}
        for method in methods:
            (run,) = sides[method]
            covered = rounds + 1
            if method == BLOCKS:
                covered = math.ceil(BLOCK / share)
                exchange = run.time_step() - statistics.median(seconds[method])
                seconds[method] = [step + exchange / covered for step in seconds[method]]
            sent[method] = run.run_until("epoch")["bytes_sent"] / covered
    return seconds, sent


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


def median_ratio(numerators: list[float], denominators: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(numerators, denominators, strict=True))


def compare_on(
    link: str, methods: list[str], hooks: list[str], config: Path, backend: str, rounds: int
) -> None:
    with joined_by(link) as hosts:
        ddp = {hook: time_ddp(hosts, backend, hook, LINKS[link].peer_steps) for hook in hooks}
        seconds, sent = time_methods(hosts, config, methods, rounds)
        predicted = predict(hosts, config)
    for hook, speed in ddp.items():
        print_row(link, f"DDP, hook {hook}", f"{speed:,.0f}", *[""] * 8)
    rivals = [ddp.get("none"), max(ddp.values(), default=None)]
    alone = seconds[ALONE]
    for name, steps in seconds.items():
        speed = MINIBATCH / (2 if name == ALONE else 1) / statistics.median(steps)
        shares, rest = [median_ratio(alone, steps), min(alone) / min(steps)], [""] * 6
        if name in methods:
            limit = statistics.median(alone) * PAYLOAD * LINKS[link].bits_per_s / (8 * sent[name])
            shares += [min(1, limit), median_ratio(seconds[SEPARATE], steps), predicted[name]]
            rest = [f"{sent[name] / 1e6:.2f}", *[f"{speed / r:.2f}" if r else "" for r in rivals]]
        print_row(link, name, f"{speed:,.0f}", *[f"{share:.0%}" for share in shares], *rest)


def compare(
    links: list[str], methods: list[str] | None, hooks: list[str] | None, rounds: int
) -> None:
    """Without `methods` or `hooks`, each link has its own."""
    backend = json_lines(*peer_command("--steps", 3))[-1]["backend"] if hooks != [] else ""
    print(f"{cpu_name()}; tutti on {os.environ.get('TUTTI_ISA', 'the best')} kernels.\n")
    shares = ["efficiency", "of the best steps", "link's limit", "to separate runs", "predicted"]
    print_header("link", "method", "samples/s", *shares, "MB a step", "to plain DDP", "to best DDP")
    with tempfile.TemporaryDirectory() as folder:
        config = synthetic.write_config(Path(folder), "dnn")
        for name in links:
            own_hooks = LINKS[name].hooks if hooks is None else hooks
            compare_on(name, methods or LINKS[name].methods, own_hooks, config, backend, rounds)
