"""Every method of exchange on one config: its test error, and the bytes that it sends."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from typing import Any

from common import BUILD, json_lines, print_header, print_row


@dataclass(frozen=True)
class Method:
    name: str
    keys: str = ""
    rate_factor: int = 1


METHODS = [
    Method("DataParallelSGD"),
    Method("DataParallelSGD", "gradientBits=16"),
    Method("DataParallelSGD", "gradientBits=8"),
    Method("DataParallelSGD", "gradientBits=4"),
    Method("DataParallelSGD", "gradientBits=2"),
    Method("DataParallelSGD", "gradientBits=1"),
    Method("DataParallelSGD", "compression=threshold"),
    Method("DataParallelSGD", "compression=powerSGD"),
    Method("DataParallelSGD", "useBufferedAsyncGradientAggregation=true"),
    Method("ModelAveragingSGD", rate_factor=4),
    Method("BlockMomentumSGD"),
    Method("BlockMomentumSGD", "blockMomentumForm=classical; blockSteps=43", rate_factor=2),
    Method("BlockMomentumSGD", "blockMomentumForm=twoModels; blockSteps=43", rate_factor=2),
    Method("ElasticAveragingSGD", rate_factor=4),
    Method("AsyncElasticAveragingSGD", rate_factor=4),
    Method("DataParallelASGD"),
]
WORKERS = 4


def train(arguments: list[str], workers: int, sgd: str) -> tuple[list[Any], float]:
    """Return the epoch events and the test error."""
    with tempfile.TemporaryDirectory() as folder:
        overrides = [f"OutputDir={folder}", f"train=[SGD=[{sgd}]]"]
        events = json_lines(BUILD / "tutti", "run", *arguments, *overrides, "-n", workers, "--json")
    error = next(event["metric"] for event in events if event["event"] == "eval")
    return [event for event in events if event["event"] == "epoch"], error


def compare(arguments: list[str]) -> None:
    """The config trains in a block `train`, then tests, and writes below `OutputDir`."""
    epochs, error = train(arguments, 1, "")
    rates = [epoch["learning_rate"] for epoch in epochs]
    print_header("method", "keys", "rate", "test error", "MB sent per epoch")
    print_row("one worker", "", "", f"{error:.2%}", "")
    for method in METHODS:
        scaled = ":".join(repr(rate * method.rate_factor) for rate in rates)
        sgd = f'learningRatesPerMB=""; learningRatesPerSample={scaled}\n'
        sgd += f"ParallelTrain=[parallelizationMethod={method.name}; {method.name}=[{method.keys}]]"
        epochs, error = train(arguments, WORKERS, sgd)
        megabytes = sum(epoch["bytes_sent"] for epoch in epochs) / len(epochs) / 1e6
        keys = f"`{method.keys}`" if method.keys else ""
        rate = f"{method.rate_factor} times" if method.rate_factor > 1 else "same"
        print_row(f"`{method.name}`", keys, rate, f"{error:.2%}", f"{megabytes:,.1f}")
