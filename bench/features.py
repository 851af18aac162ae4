"""Filterbanks and MFCCs beside Kaldi's programs: whole commands, from WAV files to an archive.

Both get the same conf file, without dither, and one core. They take turns, and the ratio is the
median over the rounds. Only tutti waits until its archive is on the disk.
"""

from __future__ import annotations

import shutil
import statistics
import subprocess
import tempfile
import time
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import BUILD, cpu_name, print_header, print_row
from numpy.typing import NDArray

MINUTES = 20


@dataclass
class Case:
    kind: str
    bins: int
    rate: int
    seconds: float


CASES = [Case("fbank", 80, 16000, 12), Case("fbank", 40, 8000, 0.44), Case("mfcc", 23, 16000, 12)]


def write_corpus(folder: Path, case: Case) -> None:
    rng = np.random.default_rng(0)
    paths = [folder / f"{i}.wav" for i in range(round(60 * MINUTES / case.seconds))]
    for path in paths:
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, case.rate, 0, "NONE", ""))
            noise = rng.normal(scale=1000, size=round(case.seconds * case.rate))
            file.writeframes(noise.astype("<i2").tobytes())
    (folder / "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in paths))
    options = f"--sample-frequency={case.rate}\n--num-mel-bins={case.bins}\n--dither=0\n"
    (folder / f"{case.kind}.conf").write_text(options)


def values_of(archive: bytes) -> NDArray[np.float32]:
    matrices, at = [], 0
    while at < len(archive):
        at = archive.index(b"\0BFM ", at) + 15
        rows, columns = (int.from_bytes(archive[i : i + 4], "little") for i in (at - 9, at - 4))
        matrices.append(np.frombuffer(archive, np.float32, rows * columns, at).reshape(rows, -1))
        at += 4 * rows * columns
    return np.concatenate(matrices)


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def measure(folder: Path, case: Case, kaldi: str, rounds: int) -> None:
    write_corpus(folder, case)
    words = [f"--config={folder}/{case.kind}.conf", f"scp:{folder}/wav.scp"]
    commands = [
        [str(BUILD / "tutti"), "features", *words, f"ark:{folder}/ours.ark"],
        [kaldi, *words, f"ark:{folder}/theirs.ark"],
    ]
    turns = [[seconds_of(command) for command in commands] for _ in range(rounds)]
    ours, theirs = (values_of((folder / name).read_bytes()) for name in ("ours.ark", "theirs.ark"))
    speeds = (len(ours) / statistics.median(side) for side in zip(*turns, strict=True))
    print_row(
        f"{case.kind}, {case.bins} bins",
        f"{case.seconds:g} s at {case.rate // 1000} kHz",
        *(f"{speed / 1000:,.0f},000" for speed in speeds),
        f"{statistics.median(b / a for a, b in turns):.1f}",
        f"{np.abs(ours - theirs).max():.0e}",
    )


def compare(rounds: int) -> None:
    programs = {case.kind: shutil.which(f"compute-{case.kind}-feats") or "" for case in CASES}
    if not all(programs.values()):
        raise SystemExit("Put Kaldi's programs on PATH; conda-forge's package `kaldi` has them.")
    print(f"{cpu_name()}. One thread, {MINUTES} minutes of audio.\n")
    print_header("features", "files", "tutti, frames/s", "Kaldi", "ratio", "largest difference")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), case, programs[case.kind], rounds)
