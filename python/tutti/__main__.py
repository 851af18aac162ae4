"""The `tutti` command, which comes with the package. `python -m tutti` is the same."""

import os
import signal
import sys

from ._c import NATIVE_FOLDER


def main() -> None:
    """Becomes the compiled command, and has `tutti launch` run scripts with this Python."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("TUTTI_PYTHON", sys.executable)
    os.execv(NATIVE_FOLDER / "tutti", ["tutti", *sys.argv[1:]])


if __name__ == "__main__":
    main()
