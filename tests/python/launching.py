"""Running Python scripts on workers, with the package and the library of this checkout."""

import sys

import harness

ENVIRONMENT = {
    "PYTHONPATH": f"{harness.ROOT / 'python'}:{harness.ROOT / 'tests' / 'python'}",
    "TUTTI_BUILD": str(harness.TUTTI.parent),
    "TUTTI_PYTHON": sys.executable,
    "OMP_NUM_THREADS": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def start(workers, script, *arguments, cwd=None):
    command = [harness.TUTTI, "launch", "-n", workers, script, *arguments]
    return harness.start(command, cwd, ENVIRONMENT)


def launch(workers, script, *arguments, cwd=None, status=0):
    return harness.finish(start(workers, script, *arguments, cwd=cwd), status)
