"""HTK corpora of any size, written quickly: every archive repeats the first, under other keys."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from synthetic import CONFIG, CONTEXT

PERIOD, USER_KIND = 100_000, 9
FRAMES_PER_HOUR = 360_000


@dataclass
class Shape:
    archives: int
    frames: int  # of an archive
    dim: int  # of a frame
    classes: int
    lengths: tuple[int, int] = (200, 800)  # of utterances
    is_sparse: bool = False  # the archives are holes, which read as zeros

    @property
    def total_frames(self) -> int:
        return self.archives * self.frames


def cut(random: np.random.Generator, total: int, least: int, most: int) -> list[tuple[int, int]]:
    """Cut a length into runs of about these lengths, and return their starts and ends."""
    ends = np.cumsum(random.integers(least, most + 1, size=total // least + 1))
    edges = [0, *ends[ends < total].tolist(), total]
    return list(pairwise(edges))


def write_archives(folder: Path, shape: Shape, classes: list[int]) -> None:
    header = np.array([shape.frames, PERIOD, 4 * shape.dim << 16 | USER_KIND], ">i4").tobytes()
    body = b""
    if not shape.is_sparse:
        values = np.random.default_rng(1).standard_normal((shape.frames, shape.dim), np.float32)
        values[:, 0] = classes
        body = values.astype(">f4").tobytes()
    for archive in range(shape.archives):
        with (folder / f"{archive}.htk").open("wb") as file:
            file.write(header + body)
            file.truncate(len(header) + 4 * shape.dim * shape.frames)


def write_corpus(folder: Path, shape: Shape) -> None:
    """A state lasts 2 to 8 frames. A frame's first value is its class, unless it is a hole."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    utterances = cut(random, shape.frames, *shape.lengths)
    classes: list[int] = []
    bodies = []
    for first, end in utterances:
        lines = []
        for start, stop in cut(random, end - first, 2, 8):
            state = int(random.integers(shape.classes))
            classes += [state] * (stop - start)
            lines.append(f"{start * PERIOD} {stop * PERIOD} s{state}\n")
        bodies.append("".join(lines))
    write_archives(folder, shape, classes)
    with (folder / "train.scp").open("w") as script, (folder / "train.mlf").open("w") as labels:
        labels.write("#!MLF!#\n")
        for archive in range(shape.archives):
            for (first, end), body in zip(utterances, bodies, strict=True):
                key = f"speaker{archive:05}_{first:06}"
                script.write(f"{key}.htk=.../{archive}.htk[{first},{end - 1}]\n")
                labels.write(f'"{key}.lab"\n{body}.\n')
    (folder / "state.list").write_text("".join(f"s{state}\n" for state in range(shape.classes)))


def write_config(folder: Path, shape: Shape, hidden: str) -> Path:
    """Write the corpus, and a config for it with these hidden layers and a cache of its own."""
    write_corpus(folder, shape)
    inputs = CONTEXT * shape.dim
    sizes = f"{inputs}:{hidden}:{shape.classes}"
    text = CONFIG.format(folder=folder, sizes=sizes, inputs=inputs, classes=shape.classes)
    path = folder / "train.cntk"
    path.write_text(f'cacheDir = "{folder}/cache"\n{text}')
    return path
