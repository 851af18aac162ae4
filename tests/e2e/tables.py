"""Kaldi's objects as bytes, and Kaldi's own programs where they are installed."""

import os
import shutil
import struct
import subprocess

import numpy as np
import pytest


def sized(value, code="i"):
    return struct.pack(f"<b{code}", struct.calcsize(code), value)


def matrix(values, token="FM"):
    """FM, DM, FV or DV."""
    values = np.asarray(values, "<f8" if token[0] == "D" else "<f4")
    return b"\0B%s " % token.encode() + b"".join(map(sized, values.shape)) + values.tobytes()


def integers(values):
    return b"\0B" + b"".join(sized(int(value)) for value in [len(values), *values])


def posterior(frames, code="f"):
    def frame(pairs):
        return sized(len(pairs)) + b"".join(sized(int(i)) + sized(w, code) for i, w in pairs)

    return b"\0B" + sized(len(frames)) + b"".join(map(frame, frames))


def write_table(path, objects):
    """Writes the archive, and beside it its script, whose path it returns."""
    content, lines = b"", []
    for key, value in objects.items():
        content += f"{key} ".encode()
        lines.append(f"{key} {path}:{len(content)}\n")
        content += value
    path.write_bytes(content)
    path.with_suffix(".scp").write_text("".join(lines), encoding="utf-8")
    return path.with_suffix(".scp")


def read_matrices(content):
    """A binary archive of float matrices."""
    found = {}
    while content:
        key, content = content.split(b" \0BFM ", 1)
        _, rows, _, columns = struct.unpack_from("<bibi", content)
        found[key.decode()] = np.frombuffer(content, "<f4", rows * columns, 10).reshape(rows, -1)
        content = content[10 + 4 * rows * columns :]
    return found


def program(name):
    """Sought in KALDI_BIN and on PATH. Skips the test where it is absent."""
    folders = os.pathsep.join([os.environ.get("KALDI_BIN", ""), os.environ["PATH"]])
    return shutil.which(name, path=folders) or pytest.skip(f"Kaldi's {name} is not installed")


def kaldi(name, *arguments):
    done = subprocess.run([program(name), *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout
