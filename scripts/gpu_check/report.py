"""The report, in Markdown. It is written after each step, so a run that is cut off leaves one."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PASSED, FAILED, NOT_RUN = "passed", "FAILED", "NOT RUN"
MEASURED = "measured"  # it has no goal
REHEARSED = "rehearsed"  # it ran, but on the stand-in
LINES_SHOWN = 30


class Trouble(Exception):
    """Ends a step, with a sentence and the output that bears it out."""

    def __init__(self, verdict: str, text: str, output: str = "", is_excused: bool = False) -> None:
        super().__init__(text)
        self.verdict, self.output, self.is_excused = verdict, output, is_excused


@dataclass
class Row:
    step: str
    verdict: str
    text: str
    output: str = ""
    is_excused: bool = False  # it needs more GPUs than there are


def attempt(step: str, work: Callable[[], str], verdict: str = PASSED) -> Row:
    """`work` says what it has found, or raises."""
    try:
        return Row(step, verdict, work())
    except Trouble as trouble:
        return Row(step, trouble.verdict, str(trouble), trouble.output, trouble.is_excused)
    except (OSError, LookupError, ValueError) as error:
        return Row(step, FAILED, f"its result cannot be read: {error!r}")


class Report:
    def __init__(self, path: Path, machine: list[str], is_rehearsal: bool) -> None:
        self.path, self.machine, self.is_rehearsal = path, machine, is_rehearsal
        self.rows: list[Row] = []
        self.start = time.monotonic()
        path.parent.mkdir(parents=True, exist_ok=True)
        self.write("Not finished.")

    def add(self, row: Row) -> None:
        if self.is_rehearsal and row.verdict in (PASSED, MEASURED):
            row.verdict = REHEARSED
        self.rows.append(row)
        print(f"{row.verdict:9} {row.step}: {row.text}", file=sys.stderr, flush=True)
        self.write("Not finished.")

    def write(self, conclusion: str) -> None:
        title = "A rehearsal on the stand-in, with no GPU" if self.is_rehearsal else "GPU check"
        lines = [f"# {title}", "", f"**{conclusion}**", "", *(f"- {x}" for x in self.machine)]
        lines += ["", "| Step | Result | |", "|---|---|---|"]
        for row in self.rows:
            text = " ".join(row.text.replace("|", "\\|").split())
            lines.append(f"| {row.step} | {row.verdict} | {text} |")
        for row in self.rows:
            if tail := row.output.splitlines()[-LINES_SHOWN:]:
                lines += ["", f"## {row.step}", "", *(f"    {line}" for line in tail)]
        self.path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def finish(self) -> int:
        """Returns the exit status."""
        verdicts = [row.verdict for row in self.rows]
        is_incomplete = any(row.verdict == NOT_RUN and not row.is_excused for row in self.rows)
        status = 1 if FAILED in verdicts else 3 if is_incomplete else 0
        word = {0: REHEARSED if self.is_rehearsal else PASSED, 1: FAILED, 3: "incomplete"}[status]
        counts = ", ".join(f"{verdicts.count(v)} {v.lower()}" for v in dict.fromkeys(verdicts))
        conclusion = f"{word.capitalize()}: {counts}, in {time.monotonic() - self.start:.0f} s."
        self.write(conclusion)
        print(f"{conclusion} The report is {self.path}", file=sys.stderr)
        return status
