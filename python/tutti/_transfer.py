"""Weights from and for other models. See docs/transfer.md."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import job
from ._c import callback, check, ffi, lib, text
from ._options import Options
from .errors import TrainingWarning, UsageError

# One pattern of names, or several.
Patterns = str | Iterable[str]


def as_list(patterns: Patterns) -> list[str]:
    if isinstance(patterns, Iterable) and not isinstance(patterns, str):
        return list(patterns)
    return [patterns]


def _heard(call: Callable[[Any], Any]) -> None:
    """Makes a call that takes a listener, and passes on what worker 0 hears."""
    said: list[tuple[int, str]] = []

    def listen(event: Any, _: Any) -> None:
        said.append((event.kind, text(event.message)))

    check(call(callback("tutti_listener", listen)))
    own = job.opened()
    for kind, message in said if own is None or own.rank == 0 else ():
        if kind == lib.TUTTI_EVENT_WARNING:
            warnings.warn(message, TrainingWarning, stacklevel=4)
        else:
            print(message, file=sys.stderr)


def load_layers(
    model: Any, path: bytes, load: Patterns, replace: Patterns, rename: Mapping[str, str] | None
) -> None:
    if not isinstance(rename or {}, Mapping):
        raise UsageError("`rename` is a dict from names in the file to names in the network")
    pairs = [{"from": there, "to": here} for there, here in (rename or {}).items()]
    fields = {"load": as_list(load), "replace": as_list(replace), "rename": pairs}
    options = Options("tutti_load_options", fields)

    def call(listener: Any) -> int:
        options.pointer.listener = listener
        return int(lib.tutti_model_load_layers(model, path, options.pointer))

    _heard(call)


def export_safetensors(model: Any, path: bytes) -> None:
    _heard(lambda listener: lib.tutti_model_export_safetensors(model, path, listener, ffi.NULL))


def export_onnx(model: Any, path: bytes, options: Options) -> None:
    def call(listener: Any) -> int:
        options.pointer.listener = listener
        return int(lib.tutti_model_export_onnx(model, path, options.pointer))

    _heard(call)
