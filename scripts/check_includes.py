"""Checks that includes point one way: `check_includes.py [ROOT]`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# A folder of src/ may use only those before it.
LAYERS = (
    "base", "data", "comm", "backend", "graph", "layers", "store", "sync", "train", "bench",
    "doctor", "decode", "export", "report", "api", "cntk", "check", "init",
)  # fmt: skip
TOOLS = "tools.h"  # in src/, and includes whatever the command needs beyond the public headers
# The keys of a frontEnd block are this table's options, and are checked where the config has them.
# And a config's one shell command is permitted and started as those of data lists are.
# Which files belong to a run is known in one place.
CONFIG_HEADERS = ("data/audio/settings.h", "data/io/command.h", "store/lineage.h")
CUDA = ("cuda", "standin")
SUFFIXES = (".c", ".h", ".cc", ".cu", ".cuh")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def judge_library(folder: str, used: str) -> str | None:
    if folder not in LAYERS:
        return f"src/{folder} has no place in the order of folders"
    if folder == "cntk" and used not in ("base", "cntk"):
        return "src/cntk may use only src/base and the public headers"
    if LAYERS.index(used) > LAYERS.index(folder):
        return f"src/{folder} may not use src/{used}, which comes after it"
    return None


def judge(source: PurePosixPath, header: PurePosixPath) -> str | None:
    """Says why `source`, relative to the root, may not include `header`."""
    if header.name == "mpi.h" and not source.is_relative_to("src/comm/mpi"):
        return "only src/comm/mpi may know MPI"
    if header.name.startswith(("cuda_", "cublas", "nccl.h")) and source.parent.name not in CUDA:
        return "only src/backend/cuda may know CUDA"
    if ".." in header.parts:
        return "name a header from src/ or include/, without '..'"
    if str(header) == TOOLS and source.parts[0] in ("src", "include"):
        return f"only the command may use {TOOLS}"
    if len(header.parts) == 1 or header.parts[0] not in LAYERS:
        return None
    if source.parts[0] == "include":
        return "a public header may use only public headers"
    if source.parts[0] == "cli":
        return f"the command may use only the public headers and {TOOLS}"
    if source.is_relative_to("src/cntk") and str(header) in CONFIG_HEADERS:
        return None
    if source.parts[0] == "src" and source.parts[1] != TOOLS:
        return judge_library(source.parts[1], header.parts[0])
    return None


def find_faults(root: Path) -> Iterator[str]:
    for folder in ("include", "src", "cli", "bench", "examples", "tests"):
        for path in sorted((root / folder).rglob("*")):
            if path.suffix not in SUFFIXES:
                continue
            source = PurePosixPath(path.relative_to(root))
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                match = INCLUDE.match(line)
                if match and (fault := judge(source, PurePosixPath(match[1]))):
                    yield f"{source}:{number}: includes {match[1]}: {fault}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    faults = list(find_faults(root))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
