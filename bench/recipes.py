"""Each recipe as `tutti init` writes it, from the spoken digits to its error, on 2 workers."""

from __future__ import annotations

import resource
import tempfile
import time
from pathlib import Path

from common import BUILD, cpu_name, json_lines, print_header, print_row

TUTTI = BUILD / "tutti"
DATA = {
    "ctc": "wav/{}",
    "classifier": "wav/{}",
    "seq2seq": "wav/{}",
    "hybrid": "kaldi/{}.scp",
    "lstmp": "htk/{}.scp",
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def wrong_utterances(model: str, data: Path) -> float:
    """Each is one word, so that this is the word error rate but for two insertions in one."""
    lines = json_lines(TUTTI, "decode", model, data, "--json")
    return sum(1 for line in lines if line["text"] != line["reference"]) / len(lines)


def measure(digits: Path, recipe: str, seed: int, folder: Path) -> None:
    train, valid, test = (digits / DATA[recipe].format(part) for part in ("train", "dev", "test"))
    config = folder / "recipe.cntk"
    started, cpu_before = time.monotonic(), cpu_seconds()
    json_lines(TUTTI, "init", recipe, "--train", train, "--valid", valid, "-o", config)
    events = json_lines(TUTTI, "run", config, f"seed={seed}", "-n", 2, "--json")
    last = {event["event"]: event for event in events}
    error = f"{wrong_utterances(last['done']['model'], test):.2%}" if test.is_dir() else ""
    seconds = f"{time.monotonic() - started:.0f}", f"{cpu_seconds() - cpu_before:.0f}"
    parameters, metric = last["start"]["parameters"], last["validation"]["metric"]
    print_row(f"`{recipe}`", f"{parameters:,}", seed, f"{metric:.2%}", error, *seconds)


def compare(digits: Path, names: list[str], seeds: list[int]) -> None:
    print(f"{cpu_name()}, 2 workers\n")
    print_header(
        "Recipe", "Parameters", "Seed", "Validation error", "Test error", "Seconds", "CPU seconds"
    )
    for recipe in names:
        for seed in seeds:
            with tempfile.TemporaryDirectory() as folder:
                measure(digits, recipe, seed, Path(folder))
