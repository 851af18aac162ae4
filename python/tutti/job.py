"""The workers: this process alone, or all that `tutti launch`, mpiexec or srun has started.

A script joins them at its first call that needs them, and leaves them when it exits. A *collective*
call must be made by every worker, in the same order.
"""

from __future__ import annotations

import contextlib
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ._c import callback, check, create, ffi, lib, raised, text
from ._options import Options
from ._saving import Promise
from .errors import Stopped, TrainingWarning, UsageError
from .events import Event, Listener, NativeListener

_TICK = lib.TUTTI_EVENT_TICK
_ALWAYS_SHOWN = (lib.TUTTI_EVENT_START, lib.TUTTI_EVENT_NOTE)


class Job:
    """The library's job. It serves one call at a time, and passes that call's events on."""

    def __init__(self, handle: Any) -> None:
        self.handle = handle
        self.info = lib.tutti_job_describe(handle)
        self.rank: int = self.info.rank
        self.workers: int = self.info.workers
        self.threads: int = self.info.threads
        self.pid = os.getpid()
        self.is_closed = False
        self.is_stoppable = False  # a long call is under way
        self.promised: dict[str, Promise] = {}  # by path, until the next call that may wait
        self._lock = threading.Lock()
        self._user: int | None = None  # the thread that holds the lock
        self._chores: list[Callable[[], object]] = []
        self._listeners: Sequence[Listener] | None = None
        self._overheard: tuple[str, list[Event]] = "", []
        self._console = create("tutti_console *", lib.tutti_console_open, self.info, ffi.NULL)
        self._listener = callback("tutti_listener", self._hear)
        check(lib.tutti_job_listen(handle, self._listener, ffi.NULL))

    @property
    def is_calling(self) -> bool:
        """Whether this thread is within a call, and so in a listener or a custom op."""
        return self._user == threading.get_ident()

    @contextlib.contextmanager
    def turn(self, listeners: Sequence[Listener] | None = None) -> Iterator[Any]:
        """Gives the handle for library calls. Without `listeners`, their figures go to the log."""
        if os.getpid() != self.pid:
            raise UsageError("a forked process cannot train; use multiprocessing's 'spawn' method")
        if self.is_calling:
            raise UsageError("a listener or a custom op cannot train, evaluate or communicate")
        with self._lock:
            if self.is_closed:
                raise UsageError("the job has ended")
            try:
                self._user, self._listeners = threading.get_ident(), listeners
                self.promised = {}
                self._do_chores()
                yield self.handle
            finally:
                self._user = self._listeners = None

    def promise(self, path: bytes, model: Any, not_before: float) -> None:
        """Notes that worker 0 is saving this model, so that `load` can wait for it."""
        if self.rank > 0:
            self.promised[os.path.realpath(os.fsdecode(path))] = Promise.of(model, not_before)

    def soon(self, chore: Callable[[], object]) -> None:
        """For finalizers, which may run at any point: does it now, or else before the next call."""
        if self.is_closed or os.getpid() != self.pid:
            return
        self._chores.append(chore)
        if self._lock.acquire(blocking=False):
            try:
                self._user = threading.get_ident()
                self._do_chores()
            finally:
                self._user = None
                self._lock.release()

    def _do_chores(self) -> None:
        while self._chores:
            self._chores.pop(0)()

    @contextlib.contextmanager
    def overhear(self, kind: str, events: list[Event]) -> Iterator[None]:
        """Also collects the events of that kind, within a turn."""
        self._overheard = kind, events
        try:
            yield
        finally:
            self._overheard = "", []

    def emit(self, **fields: Any) -> None:
        """Passes an event of this package's own to the listeners of the present turn."""
        event = Options("tutti_event", fields)
        lib.tutti_job_emit(self.handle, event.pointer)
        check(lib.TUTTI_OK)

    def _hear(self, event: Any, _user: Any) -> None:
        for listener in self._listeners or ():
            if isinstance(listener, NativeListener):
                listener._hear(event)
        if event.kind == _TICK and not self.is_stoppable:
            return  # the bar would run into what the script prints between its steps
        try:
            self._pass_on(event)
        except BaseException:
            if self.is_stoppable:
                lib.tutti_job_request_stop(self.handle)
            raise

    def _pass_on(self, event: Any) -> None:
        if event.kind == _TICK:
            if self._listeners is None:
                lib.tutti_console_listen(event, self._console)
            return
        if event.kind == lib.TUTTI_EVENT_WARNING:
            warnings.warn_explicit(text(event.message), TrainingWarning, "tutti", 0)
        elif self._listeners is None or event.kind in _ALWAYS_SHOWN:
            lib.tutti_console_listen(event, self._console)
        own = Event(event)
        if own.kind == self._overheard[0]:
            self._overheard[1].append(own)
        for listener in self._listeners or ():
            if raised.error is None and not isinstance(listener, NativeListener):
                listener(own)


_job: Job | None = None
_opening = threading.Lock()


def opened() -> Job | None:
    """The job, if this process has joined one."""
    return _job


def current(comm: Any = None) -> Job:
    """The job, which this process joins if it has not yet."""
    global _job
    with _opening:
        if _job is None:
            from . import _ending

            opener = [lib.tutti_job_open_on, comm.py2f()] if comm else [lib.tutti_job_open]
            _job = Job(create("tutti_job *", *opener))
            _ending.watch(_job)
    return _job


def init(comm: Any = None, *, timeout: float | None = None) -> None:
    """Collective, and optional: joins the job now.

    Args:
        comm: A communicator of mpi4py, whose processes are the workers, instead of all. Then this
            must be the first call of tutti's.
        timeout: Seconds for which a worker may be silent or stuck before the job ends.
    """
    if comm is not None and not (comm and hasattr(comm, "py2f")):
        raise UsageError(
            f"`comm` is a communicator of mpi4py with this process in it, not {comm!r}"
        )
    if comm is not None and _job is not None:
        raise UsageError("this process has already joined a job; call tutti.init(comm) earlier")
    with current(comm).turn() as handle:
        if timeout is not None:
            check(lib.tutti_job_set_timeout(handle, timeout))


def rank() -> int:
    """This worker's number, from 0."""
    return current().rank


def workers() -> int:
    """How many workers there are."""
    return current().workers


def barrier() -> None:
    """Collective. Returns when every worker has called it."""
    with current().turn() as handle:
        check(lib.tutti_job_barrier(handle))


def request_stop() -> None:
    """Makes the training that is under way, or else the next, raise `Stopped` on all workers.

    Any one worker may call it, also from a listener, another thread or a signal handler.
    """
    job = _job or current()
    if not job.is_closed:
        lib.tutti_job_request_stop(job.handle)


def forget_stop(job: Job) -> None:
    """Uses up a lone worker's request that came too late for the call that it was meant for."""
    if job.workers == 1:
        with contextlib.suppress(Stopped):
            barrier()
