"""Loading what was just saved. Worker 0 writes the file, and the others may be ahead of it."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._c import check, ffi, lib
from .errors import Error, WorkersError

_PATIENCE_S = 30


def describe(model: Any) -> Any:
    info = ffi.new("tutti_model_info *")
    check(lib.tutti_model_describe(model, info))
    return info


@dataclass(frozen=True)
class Promise:
    """A file that this worker was asked to save, and has left to worker 0."""

    values_hash: int
    steps: int
    not_before: float  # a file that is older comes from another run

    @classmethod
    def of(cls, model: Any, not_before: float) -> Promise:
        info = describe(model)
        return cls(info.params_hash, info.steps, not_before)

    def _is_kept_by(self, model: Any, written: float) -> bool:
        """Under model exchange, or after uneven steps, the file's values are not this worker's."""
        info = describe(model)
        is_same = (info.params_hash, info.steps) == (self.values_hash, self.steps)
        return is_same or (info.steps >= self.steps and written > self.not_before)

    def redeem(self, path: str, load: Callable[[], Any]) -> Any:
        """Returns the model's handle, once the file is the promised one."""
        seen, deadline = None, time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError, Error):
                file = os.stat(path)
                if seen != (file.st_ino, file.st_mtime_ns):
                    seen = file.st_ino, file.st_mtime_ns
                    model = load()
                    if self._is_kept_by(model, file.st_mtime):
                        return model
            time.sleep(0.01)
        raise WorkersError(
            f"worker 0 has not written {path} after {_PATIENCE_S} seconds; have all workers call "
            "tutti.barrier() between saving and loading, on a file system that they share"
        )
