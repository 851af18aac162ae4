"""From audio or features to words, and how many of those are wrong. See docs/decoding.md."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import job
from ._c import callback, check, encode, ffi, lib, text
from ._options import Options, enumerator, refuse_fields
from ._stopping import run_stoppable
from .errors import UsageError
from .model import Model, load
from .readers import Path, Paths, _conf_text


@dataclass(frozen=True)
class ErrorCounts:
    """The fewest edits from references of this `length`, in words or characters."""

    length: int
    substitutions: int
    deletions: int
    insertions: int

    @property
    def rate(self) -> float:
        """A fraction; NaN without references."""
        errors = self.substitutions + self.deletions + self.insertions
        return errors / self.length if self.length else math.nan


@dataclass(frozen=True)
class Transcript:
    """One utterance. If it could not be decoded, `failure` says why, and its text is empty."""

    key: str
    text: str
    log_probability: float
    reference: str | None
    failure: str | None


@dataclass(frozen=True)
class Decoding:
    """All utterances, in the order of the data.

    Attributes:
        accuracy: The fraction of those with references that have no error; NaN if none has one.
        failed: How many utterances, or lines of the data's lists, could not be decoded.
    """

    transcripts: list[Transcript]
    words: ErrorCounts
    characters: ErrorCounts
    accuracy: float
    failed: int


def _counts(c: Any) -> ErrorCounts:
    return ErrorCounts(c.length, c.substitutions, c.deletions, c.insertions)


def count_errors(reference: str, said: str, unit: str = "words") -> ErrorCounts:
    """As Kaldi's compute-wer counts them. The unit may be "characters", which blanks are not."""
    counts = ffi.new("tutti_error_counts *")
    kind = enumerator(ffi.typeof("tutti_token_unit"), unit, "unit")
    check(lib.tutti_count_errors(encode(reference, "a text"), encode(said, "a text"), kind, counts))
    return _counts(counts)


def decode(model: Model | Path, data: Paths, **options: Any) -> Decoding:
    """Collective. As `tutti decode`: the workers share the data, and each gets all results.

    An utterance that fails gives a warning and counts as deletions, but raises nothing.

    Args:
        model: Its file, or what `load` made of that.
        data: Audio files, folders, lists or tables.
        options: Fields of `tutti_decode_options`, such as `references`, `beam` and `words`.
    """
    refuse_fields(options, handler="the result", user="the result")
    own = job.current()
    loaded = load(model) if isinstance(model, (str, os.PathLike)) else model
    if not isinstance(loaded, Model):
        raise UsageError(f"`decode` takes a model or its file, not {model!r}")
    paths = list(data) if isinstance(data, Iterable) and not isinstance(data, str) else [data]
    if "front_end" in options:
        options["front_end"] = _conf_text(options["front_end"])
    struct = Options("tutti_decode_options", options | {"data": paths})
    transcripts = []

    def keep(t: Any, _user: Any) -> int:
        reference, failure = (text(x) if x else None for x in (t.reference, t.failure))
        transcripts.append(
            Transcript(text(t.key), text(t.text), t.log_probability, reference, failure)
        )
        return int(lib.TUTTI_OK)

    struct.pointer.handler = handler = callback(
        "tutti_transcript_handler", keep, lib.TUTTI_ERR_USAGE
    )
    found = ffi.new("tutti_decode_summary *")
    run_stoppable(
        own, None, lambda: int(lib.tutti_decode(loaded._handle, own.handle, struct.pointer, found))
    )
    del handler  # the struct does not keep it alive
    accuracy = 1 - found.n_wrong / found.n_scored if found.n_scored else math.nan
    failed = found.n_failed + found.n_bad_lines
    return Decoding(transcripts, _counts(found.words), _counts(found.characters), accuracy, failed)
