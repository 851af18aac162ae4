"""List the files that a build compiles, and keep one compile command for each.

The kernels are compiled once for each instruction set, and clang-tidy would read them as often.
It gets the command of the widest set that is shipped. Generated code is left out, and so is the
GPU's stand-in, but not the module's own sources that are built with it.
"""

import json
import sys
from pathlib import Path

DATABASE = "compile_commands.json"


def main(build: Path, out: Path) -> None:
    commands = json.loads((build / DATABASE).read_text())
    ours = [
        c for c in commands if not c["file"].endswith(".pb-c.c") and "/standin/" not in c["file"]
    ]
    by_file = {c["file"]: c for c in ours if "tutti_kernels_wide" not in c["command"]}
    out.mkdir(exist_ok=True)
    (out / DATABASE).write_text(json.dumps(list(by_file.values())))
    print(*sorted(by_file), sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
