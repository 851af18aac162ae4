"""What training reports. Events reach worker 0 only, so whatever prints them prints once."""

from __future__ import annotations

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._c import encode, ffi, lib, text
from ._options import Options, enumerators

_STRING = ffi.typeof("char *")
_KINDS = {value: name for name, value in enumerators(ffi.typeof("tutti_event_kind")).items()}


@dataclass(slots=True)
class Figures:
    """Means over the samples of all workers, and the same on each.

    Attributes:
        samples: That they cover.
        loss: NaN without samples.
        metric: NaN also if there is none.
        step: Updates since training began.
        scores: The loss, the metric and whatever else is reported, by name.
    """

    samples: int
    loss: float
    metric: float
    step: int
    scores: dict[str, float] = field(default_factory=dict)


def figures_from(figures: Any, names: list[str]) -> Figures:
    if not figures.samples:
        return Figures(0, math.nan, math.nan, figures.step, dict.fromkeys(names, math.nan))
    means = {name: figures.scores[i].mean for i, name in enumerate(names)}
    return Figures(figures.samples, figures.loss, figures.metric, figures.step, means)


def _plain_fields(struct: Any) -> dict[str, Any]:
    """A struct's numbers and strings."""
    found = {}
    for name, description in ffi.typeof(struct).fields:
        if description.type.kind == "primitive":
            found[name] = getattr(struct, name)
        elif description.type is _STRING:
            found[name] = text(getattr(struct, name)) or None
    return found


class Event:
    """Has the fields of `tutti_event` (tutti/events.h), and the scores as `Figures` has them.

    Its `kind` is "start", "note", "warning", "epoch_start", "progress", "epoch", "validation",
    "eval", "checkpoint", "resume" or "done". Fields that mean nothing for a kind are 0 or None.
    """

    def __init__(self, event: Any) -> None:
        self.kind: str = _KINDS[event.kind]
        self._fields = _plain_fields(event[0])
        self._scores = [_plain_fields(event.scores[i]) for i in range(self._fields.pop("n_scores"))]
        self.worker_times: list[dict[str, float]] = [
            _plain_fields(event.worker_times[i]) for i in range(self._fields.pop("n_worker_times"))
        ]
        self.scores: dict[str, float] = {score["name"]: score["mean"] for score in self._scores}
        self.loss: float = next((s["mean"] for s in self._scores if s["is_loss"]), math.nan)
        self.metric: float = next((s["mean"] for s in self._scores if not s["is_loss"]), math.nan)

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["_fields"][name]
        except KeyError:
            raise AttributeError(f"an event has no field '{name}'") from None

    def __repr__(self) -> str:
        fields = {name: value for name, value in self._fields.items() if value} | self.scores
        return f"<{self.kind} event: {fields}>"


class NativeListener(ABC):
    """One of the library's, which takes every event as the library has it."""

    @abstractmethod
    def _hear(self, event: Any) -> None: ...


Listener = Callable[[Event], object] | NativeListener


def is_listener(thing: object) -> bool:
    return callable(thing) or isinstance(thing, NativeListener)


class ProgressPrinter:
    """A listener that prints the lines of CNTK's ProgressPrinter to standard output.

    Args:
        freq: Minibatches between lines; with None, it prints only summaries.
        first: Each of the first so many minibatches gets a line too.
        tag: Such as "Training".
        log_to_file: Takes the lines instead. There is one file, whatever the number of workers.
        num_epochs: That are planned, for the summaries to show.
    """

    def __init__(
        self,
        freq: int | None = None,
        first: int = 0,
        tag: str = "",
        log_to_file: str | os.PathLike[str] | None = None,
        num_epochs: int | None = None,
    ) -> None:
        self.freq, self.first, self.tag = freq, first, tag
        self.log_to_file, self.num_epochs = log_to_file, num_epochs
        self._mode = "w"

    def __call__(self, event: Event) -> None:
        """Prints the event's line, if it has one."""
        fields = event._fields | {"kind": event.kind, "scores": event._scores}
        fields["n_epochs"] = self.num_epochs or event.n_epochs
        struct, line = Options("tutti_event", fields), ffi.new("char[]", 1024 + len(self.tag))
        tag = encode(self.tag, "a tag") if self.tag else ffi.NULL
        if not lib.tutti_progress_line(struct.pointer, tag, line, len(line)):
            return
        if self.log_to_file is None:
            print(text(line), flush=True)
            return
        with open(self.log_to_file, self._mode, encoding="utf-8") as file:
            print(text(line), file=file)
        self._mode = "a"
