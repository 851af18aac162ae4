"""`Trainer.fit`. On a reader the library has the loop; arrays and generators go through `step`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _epochs, _feeding
from ._c import lib
from ._feeding import Data
from ._options import Options
from ._stopping import run_stoppable, stop_on_signals
from .collectives import broadcast
from .errors import Stopped, UsageError
from .events import Event, Figures
from .graph import Stored
from .readers import Path, Reader

if TYPE_CHECKING:
    from .trainer import Trainer


def _is_measured(statistic: Any) -> bool:
    with contextlib.suppress(UsageError):
        return isinstance(statistic, Stored) and statistic.value is not None
    return False


def _refuse(options: Mapping[str, Any], source: str) -> None:
    if options:
        raise UsageError(f"on {source}, `fit` takes no option '{next(iter(options))}'")


def _obstacle(path: Path) -> str | None:
    """Why no file can be written there."""
    if os.path.isdir(path):
        return "it is a folder"
    folder = os.path.dirname(os.path.abspath(path))
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        return f"cannot create the folder {folder}: {error.strerror}"
    return None if os.access(folder, os.W_OK) else f"the folder {folder} is read-only"


@dataclass
class Run:
    """One call of `fit`, which trains until the trainer has had `epochs` in all."""

    trainer: Trainer
    epochs: int
    validation: Reader | Data | None
    path: Path | None
    resume: bool

    def _signals(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self.path is None else stop_on_signals()

    def on_reader(self, reader: Reader, options: dict[str, Any]) -> list[Figures]:
        trainer, validation = self.trainer, self.validation
        if validation is not None and (not isinstance(validation, Reader) or validation is reader):
            raise UsageError("training on a reader takes another reader as its `validation`")
        if isinstance(options.get("adjust"), Mapping):
            defaults = lib.tutti_adjust_defaults()
            options["adjust"] = Options("tutti_adjust_options", options["adjust"], defaults)
        fields = {"epochs": self.epochs, "model_path": self.path, "resume": self.resume}
        struct = Options("tutti_fit_options", trainer._cadence() | options | fields)
        trainer._readers = [reader, *([validation] if validation else [])]
        ended: list[Event] = []

        def call() -> int:
            struct.pointer.data = reader._take()
            if isinstance(validation, Reader):
                struct.pointer.validation = validation._take()
            with trainer._job.overhear("epoch", ended):
                return int(lib.tutti_trainer_fit(trainer._pointer(), struct.pointer))

        with self._signals():
            run_stoppable(trainer._job, trainer._listeners, call)
        return self._share(ended)

    def _share(self, ended: list[Event]) -> list[Figures]:
        """Only worker 0 has heard of the epochs."""
        rows = broadcast([[x.samples, x.loss, x.metric, x.step, *x.scores.values()] for x in ended])
        return [
            Figures(
                int(n), loss, metric, int(step), dict(zip(self.trainer._scores, rest, strict=False))
            )
            for n, loss, metric, step, *rest in rows.tolist()
        ]

    def on_arrays(self, data: Data, *, shuffle: bool = True, **others: Any) -> list[Figures]:
        _refuse(others, "arrays")
        trainer, settings = self.trainer, self.trainer._options
        items = trainer._feeder.items(data)
        counts = _feeding.count_samples(items)
        if not len(counts):
            raise UsageError("the data has no samples to train on")
        if not all(map(_is_measured, trainer._statistics)):
            trainer.measure(items)
        total, first_epoch, before = int(counts.sum()), trainer.epochs, trainer.samples

        def minibatches() -> Iterator[Data]:
            epoch = trainer.epochs
            order = _epochs.shuffled(len(counts), settings["seed"], epoch) if shuffle else None
            done = trainer.samples - before - (epoch - first_epoch) * total  # by a stopped run
            if done > 0:
                order = np.arange(len(counts)) if order is None else order
                order = order[np.cumsum(counts[order]) > done]
            if sequences := _epochs.at_epoch(settings.get("minibatch_sequences"), epoch):
                return _epochs.cut(items, np.ones_like(counts), sequences, order)
            size = _epochs.at_epoch(settings["minibatch_size"], epoch)
            return _epochs.cut(items, counts, size, order)

        with self._signals():
            try:
                return self._loop(minibatches, False, total)
            except Stopped:
                self._save_checkpoint()
                raise

    def on_minibatches(
        self, source: Any, *, local: bool = False, epoch_size: int | None = None, **others: Any
    ) -> list[Figures]:
        """A source cannot be asked for its position, so a run resumes at the start of an epoch."""
        _refuse(others, "minibatches")
        if not callable(source) and not isinstance(source, Iterable):
            raise UsageError(f"`fit` takes a reader, arrays or minibatches, not {source!r}")
        if isinstance(source, Iterator) and self.epochs > self.trainer.epochs + 1:
            raise UsageError("a generator lasts for one epoch; pass the function that makes it")
        again: Any = source if callable(source) else lambda: source
        return self._loop(again, local, epoch_size)

    @property
    def _checkpoint(self) -> str:
        return f"{os.fspath(self.path or '')}.ckp"

    def _save_checkpoint(self) -> None:
        if self.path is not None:
            self.trainer.save_checkpoint(self._checkpoint)

    def _check_early(self) -> None:
        """What would otherwise fail only after an epoch, and lose it."""
        feeder, validation = self.trainer._feeder, self.validation
        if validation is not None and not isinstance(validation, Reader):
            items = feeder.items(validation)
            _feeding.count_samples(items)
            feeder.batch({node: _feeding.select(x, slice(1)) for node, x in items.items()})
        if self.path is not None and broadcast(_obstacle(self.path) is not None):
            cause = _obstacle(self.path) or "worker 0 may not"
            raise UsageError(f"cannot write {os.fspath(self.path)}: {cause}")

    def _loop(
        self, minibatches: Callable[[], Iterable[Data]], local: bool, epoch_size: int | None
    ) -> list[Figures]:
        trainer, ended = self.trainer, []
        self._check_early()
        if self.path is not None and self.resume and broadcast(os.path.exists(self._checkpoint)):
            trainer.restore(self._checkpoint)
        trainer._plan(epochs=self.epochs, epoch_size=epoch_size)
        while trainer.epochs < self.epochs:
            before = trainer.samples
            for minibatch in minibatches():
                trainer.step(minibatch, local=local)
            ended.append(trainer.end_epoch())
            if trainer.samples == before and not ended[-1].samples:
                raise UsageError(
                    f"the data gave no samples in epoch {trainer.epochs}; a function must make "
                    "its minibatches anew at each call"
                )
            self._validate()
            self._save_checkpoint()
        trainer._plan()
        if self.path is not None:
            trainer.save(self.path)
            broadcast(True)  # so that the file is there when any worker returns
        return ended

    def _validate(self) -> None:
        trainer = self.trainer
        if self.validation is None:
            return
        found = trainer.evaluate(self.validation)
        scores = [
            {"name": name, "mean": mean, "is_loss": i == 0, "weight": found.samples}
            for i, (name, mean) in enumerate(found.scores.items())
        ]
        where = {"epoch": trainer.epochs, "n_epochs": self.epochs, "step": found.step}
        with trainer._job.turn(trainer._listeners):
            trainer._job.emit(kind="validation", samples=found.samples, scores=scores, **where)
