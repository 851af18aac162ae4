"""Training. A script that trains on one worker trains the same model on any number."""

from __future__ import annotations

import contextlib
import itertools
import time
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _fitting, _scoring, _transfer, job
from ._building import Network
from ._c import check, create, encode, ffi, lib
from ._devices import Device, shared_model_options
from ._epochs import Source
from ._feeding import Data, Feeder
from ._options import Options, Schedule, refuse_fields
from ._saving import describe
from .collectives import all_reduce, broadcast
from .errors import TrainingWarning, UsageError
from .events import Figures, Listener, ProgressPrinter, figures_from, is_listener
from .graph import Node, check_nodes, current_seed
from .learners import Learner
from .model import evaluate_on_reader, once_written
from .readers import Path, Reader


class _Handle:
    """A trainer of the library's, which may have to outlive its Python object."""

    # On several workers closing is collective, but each collects its garbage when it likes. So a
    # dropped trainer stays here until all have dropped it, or the job ends.
    unclosed: list[_Handle] = []  # noqa: RUF012

    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer
        self.is_dropped = False
        _Handle.unclosed.append(self)

    def close(self) -> int:
        pointer, self.pointer = self.pointer, None
        if pointer is None:
            return int(lib.TUTTI_OK)
        _Handle.unclosed.remove(self)
        return int(lib.tutti_trainer_close(pointer, lib.TUTTI_OK))

    def drop(self, own: job.Job) -> None:
        self.is_dropped = True
        if own.workers == 1:
            own.soon(self.close)


def _close_dropped(own: job.Job) -> None:
    handles = list(_Handle.unclosed)
    if own.workers > 1 and handles:
        everywhere = all_reduce([handle.is_dropped for handle in handles], "min")
        with own.turn([]):
            for handle in itertools.compress(handles, everywhere):
                check(handle.close())


def _listed(things: Any, kind: Any, what: str) -> list[Any]:
    found = list(things) if isinstance(things, Iterable) else [things]
    for thing in found:
        if not kind(thing):
            raise UsageError(f"`{what}` cannot take {thing!r}")
    return found


def _as_schedule(value: Any) -> Any:
    """Any values by epoch, as a list."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, (tuple, range, Iterator)) else value


def _check_dropout(network: Network, rate: Any) -> None:
    """Either half alone does nothing."""
    has_nodes = any(node.op == "dropout" for node in network.nodes)
    if has_nodes and rate is None:
        cause = "the trainer has no rate for it; give one, as in Trainer(..., dropout=0.1)"
    elif not has_nodes and np.any(rate):
        cause = "the network has no node for it; apply tutti.dropout where it belongs"
    else:
        return
    warnings.warn(f"there will be no dropout, since {cause}", TrainingWarning, stacklevel=3)


class Trainer:
    """Trains a network on all workers. Making one is collective, as its methods are but `save`.

    Args:
        outputs: What the saved model computes.
        loss: One value for each sample, whose sum over the minibatch is minimised.
        metric: Is reported beside the loss.
        learners: Each with parameters of its own. A parameter that has none is frozen.
        reported: Further losses and metrics, for `Figures.scores`.
        progress: Listeners, such as a `ProgressPrinter`, which take the place of the log's figures
            on standard error. With an empty list, none are shown.
        minibatch_size: Samples over all workers, for `fit` and for rates per minibatch.
        precision: "float", "bf16", "tf32" or "double".
        device: "cpu"; "gpu", which gives each worker one; a GPU's number; or "auto", for GPUs
            if all workers have one that passes its test.
        start_from: A file to take layers from, as `Model.load_layers` does.
        load: As there.
        replace: As there.
        rename: As there.
        freeze: Patterns of the layers that stay as they are, batch norm's moments included.
        options: Fields of `tutti_trainer_options`, such as `dropout`, `seed`, `reproducible`,
            `minibatch_sequences` and `truncation`.
    """

    def __init__(
        self,
        outputs: Node | Iterable[Node],
        loss: Node,
        metric: Node | None = None,
        *,
        learners: Learner | Iterable[Learner],
        reported: Iterable[Node] = (),
        progress: Listener | Iterable[Listener] | None = None,
        minibatch_size: Schedule = 256,
        precision: str = "float",
        device: Device = "cpu",
        start_from: Path | None = None,
        load: _transfer.Patterns = (),
        replace: _transfer.Patterns = (),
        rename: Mapping[str, str] | None = None,
        freeze: _transfer.Patterns = (),
        **options: Any,
    ) -> None:
        shown = check_nodes(outputs, "`outputs`")
        judged = check_nodes([loss] if metric is None else [loss, metric], "`loss` or `metric`")
        scores = judged + check_nodes(reported, "`reported`")
        names = dict.fromkeys(shown, "output") | dict(zip(judged, ("loss", "metric"), strict=False))
        network = Network(shown + scores, names)
        network.mark(shown, "output")
        given = {"minibatch_size": minibatch_size} | options
        self._options: dict[str, Any] = {"seed": current_seed(), "minibatch_size": 256} | {
            name: _as_schedule(value) for name, value in given.items() if value is not None
        }
        self._listeners = None if progress is None else _listed(progress, is_listener, "progress")
        self._scores = {network.names[node]: network.numbers[node] for node in scores}
        self._names = [network.names[node] for node in scores]
        self._found = ffi.new("tutti_figures *")
        self._has_metric = metric is not None
        self._feeder = Feeder({node: network.names[node] for node in network.inputs})
        self._statistics = [node for node in network.nodes if node.op == "mean"]
        self._readers: list[Reader] = []  # whose columns the library still looks at
        self._job = job.current()
        self._model = network.create_model(shared_model_options(self._job, precision, device))
        if start_from is not None:
            _transfer.load_layers(self._model, once_written(start_from), load, replace, rename)
        elif load or replace or rename:
            raise UsageError("`load`, `replace` and `rename` need `start_from`, the file to load")
        rules = _listed(learners, lambda learner: isinstance(learner, Learner), "learners")
        self._open(
            freeze=_transfer.as_list(freeze),
            loss=network.names[loss],
            metric=metric and network.names[metric],
            reported=[network.names[node] for node in scores[len(judged) :]],
            learners=[_learner_options(learner, network) for learner in rules],
        )
        if self._job.rank == 0:
            _check_dropout(network, self._options.get("dropout"))

    def _open(self, **fields: Any) -> None:
        if not fields["learners"]:
            raise UsageError(
                "a trainer needs a learner, such as learners.sgd(z.parameters, lr=0.1)"
            )
        options = Options("tutti_trainer_options", self._options | fields)
        _close_dropped(self._job)
        with self._job.turn(self._listeners) as handle:
            arguments = handle, self._model, options.pointer
            self._handle = _Handle(create("tutti_trainer *", lib.tutti_trainer_create, *arguments))
        weakref.finalize(self, self._handle.drop, self._job).atexit = False
        self._made = time.time()
        self._plan()

    def _pointer(self) -> Any:
        if self._handle.pointer is None:
            raise UsageError("the trainer has been closed")
        return self._handle.pointer

    def _call(self, function: Any, *arguments: Any) -> None:
        with self._job.turn(self._listeners):
            check(function(self._pointer(), *arguments))

    def _figures(self, function: Any, *arguments: Any) -> Figures:
        with self._job.turn(self._listeners):
            check(function(self._pointer(), *arguments, self._found))
            return figures_from(self._found, self._names)

    def _cadence(self) -> dict[str, Any]:
        """How often the first printer wants to hear of progress."""
        printers = [x for x in self._listeners or () if isinstance(x, ProgressPrinter)]
        every, first = (printers[0].freq, printers[0].first) if printers else (None, None)
        return {"progress_every": every, "progress_first": first}

    def _plan(self, **fields: Any) -> None:
        options = Options("tutti_loop_options", self._cadence() | fields)
        self._call(lib.tutti_trainer_plan, options.pointer)

    @property
    def steps(self) -> int:
        """The updates so far, which a checkpoint restores. So it does `samples` and `epochs`."""
        return int(describe(self._model).steps)

    @property
    def samples(self) -> int:
        """That it has trained on, over all workers."""
        return int(describe(self._model).samples)

    @property
    def epochs(self) -> int:
        """That have ended."""
        return int(describe(self._model).epochs)

    def step(self, data: Data, *, local: bool = False) -> Figures:
        """Trains on one minibatch: a dict from inputs, or their names, to arrays.

        All workers pass the whole of it, and each takes its share; if they pass different data,
        that is an error. With `local`, each passes its own part instead, and they may make
        different numbers of calls: one that has run out takes empty steps at its next collective
        call, or at its exit.
        """
        with self._job.turn(self._listeners):
            batch = self._feeder.next_batch(data, local)
            check(lib.tutti_trainer_step(self._pointer(), batch.pointer, self._found))
            return figures_from(self._found, self._names)

    def fit(
        self,
        data: Reader | Source,
        epochs: int = 1,
        *,
        validation: Reader | Data | None = None,
        path: Path | None = None,
        resume: bool = True,
        **options: Any,
    ) -> list[Figures]:
        """Trains for so many further epochs, and returns the figures of each.

        Args:
            data: A `Reader`; a dict of arrays or memory maps, which is cut into minibatches; or
                minibatches, as a list, a generator or a function that gives one for each epoch.
            epochs: With `resume`, those of the saved run count too.
            validation: Is evaluated after each epoch. A reader needs a reader.
            path: Of the trained model. Checkpoints go beside it, after each epoch and when Ctrl-C,
                SIGTERM or SIGUSR1 stops the run.
            resume: Goes on from the newest of those, if there is one.
            options: With a reader, fields of `tutti_fit_options`, such as `epoch_size`. With
                arrays, `shuffle=False`. With minibatches, `local=True` and `epoch_size`.
        """
        if not isinstance(epochs, (int, np.integer)) or not 0 <= epochs < 2**31:
            raise UsageError(f"`epochs` is a whole number from 0 up, not {epochs!r}")
        size = "Trainer(..., minibatch_size=...)"
        refuse_fields(options, model_path="path", minibatch_size=size, batch_size=size)
        broadcast(True)  # which waits for the workers that still take local steps
        run = _fitting.Run(self, self.epochs + int(epochs), validation, path, resume)
        if isinstance(data, Reader):
            return run.on_reader(data, options)
        if isinstance(data, Mapping):
            return run.on_arrays(data, **options)
        return run.on_minibatches(data, **options)

    def evaluate(self, data: Reader | Source, *, local: bool = False) -> Figures:
        """Scores any data that `fit` takes, with `local` as for `step`. Changes nothing."""
        if isinstance(data, Mapping):
            batch = self._feeder.batch(self._feeder.items(data), local)
            return self._figures(lib.tutti_trainer_evaluate, batch.pointer)
        if not isinstance(data, Reader):
            return _scoring.on_minibatches(self, data, local)
        if local:
            raise UsageError("a reader is always shared out, so it cannot be `local`")
        self._pointer()
        return evaluate_on_reader(
            self._model, self._scores, self._has_metric, data, self._listeners
        )

    def measure(self, data: Data, *, local: bool = False) -> None:
        """Sets the statistics of `Normalize` and `ScaledLikelihood` from arrays."""
        batch = self._feeder.batch(self._feeder.items(data), local)
        self._call(lib.tutti_trainer_measure, batch.pointer)

    def summarize(self) -> Figures:
        """Reports and returns the figures since the last summary. It does not change the run."""
        return self._figures(lib.tutti_trainer_summarize)

    def end_epoch(self) -> Figures:
        """The same, but first leaves all workers with one model, and moves the schedules on."""
        return self._figures(lib.tutti_trainer_end_epoch)

    def save(self, path: Path) -> None:
        """Writes one model file, whether every worker calls it or only worker 0.

        If other workers then take further local steps, it is written again when they are done.
        """
        own, encoded, earlier = self._job, encode(path, "a path"), self._job.promised
        with contextlib.nullcontext() if own.is_calling else own.turn(self._listeners):
            check(lib.tutti_trainer_save_model(self._pointer(), encoded))
            own.promised = earlier
            own.promise(encoded, self._model, self._made)

    def save_checkpoint(self, path: Path) -> None:
        """Saves all that the trainer has: the model, and the state of learners and methods."""
        self._call(lib.tutti_trainer_save_checkpoint, encode(path, "a path"))

    def restore(self, path: Path) -> None:
        """Goes on from a checkpoint, as if the run had not stopped."""
        self._call(lib.tutti_trainer_restore, encode(path, "a path"))

    def close(self) -> None:
        """Waits for all workers, and leaves them with one model. The script's exit does it too."""
        with self._job.turn(self._listeners):
            check(self._handle.close())

    def __enter__(self) -> Trainer:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error is None or self._job.workers == 1:  # else it would wait, instead of ending all
            self.close()

    def __reduce__(self) -> Any:
        raise UsageError("a trainer cannot be copied or pickled; use save_checkpoint and restore")


def _learner_options(learner: Learner, network: Network) -> dict[str, Any]:
    for parameter in learner.parameters:
        if parameter not in network.numbers:
            raise UsageError(f"a learner has {parameter!r}, which is not in this network")
    return learner._options | {"parameters": [network.numbers[p] for p in learner.parameters]}
