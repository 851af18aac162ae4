"""Checks tutti on this machine's GPU, and writes a report. Run through `./run gpu-check`.

It needs no network, installs nothing, and ends within 8 minutes. The exit status is 0 if all has
passed, 1 if a step has failed, and 3 if one could not run.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kernels
import speed
import training
from kit import ROOT, Kit
from pack import pack

from report import NOT_RUN, Report, Row

SECONDS = 450


def check(kit: Kit, report: Report) -> None:
    """The timed steps have the machine to themselves, and the slowest come last."""
    if lack := kernels.lack_of_gpu(kit):
        report.add(Row("every step", NOT_RUN, lack))
        return
    with ThreadPoolExecutor(1) as background:
        demo = background.submit(training.Demo, kit)
        kernels.compare(kit, report)
        kernels.try_nccl(kit, report)
    training.check(demo.result(), report)
    speed.check(kit, report)
    kernels.sanitize(kit, report)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./run gpu-check", description=__doc__)
    add = parser.add_argument
    add("--pack", type=Path, metavar="FOLDER", help="only pack what another machine will need")
    add("--build", type=Path, default=ROOT / "build", metavar="FOLDER", help="take it as it is")
    add("--report", type=Path, default=Path("build/gpu-check.md"), metavar="FILE")
    add("--rehearse", action="store_true", help="on the stand-in for a GPU; proves nothing of one")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.pack:
        pack(arguments.build.resolve(), arguments.pack)
        return 0
    with tempfile.TemporaryDirectory(prefix="tutti-") as scratch:
        kit = Kit(arguments.build.resolve(), Path(scratch), SECONDS, arguments.rehearse)
        report = Report(arguments.report, kit.describe(), arguments.rehearse)
        check(kit, report)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
