"""The end of a worker's process: its trainers are closed, and a failure in one ends all."""

from __future__ import annotations

import atexit
import contextlib
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import TracebackType
from typing import Any, NoReturn

from . import _exits
from ._c import callback, check, ffi, lib, text
from .errors import Stopped
from .job import Job, opened

EXIT_FAILED, EXIT_STOPPED = 1, 75
# How long a worker that has failed waits for the others to hear of it. One that is busy with code
# of its own never does, and the launcher ends it instead.
_PATIENCE_S = 2
_ORIGIN = " (raised by the script of worker "

_kept: list[Any] = []
_show: Callable[..., Any] = sys.__excepthook__
_exit_status = 0


def watch(job: Job) -> None:
    """Called once, when the process has joined its job."""
    global _show
    _show, sys.excepthook = sys.excepthook, _on_exception
    if job.workers > 1:
        _kept.append(callback("tutti_alert_handler *", _on_alert))
        check(lib.tutti_job_on_alert(job.handle, _kept[-1], ffi.NULL))


def _say(message: str) -> None:
    print(f"tutti: {message}", file=sys.stderr, flush=True)


def _exit_now(status: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(status)


def _on_alert(alert: Any, _user: Any) -> None:
    if alert.speaks:
        _say(("" if alert.status else "warning: ") + text(alert.message))
    if alert.status:
        time.sleep(0 if alert.speaks else _PATIENCE_S)  # the first exit has all workers killed
        _exit_now(EXIT_FAILED)


def _fail(
    job: Job, error: BaseException, show: Callable[[], object], exit_status: int = EXIT_FAILED
) -> None:
    """Ends the job. Of the workers that then have an exception, one shows it."""
    global _exit_status
    _exit_status = exit_status

    def give_up() -> None:
        show()
        _exit_now(exit_status)

    timer = threading.Timer(_PATIENCE_S, give_up)
    with contextlib.suppress(RuntimeError):  # Python 3.12 starts no thread in an exit function
        timer.start()
    own = f"{_ORIGIN}{job.rank})"
    message = f"{type(error).__name__}: {error}"[:300] + own
    with job.turn() as handle:
        status = lib.tutti_fail(lib.TUTTI_ERR_USAGE, message.encode(errors="replace"))
        lib.tutti_job_settle(handle, status)
        cause = text(lib.tutti_last_error())
    timer.cancel()
    _follow(cause)
    if own in cause or (_ORIGIN not in cause and job.rank == job.info.speaker):
        show()


def _follow(cause: str) -> None:
    """The launcher gives the status of whichever worker exits first, so all take the same."""
    global _exit_status
    if asked := re.search(rf"SystemExit: (\d+){re.escape(_ORIGIN)}", cause):
        _exit_status = int(asked[1]) % 256 or EXIT_FAILED


def _on_failing_exit(status: int) -> None:
    job = opened()
    if job is not None and job.pid == os.getpid() and job.workers > 1 and not _exit_status:
        message = f"worker {job.rank} exits with status {status}, which ends all workers"
        _fail(job, SystemExit(status), lambda: _say(message), status)


def _on_exception(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    global _exit_status
    job = opened()
    if job is None or job.pid != os.getpid() or hasattr(sys, "ps1") or sys.flags.inspect:
        _show(kind, error, traceback)
    elif isinstance(error, Stopped) or isinstance(error.__cause__, Stopped):
        _exit_status = EXIT_STOPPED
        if job.rank == 0:
            _say(str(error.__cause__ or error))
    elif job.workers > 1:
        _fail(job, error, lambda: _show(kind, error, traceback))
    else:
        _show(kind, error, traceback)


def _close(job: Job) -> int:
    """Closes the job with its trainers, and returns the status that the process must exit with."""
    if job.is_stoppable:  # on a daemon thread
        lib.tutti_job_request_stop(job.handle)
    with job.turn() as handle:
        job.is_closed = True
        status = lib.tutti_job_settle(handle, lib.TUTTI_OK)
        if status == lib.TUTTI_STOPPED:
            status = lib.TUTTI_OK
        cause = text(lib.tutti_last_error())
        if status and not _exit_status and _ORIGIN not in cause and job.rank == job.info.speaker:
            _say(cause)
        lib.tutti_job_close(handle, status)
    if status:
        _follow(cause)
    return _exit_status or (EXIT_FAILED if status else 0)


def _at_exit() -> None:
    job = opened()
    if job is None or job.pid != os.getpid():
        return
    if job.workers > 1:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # closing may wait long for the others
        if not _exit_status and getattr(sys, "last_value", None):  # another hook has shown it
            _fail(job, sys.last_value or Exception(), lambda: None)
    status = _close(job)
    if status:
        _exit_now(status)


# At import, so that it runs after the exit functions of the script.
atexit.register(_at_exit)
if lib.tutti_job_launched_workers() > 1:
    _exits.watch(_on_failing_exit)
