"""Ctrl-C and the signals of batch systems, during the library's long calls.

Python handles a signal only on its main thread, and only while that runs Python code. So the call
goes to another thread, and a signal becomes a request to stop.
"""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ._c import check
from .errors import Stopped, UsageError
from .events import Listener
from .job import Job, forget_stop, request_stop


@contextlib.contextmanager
def stop_on_signals() -> Iterator[None]:
    """For a run that saves when it stops. A signal that the script handles itself is left alone."""
    usual: dict[int, Any] = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGTERM: signal.SIG_DFL,
        signal.SIGUSR1: signal.SIG_DFL,
    }
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in usual if is_main and signal.getsignal(number) == usual[number]]
    received: list[int] = []

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        request_stop()

    try:
        for number in taken:
            signal.signal(number, handle)
        yield
    except Stopped as stop:
        if signal.SIGINT in received:
            raise KeyboardInterrupt from stop
        raise
    finally:
        for number in taken:
            signal.signal(number, usual[number])


def run_stoppable(job: Job, listeners: Sequence[Listener] | None, call: Callable[[], int]) -> None:
    """Makes a library call that returns a status. After Ctrl-C, it waits for the call to stop."""
    if job.is_calling:
        raise UsageError("a listener or a custom op cannot train, evaluate or communicate")
    errors: list[BaseException] = []
    done = threading.Event()

    def work() -> None:
        try:
            with job.turn(listeners):
                job.is_stoppable = True
                try:
                    check(call())
                finally:
                    job.is_stoppable = False
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    interruptions = _await(threading.Thread(target=work, name="tutti"), done)
    if interruptions or (errors and not isinstance(errors[0], Stopped)):
        forget_stop(job)
    try:
        if interruptions or errors:
            raise (interruptions + errors)[0]
    finally:
        errors.clear()  # a traceback that led back here would keep the trainer alive
        interruptions.clear()


def _await(thread: Any, done: threading.Event) -> list[BaseException]:
    """Runs the thread, and returns what signal handlers raised meanwhile."""
    interruptions: list[BaseException] = []
    try:
        thread.start()
    except KeyboardInterrupt as error:  # it comes while `start` waits for the new thread
        interruptions.append(error)
        request_stop()
    while not done.is_set():
        try:
            done.wait(0.2)  # a signal that another thread received does not end the wait
        except BaseException as error:
            interruptions.append(error)
            request_stop()
    return interruptions
