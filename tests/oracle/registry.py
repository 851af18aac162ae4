"""The list of cases. A case adds nodes to a Network, and returns one of them with the value that
PyTorch gives it: `return node, tensor`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(eq=False)
class Case:
    name: str
    build: Callable
    arguments: dict
    streams: bool  # a frame needs only earlier ones, so the case can be truncated
    couples: bool  # in training, the sequences of a minibatch affect one another


CASES = []


def case(*rows, streams=False, couples=False, **grid):
    """Registers a function for each of the dicts in `rows`, with each combination from `grid`."""

    def register(build):
        for row, values in itertools.product(rows or [{}], itertools.product(*grid.values())):
            arguments = row | dict(zip(grid, values, strict=True))
            words = [f"{key}={value}".replace(" ", "") for key, value in arguments.items()]
            name = "-".join([build.__name__, *words])
            CASES.append(Case(name, build, arguments, streams, couples))
        return build

    return register
