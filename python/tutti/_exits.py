"""Tells when `sys.exit` ends the process with a failure, which Python hides from exit functions."""

from __future__ import annotations

import builtins
import functools
import sys
from collections.abc import Callable
from typing import Any


def watch(on_failure: Callable[[int], object]) -> None:
    """`on_failure` gets the status. An exit that the script catches does not count."""

    class Exit(SystemExit):
        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            # Only the interpreter asks from outside all frames, when nothing has caught the exit.
            if name == "code" and sys._getframe().f_back is None:
                status = value % 256 if isinstance(value, int) else int(value is not None)
                if value is not None and not isinstance(value, int):
                    print(value, file=sys.stderr, flush=True)
                if status:
                    on_failure(status)
                return status
            return value

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def leave(*arguments: Any, **named: Any) -> None:
            try:
                function(*arguments, **named)
            except SystemExit as plain:
                raise Exit(*plain.args) from None

        return leave

    Exit.__name__ = Exit.__qualname__ = "SystemExit"
    for module, name in ((sys, "exit"), (builtins, "exit"), (builtins, "quit")):
        if hasattr(module, name):
            setattr(module, name, watched(getattr(module, name)))
