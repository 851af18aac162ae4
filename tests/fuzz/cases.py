"""The cases of a fuzz target: `cases.py write NAME FOLDER` or `cases.py replay NAME PROGRAM`.

A case is a dict of file names and contents. targets/NAME.py lists those that must be read in
ACCEPTED, and in REFUSED pairs of a part of the message and a case. All of them seed the fuzzer, and
a mended finding joins them.
"""

import os
import runpy
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def htk(n_frames, dim=2, order=">", kind=9):
    header = struct.pack(f"{order}iihh", n_frames, 100000, 4 * dim, kind)
    return header + struct.pack(f"{order}{n_frames * dim}f", *range(n_frames * dim))


def sized(*numbers):
    """As Kaldi writes them, each after its size."""
    return b"".join(struct.pack("<bf" if isinstance(n, float) else "<bi", 4, n) for n in numbers)


def kaldi_matrix(rows, columns, code="f"):
    values = struct.pack(f"<{rows * columns}{code}", *range(rows * columns))
    return f"\0B{code.upper()}M ".encode() + sized(rows, columns) + values


SAMPLES = struct.pack("<200h", *(i * i % 251 for i in range(200)))


def wav(codec=1, channels=1, rate=8000, bits=16):
    block = channels * bits // 8
    layout = struct.pack("<IHHIIHH", 16, codec, channels, rate, rate * block, block, bits)
    body = b"WAVEfmt " + layout + b"data" + struct.pack("<I", len(SAMPLES)) + SAMPLES
    return b"RIFF" + struct.pack("<I", len(body)) + body


def pack(case):
    contents = {name: c.encode() if isinstance(c, str) else c for name, c in case.items()}
    return b"\n".join(f"==> {name} <==\n".encode() + c for name, c in contents.items())


def write(target, folder):
    """Yields each case's file, and a part of its refusal or None."""
    module = runpy.run_path(str(TESTS / "fuzz" / "targets" / f"{target}.py"))
    cases = [(None, case) for case in module["ACCEPTED"]] + module.get("REFUSED", [])
    for number, (refusal, case) in enumerate(cases):
        path = Path(folder) / f"case-{number}"
        path.write_bytes(pack(case))
        yield path, refusal


def replay(target, program):
    environment = os.environ | {"TUTTI_FUZZ_EXPLAIN": "1"}
    with tempfile.TemporaryDirectory() as folder:
        for path, refusal in write(target, folder):
            run = subprocess.run([program, path], env=environment, capture_output=True, timeout=100)
            said = run.stderr.decode(errors="replace")
            if run.returncode or (refusal not in said if refusal else "refused: " in said):
                yield f"{target}, {path.name}: expected {refusal or 'no refusal'}, but got: {said}"


if __name__ == "__main__":
    verb, target, path = sys.argv[1:]
    if verb == "write":
        list(write(target, path))
    else:
        sys.exit("\n".join(replay(target, path)) or 0)
