"""The demo's training: its first steps beside the CPU's, and all of it on 1 and 2 workers."""

from __future__ import annotations

import itertools
import math
import re
import shutil
from functools import partial

from kit import ROOT, Kit, json_lines

from report import FAILED, NOT_RUN, Report, Trouble, attempt

# As in scripts/demo.sh.
EPOCHS, MOST_ERRORS_PERCENT = 25, 10
MOST_DIFFERENCE = 1e-3  # from the CPU's loss, as a share of it


class Demo:
    """The demo's data and config. If they cannot be made, every use of them says why."""

    def __init__(self, kit: Kit) -> None:
        self.kit, self.folder, self.tutti = kit, kit.scratch / "demo", kit.build / "tutti"
        self.config = self.folder / "digits.cntk"
        self.numbers = itertools.count()
        self.obstacle: Trouble | None = None
        try:
            self.prepare()
        except Trouble as trouble:
            self.obstacle = Trouble(NOT_RUN, f"the demo has no data: {trouble}", trouble.output)

    def prepare(self) -> None:
        if not shutil.which("espeak-ng", path=self.kit.environment.get("PATH")):
            raise Trouble(NOT_RUN, "there is no espeak-ng")
        self.kit.run(self.tutti, "--version")
        self.kit.run("bash", ROOT / "examples/speak_digits.sh", self.folder)
        for part in ("train", "valid", "test") if self.kit.is_rehearsal else ():
            for table in self.folder / part / "text", self.folder / part / "wav.scp":
                lines = table.read_text().splitlines(keepends=True)
                table.write_text("".join(lines[: 12 if part == "train" else 1]))
        data = "--train", self.folder / "train", "--valid", self.folder / "valid"
        self.kit.run(self.tutti, "init", "ctc", *data, "-o", self.config)

    def train(self, device: str, workers: int, epochs: int) -> str:
        """Returns the log, with the events among its lines."""
        if self.obstacle:
            raise self.obstacle
        model = self.folder / f"run{next(self.numbers)}/model.tutti"
        keys = f"modelPath={model}", f"deviceId={device}", f"Epochs={epochs}"
        log = self.kit.run(self.tutti, "run", self.config, *keys, "-n", workers, "--json")
        if events(log, "start", "kernels")[0].startswith("cuda") != (device != "cpu"):
            raise Trouble(FAILED, "it ran on another device", log)
        return log


def events(log: str, kind: str, field: str) -> list[str]:
    return [str(event[field]) for event in json_lines(log) if event["event"] == kind]


def compare_losses(log: str, on_cpu: str) -> str:
    found, expected = (float(events(x, "epoch", "loss")[0]) for x in (log, on_cpu))
    text = f"loss {found:.6f}, and {expected:.6f} on the CPU"
    if not math.isclose(found, expected, rel_tol=MOST_DIFFERENCE):
        raise Trouble(FAILED, text, log)
    return text


def check_first_epoch(demo: Demo, report: Report) -> None:
    on_cpu: list[str] = []

    def beside_cpu(device: str, workers: int, sign: str) -> str:
        log = demo.train(device, workers, 1)
        if device == "gpu" and "workers share a GPU" in log:
            raise Trouble(NOT_RUN, "it needs two GPUs", is_excused=True)
        if sign not in log:
            raise Trouble(FAILED, f"its log does not say '{sign}'", log)
        on_cpu[:] = on_cpu or [demo.train("cpu", 1, 1)]
        return compare_losses(log, on_cpu[0])

    for step, device, workers, sign in [
        ("an epoch, by deviceId = auto", "auto", 1, "Using GPU"),
        ("an epoch, on 2 workers through pinned memory", "0", 2, "pinned memory"),
        ("an epoch, on 2 GPUs through NCCL", "gpu", 2, "Sums go through NCCL"),
    ]:
        report.add(attempt(step, partial(beside_cpu, device, workers, sign)))


def recognize(demo: Demo, workers: int) -> str:
    log = demo.train("gpu", workers, 1 if demo.kit.is_rehearsal else EPOCHS)
    heard = demo.kit.run(
        demo.tutti, "decode", events(log, "done", "model")[0], demo.folder / "test"
    )
    rate = float(re.findall(r"%WER ([\d.]+)", heard)[0])
    seconds = sum(map(float, events(log, "epoch", "seconds")))
    text = f"{rate}% of the words are wrong, after {seconds:.1f} s of training"
    if rate >= MOST_ERRORS_PERCENT and not demo.kit.is_rehearsal:
        raise Trouble(FAILED, f"{text}; the limit is {MOST_ERRORS_PERCENT}%", log)
    return text


def check(demo: Demo, report: Report) -> None:
    check_first_epoch(demo, report)
    report.add(attempt("the demo, on 1 worker", partial(recognize, demo, 1)))
    report.add(attempt("the demo, on 2 workers", partial(recognize, demo, 2)))
