"""`Trainer.evaluate` on minibatches, of which only one is in memory at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ._c import lib
from ._feeding import Data
from .collectives import all_reduce
from .errors import UsageError
from .events import Figures

if TYPE_CHECKING:
    from .trainer import Trainer


def _until_all_are_done(minibatches: Iterator[Data]) -> Iterator[Data]:
    """A worker that has run out gives empty ones."""
    while True:
        own = next(minibatches, None)
        if not all_reduce(own is not None, "max"):
            return
        yield {} if own is None else own


def on_minibatches(trainer: Trainer, source: Any, local: bool) -> Figures:
    source = source() if callable(source) else source
    if not isinstance(source, Iterable):
        raise UsageError(f"`evaluate` takes a reader, arrays or minibatches, not {source!r}")
    samples, sums, weights = 0, np.zeros(len(trainer._names)), np.zeros(len(trainer._names))
    for minibatch in _until_all_are_done(iter(source)):
        batch = trainer._feeder.batch(trainer._feeder.items(minibatch), local)
        samples += trainer._figures(lib.tutti_trainer_evaluate, batch.pointer).samples
        for i, score in enumerate(trainer._found.scores[0 : len(sums)]):
            sums[i] += score.mean * score.weight
            weights[i] += score.weight
    means = np.divide(sums, weights, out=np.full_like(sums, np.nan), where=weights > 0).tolist()
    metric = means[1] if trainer._has_metric else np.nan
    named = dict(zip(trainer._names, means, strict=True))
    return Figures(samples, means[0], metric, trainer.steps, named)
