"""The record that `tutti report` reads, and TensorBoard's files."""

from __future__ import annotations

import os
import sys
import weakref
from typing import Any

from . import job
from ._c import check, create, lib
from ._options import Options
from .errors import DivergedError, Stopped, UsageError
from .events import NativeListener


def _status_of(error: BaseException | None) -> int:
    if error is None:
        return int(lib.TUTTI_OK)
    status = lib.TUTTI_ERR_DIVERGED if isinstance(error, DivergedError) else lib.TUTTI_ERR_SYSTEM
    if isinstance(error, (Stopped, KeyboardInterrupt)):
        status = lib.TUTTI_STOPPED
    message = str(error) or type(error).__name__
    return int(lib.tutti_fail(status, message.encode(errors="replace")))


def _close(handle: Any, pid: int, error: BaseException | None) -> None:
    if os.getpid() != pid:
        return
    status = lib.tutti_record_close(handle, _status_of(error))
    if error is None:
        check(status)


def _close_unasked(handle: Any, pid: int) -> None:
    """Outside a prompt, an exception that nothing caught is what ends the script."""
    is_script = not hasattr(sys, "ps1")
    _close(handle, pid, getattr(sys, "last_value", None) if is_script else None)


class Record(NativeListener):
    """A listener that keeps one trainer's history, as `tutti run` does.

    It ends with `close`, a `with` block or the script. After a resume it drops what it had of the
    later steps.

    Args:
        path: Of the model. The events go to PATH.events.jsonl, for `tutti report`.
        tensorboard: A folder that takes a file for TensorBoard.
        tensorboard_every: Steps between its points; by default they thin out as the run grows.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        tensorboard: str | os.PathLike[str] | None = None,
        tensorboard_every: int | None = None,
    ) -> None:
        if not path and not tensorboard:
            raise UsageError("a record needs the model's path, a `tensorboard` folder, or both")
        if tensorboard_every and not tensorboard:
            raise UsageError("`tensorboard_every` needs a `tensorboard` folder")
        fields = {"model_path": path, "tensorboard_folder": tensorboard}
        options = Options("tutti_record_options", fields | {"tensorboard_every": tensorboard_every})
        arguments = job.current().info, options.pointer
        self._handle = create("tutti_record *", lib.tutti_record_open, *arguments)
        self._pid = os.getpid()
        self._ending = weakref.finalize(self, _close_unasked, self._handle, self._pid)

    def _hear(self, event: Any) -> None:
        if self._ending.alive:
            lib.tutti_record_listen(event, self._handle)

    def close(self) -> None:
        """Notes that the run is finished. Raises if a file could not be written."""
        self.__exit__(None, None, None)

    def __enter__(self) -> Record:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._ending.detach():
            _close(self._handle, self._pid, error)
