"""libtutti, through cffi. The build makes its declarations from the C headers."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cffi

from . import errors


def _find_native_folder() -> Path:
    package = Path(__file__).resolve().parent
    chosen = os.environ.get("TUTTI_BUILD")
    installed, in_checkout = package / "native", package.parents[1] / "build"
    for folder in [Path(chosen)] if chosen else [installed, in_checkout]:
        if (folder / "tutti.cdef").is_file():
            return folder
    raise ImportError(
        f"there is no compiled library in {chosen or installed}; use `pip install`, or in a "
        "checkout `./run build`"
    )


def _open(path: Path) -> Any:
    """OpenMP reads its settings as it loads. cli/spinning.c has the reason for this one."""
    is_ours = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & set(os.environ)
    if is_ours:
        os.environ["GOMP_SPINCOUNT"] = "10000"
    try:
        return ffi.dlopen(str(path))
    except OSError as error:
        raise ImportError(f"{error}; install what it lacks, or build tutti here") from None
    finally:
        if is_ours:
            del os.environ["GOMP_SPINCOUNT"]


NATIVE_FOLDER = _find_native_folder()
ffi: Any = cffi.FFI()
ffi.cdef((NATIVE_FOLDER / "tutti.cdef").read_text())
lib: Any = _open(NATIVE_FOLDER / "libtutti.so")
# cffi looks a name up at its first use, under a lock. A finalizer or a signal handler may run while
# its own thread holds that lock, so nothing that they use may be left until then.
for _name in dir(lib):
    getattr(lib, _name)

_EXCEPTIONS = {
    lib.TUTTI_ERR_USAGE: errors.UsageError,
    lib.TUTTI_ERR_UNSUPPORTED: errors.UnsupportedError,
    lib.TUTTI_ERR_DATA: errors.DataError,
    lib.TUTTI_ERR_SYSTEM: errors.ResourceError,
    lib.TUTTI_ERR_MEMORY: errors.OutOfMemoryError,
    lib.TUTTI_ERR_WORKERS: errors.WorkersError,
    lib.TUTTI_ERR_DIVERGED: errors.DivergedError,
    lib.TUTTI_STOPPED: errors.Stopped,
}


def text(pointer: Any) -> str:
    """A C string, or "" for NULL."""
    return os.fsdecode(ffi.string(pointer)) if pointer else ""


def encode(value: object, what: str) -> bytes:
    """A name or path, as C takes it."""
    if not isinstance(value, (str, os.PathLike)):
        raise errors.UsageError(f"{what} must be a string, not {value!r}")
    encoded: bytes = os.fsencode(value)
    if b"\0" in encoded:
        raise errors.UsageError(f"{what} holds a null character: {value!r}")
    return encoded


class _Raised(threading.local):
    """What a callback raised on this thread, while the library call around it winds up."""

    error: BaseException | None = None


raised = _Raised()


def check(status: int) -> None:
    """Ends a library call: raises what its callbacks raised, or else its own failure."""
    if raised.error is not None:
        try:
            raise raised.error
        finally:
            raised.error = None
    if status:
        raise _EXCEPTIONS.get(status, errors.Error)(text(lib.tutti_last_error()))


def callback(ctype: str, function: Callable[..., Any], failure: Any = None) -> Any:
    """A C function that calls `function`. If that raises, it returns `failure`; see `check`."""

    def keep(_kind: object, error: BaseException, traceback: Any) -> None:
        if raised.error is None:
            raised.error = error.with_traceback(traceback)

    return ffi.callback(ctype, function, error=failure, onerror=keep)


def create(ctype: str, function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument receives a `ctype`, and returns that."""
    result = ffi.new(f"{ctype} *")
    check(function(*arguments, result))
    return result[0]
