"""The pages of the manual, and the fenced blocks in them."""

import re
import textwrap
from dataclasses import dataclass

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *(```+|~~~+)(.*)\n((?s:.*?))^ *\1 *$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks(page):
    text = page.read_text()
    return [
        Block(page.name, text.count("\n", 0, m.start()) + 1, m[2].strip(), textwrap.dedent(m[3]))
        for m in FENCE.finditer(text)
    ]


def prose(page):
    return FENCE.sub("", page.read_text())


def section(page, heading):
    """From that heading to the next of its level, or of a higher one."""
    level = heading.count("#")
    return re.split(rf"\n#{{1,{level}}} ", prose(page).split(f"\n{heading}\n")[1])[0]
