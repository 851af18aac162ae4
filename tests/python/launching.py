"""Running Python scripts on workers, with the package and the library of this checkout."""

import signal
import sys

import harness

ENVIRONMENT = {
    "PYTHONPATH": f"{harness.ROOT / 'python'}:{harness.ROOT / 'tests' / 'python'}",
    "TUTTI_BUILD": str(harness.TUTTI.parent),
    "TUTTI_PYTHON": sys.executable,
    "OMP_NUM_THREADS": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def heed_ctrl_c():
    """A shell has its background jobs ignore it, and the tests may be one."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(workers, script, *arguments, cwd=None):
    """With None for `workers`, there is no launcher."""
    launcher = [harness.TUTTI, "launch", "-n", workers] if workers else [sys.executable]
    return harness.start([*launcher, script, *arguments], cwd, ENVIRONMENT, preexec_fn=heed_ctrl_c)


def launch(workers, script, *arguments, cwd=None, status=0):
    return harness.finish(start(workers, script, *arguments, cwd=cwd), status)
