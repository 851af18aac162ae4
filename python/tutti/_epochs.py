"""Arrays and generators, as the minibatches of an epoch."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _feeding
from ._feeding import Data
from .graph import Node

# Arrays for the inputs; minibatches; or a function that gives an epoch's minibatches.
Source = Data | Iterable[Data] | Callable[[], Iterable[Data]]


def _ends(counts: Any, size: int) -> Iterator[int]:
    """Where minibatches of at most `size` samples end. A longer sequence makes one by itself."""
    totals, end = np.cumsum(counts), 0
    while end < len(counts):
        limit = (totals[end - 1] if end else 0) + size
        end = max(end + 1, int(np.searchsorted(totals, limit, side="right")))
        yield end


def cut(items: Mapping[Node, Any], counts: Any, size: int, order: Any = None) -> Iterator[Data]:
    """Minibatches of the items, which count as so many samples each, in that order or their own."""
    ends = _ends(counts if order is None else counts[order], size)
    for start, end in itertools.pairwise(itertools.chain([0], ends)):
        chosen = slice(start, end) if order is None else order[start:end]
        yield {node: _feeding.select(values, chosen) for node, values in items.items()}


def shuffled(n_items: int, seed: int, epoch: int) -> Any:
    """By NumPy's frozen generator, so that the order is the same in all its versions."""
    return np.random.RandomState([seed % 2**32, seed >> 32, epoch]).permutation(n_items)


def at_epoch(schedule: Any, epoch: int) -> Any:
    """A schedule's value; its last holds for ever."""
    return schedule[min(epoch, len(schedule) - 1)] if isinstance(schedule, list) else schedule
