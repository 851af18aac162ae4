"""Readers stream a corpus from its files, and shuffle it in bounded memory. See docs/data.md.

A stream's further options are the fields of `tutti_stream_options`.
"""

from __future__ import annotations

import os
import re
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import _arrays, job
from ._c import check, create, encode, ffi, lib, text
from ._feeding import Frames, Sequences
from ._options import Options
from .errors import UsageError
from .graph import Node, current_seed

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]


@dataclass(frozen=True)
class Stream:
    """The files that feed one input, and their format."""

    options: Mapping[str, Any]

    def __post_init__(self) -> None:
        Options("tutti_stream_options", self.options)


def _stream(kind: str, files: Paths, **options: Any) -> Stream:
    paths = list(files) if isinstance(files, Iterable) and not isinstance(files, str) else [files]
    return Stream({"format": kind, "files": paths, **options})


def _context(frames: int | tuple[int, int] | None) -> dict[str, Any]:
    left, right = frames if isinstance(frames, Iterable) else (frames, frames)
    return {"context_left": left, "context_right": right}


def ctf(path: Path, dim: int, *, sparse: bool = False, **options: Any) -> Stream:
    """A stream of a file in CNTK's text format. There it has its own name, or else an `alias`."""
    return _stream("ctf_sparse" if sparse else "ctf_dense", path, dim=dim, **options)


def htk(
    script: Path, dim: int, *, context: int | tuple[int, int] | None = None, **options: Any
) -> Stream:
    """HTK features, with frames of `dim` values, and so many stacked on each side."""
    return _stream("htk", script, dim=dim, **_context(context), **options)


def mlf(files: Paths, dim: int, state_list: Path | None = None, **options: Any) -> Stream:
    """One of `dim` classes for each frame, from master label files."""
    return _stream("mlf", files, dim=dim, state_list=state_list, **options)


def mlf_tokens(files: Paths, dim: int, token_list: Path | None = None, **options: Any) -> Stream:
    """A sequence of classes with a length of its own, from master label files."""
    return _stream("mlf_tokens", files, dim=dim, state_list=token_list, **options)


def transcripts(files: Paths, dim: int, token_list: Path | None = None, **options: Any) -> Stream:
    """The same, from lines "key token token ...", as in Kaldi's `text`."""
    return _stream("transcript", files, dim=dim, state_list=token_list, **options)


def table(
    source: Path, dim: int, *, context: int | tuple[int, int] | None = None, **options: Any
) -> Stream:
    """Features from Kaldi (an rspecifier, archive, script or data directory) or from .npy files.

    `cmvn="mean"` normalises them as Kaldi does. See docs/kaldi.md.
    """
    return _stream("table", source, dim=dim, **_context(context), **options)


def table_labels(source: Path, dim: int, **options: Any) -> Stream:
    """Alignments or posteriors over `dim` classes, from such a table."""
    return _stream("table_labels", source, dim=dim, **options)


def table_tokens(source: Path, dim: int, **options: Any) -> Stream:
    """Sequences of classes with lengths of their own, from such a table."""
    return _stream("table_tokens", source, dim=dim, **options)


def _conf_text(front_end: str) -> str:
    """Kaldi's options with one on each line, also if they come as a command's one line."""
    is_line = isinstance(front_end, str) and "#" not in front_end
    return re.sub(r"[ \t]+(?=--)", "\n", front_end) if is_line else front_end


def audio(
    source: Path,
    front_end: str = "",
    *,
    context: int | tuple[int, int] | None = None,
    **options: Any,
) -> Stream:
    """Features of audio, from a wav.scp, a data directory, a manifest, a list or a folder.

    `front_end` is the text of a Kaldi conf file, such as "--num-mel-bins=80". `Reader.dim` tells
    the size. `masks={"n_time_masks": 2}` here and the reader's `speeds` augment the data, but not
    for `evaluate`. See docs/audio.md.
    """
    return _stream("audio", source, front_end=_conf_text(front_end), **_context(context), **options)


class _Handles:
    """A reader of the library's, and the pass over it that is under way."""

    def __init__(self, reader: Any) -> None:
        self.reader = reader
        self.open_pass: Any = None

    def end_pass(self) -> None:
        ended, self.open_pass = self.open_pass, None
        lib.tutti_pass_close(ended or ffi.NULL)

    def close(self) -> None:
        self.end_pass()
        lib.tutti_reader_close(self.reader)


class Reader:
    """Joins streams by utterance, and indexes them. The first but for labels says what exists.

    Args:
        streams: By the names of the inputs that they feed, or by those inputs.
        shuffle: In each pass anew, by the seed alone.
        frame_mode: Training takes single frames, and not whole sequences.
        options: Fields of `tutti_reader_options`, such as `seed`, `window_samples`,
            `sampling="balanced"`, `speeds=[0.9, 1, 1.1]` and `cache` (a folder, or "none").

    Attributes:
        samples: In one pass.
    """

    def __init__(
        self,
        streams: Mapping[Any, Stream],
        *,
        shuffle: bool = True,
        frame_mode: bool = False,
        **options: Any,
    ) -> None:
        if not isinstance(streams, Mapping):
            raise UsageError("a reader takes a dict from the names of inputs to streams")
        options = {"seed": current_seed(), "shuffle": shuffle, "frame_mode": frame_mode} | options
        options["streams"] = [_name_stream(*item) for item in streams.items()]
        struct = Options("tutti_reader_options", options)
        self._job = job.current()
        with self._job.turn() as handle:
            reader = create("tutti_reader *", lib.tutti_reader_open, handle, struct.pointer)
            self._handles = _Handles(reader)
            self.samples: int = lib.tutti_reader_samples(reader)
        weakref.finalize(self, self._job.soon, self._handles.close).atexit = False

    def dim(self, stream: str) -> int:
        """The values in a sample of that stream, context included, or its classes."""
        dim: int = lib.tutti_reader_dim(self._handles.reader, encode(stream, "a stream's name"))
        if not dim:
            raise UsageError(f"the reader has no stream '{stream}'")
        return dim

    def minibatches(
        self, size: int, *, epoch: int = 0, samples: int | None = None, local: bool = False
    ) -> Iterator[dict[str, Any]]:
        """Minibatches of `size` samples for `Trainer.step`, as arrays by the names of the streams.

        An epoch, counted from 0, has so many `samples`, or else is one pass. With `local`, each
        worker reads only its share, which it must pass on with `local=True`.
        """
        count = self.samples if samples is None else samples
        fields = {"minibatch_size": size, "first_sample": epoch * count, "n_samples": count}
        options = Options("tutti_pass_options", fields | {"is_local": local})
        with self._job.turn() as handle:
            own = create("tutti_pass *", lib.tutti_pass_open, handle, self._take(), options.pointer)
            self._handles.open_pass = own
        while (data := self._next(own)) is not None:
            yield data

    def _next(self, own: Any) -> dict[str, Any] | None:
        batch = ffi.new("tutti_batch **")
        with self._job.turn():
            if self._handles.open_pass is not own:
                raise UsageError("the reader has served another call since this pass began")
            check(lib.tutti_pass_next(own, batch))
            if not batch[0]:
                self._handles.end_pass()
                return None
            arrays = [batch[0].arrays[i] for i in range(batch[0].n_arrays)]
            return {text(array.name): _unpack(array) for array in arrays}

    def _take(self) -> Any:
        """The handle, for a call that needs the reader to itself. Within a turn of the job."""
        self._handles.end_pass()
        return self._handles.reader

    def __reduce__(self) -> Any:
        raise UsageError("a reader cannot be copied or pickled")


def _unpack(array: Any) -> Any:
    holds_classes = array.type in (lib.TUTTI_INT32, lib.TUTTI_INT64)
    values = _arrays.unpack(array, () if holds_classes else None)
    return Sequences(values) if isinstance(values, list) else values.view(Frames)


def _name_stream(key: Any, stream: Stream) -> dict[str, Any]:
    if not isinstance(stream, Stream):
        raise UsageError(f"{stream!r} is no stream; make one with readers.ctf, readers.htk...")
    if isinstance(key, Node) and not key._is_named:
        raise UsageError("an input that a reader feeds needs a name: tutti.input(..., name=...)")
    return {**stream.options, "name": key.name if isinstance(key, Node) else key}
