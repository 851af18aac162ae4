"""Packs a build for a machine that has a GPU, CUDA's libraries and Python, but maybe nothing else.

The pack mirrors the repository, with bin/, lib/ and share/ for what the system provides here."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from kernels import comparisons, program
from kit import ROOT, output_of

MOST_BYTES = 64 << 20
SOURCES = "scripts/gpu_check/*.py", "bench/torch_*.py", "examples/speak_digits.sh"
# These must be the other machine's own.
NOT_CARRIED = re.compile(r"lib(c|m|dl|rt|pthread|util|resolv|stdc\+\+|gcc_s|cu[a-zA-Z]*|nccl)\.so")
NETWORK_PLUGINS = re.compile("ucx|uct|ofi|psm|openib|romio|dbg")
LAUNCHER = """#!/bin/sh
exec "${TUTTI_PYTHON:-python3}" -B "$(dirname "$0")/scripts/gpu_check/check.py" "$@"
"""


class Pack:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, source: Path, place: str | Path) -> None:
        target = self.folder / place
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target)
        else:
            shutil.copy(source, target)

    def add_binary(self, source: Path, place: str | Path) -> None:
        """With the libraries that it needs."""
        self.add(source, place)
        for name, path in re.findall(r"(\S+) => (/\S+)", output_of("ldd", source)):
            if not NOT_CARRIED.match(name) and not (self.folder / "lib" / name).exists():
                self.add(Path(path), f"lib/{name}")

    def add_plugins(self, plugins: Iterable[Path], place: str) -> None:
        for plugin in plugins:
            if not NETWORK_PLUGINS.search(plugin.name):
                self.add_binary(plugin, f"{place}/{plugin.name}")

    def add_build(self, build: Path) -> None:
        needed = [build / "tutti", build / "tutti-cuda.so", build / "bench/bench_step"]
        needed += [program(build, name) for name in [*comparisons(), "nccl"]]
        for path in needed:
            if not path.exists():
                sys.exit(f"cannot pack without {path}")
        for path in dict.fromkeys([*needed, *build.glob("tutti-*.so")]):
            self.add_binary(path, "build" / path.relative_to(build))

    def add_mpi(self, build: Path) -> None:
        cache = (build / "CMakeCache.txt").read_text()
        launcher = "".join(re.findall(r"^TUTTI_MPIEXEC:\w+=(.*)$", cache, re.MULTILINE))
        paths = dict(
            re.findall(r"path:(\w+):(.*)", output_of("ompi_info", "--path", "all", "--parsable"))
        )
        if "OpenRTE" not in output_of(launcher, "--version") or not paths:
            print("Only Open MPI 4 is packed; 2 workers will need the same MPI there.")
            return
        self.add_binary(Path(launcher), "bin/mpiexec")
        self.add_plugins(Path(paths["pkglibdir"]).glob("*.so"), "lib/openmpi")
        self.add(Path(paths["pkgdatadir"]), "share/openmpi")
        for plugin in Path(paths["pkglibdir"]).glob("mca_pmix_ext*.so"):
            for library in re.findall(r"libpmix\S* => (/\S+)", output_of("ldd", plugin)):
                self.add_plugins(Path(library).resolve().parent.glob("pmix/*.so"), "lib/pmix")

    def add_voices(self) -> None:
        speaker = shutil.which("espeak-ng")
        found = re.search(r"Data at: (\S+)", output_of("espeak-ng", "--version"))
        if not speaker or not found:
            sys.exit("cannot pack without espeak-ng, which speaks the demo's data")
        self.add_binary(Path(speaker), "bin/espeak-ng")
        for path in Path(found[1]).iterdir():
            if path.name == "en_dict" or not path.name.endswith("_dict"):
                self.add(path, f"share/espeak-ng-data/{path.name}")


def pack(build: Path, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        sys.exit(f"{folder} is in use; name a new or empty folder")
    made = Pack(folder)
    made.add_build(build)
    made.add_mpi(build)
    made.add_voices()
    for pattern in *SOURCES, "tests/backend/test_*.c":
        for path in ROOT.glob(pattern):
            made.add(path, path.relative_to(ROOT))
    (folder / "check").write_text(LAUNCHER)
    (folder / "check").chmod(0o755)
    if shutil.which("strip"):
        programs = [path for path in (folder / "build").rglob("*") if path.is_file()]
        subprocess.run(["strip", "--strip-debug", *programs], check=True)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"Packed {size / 2**20:.0f} MiB. On the other machine, run {folder.name}/check")
    if size > MOST_BYTES:
        sys.exit(f"that is more than {MOST_BYTES >> 20} MiB")
