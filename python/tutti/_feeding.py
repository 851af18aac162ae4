"""A dict of the user's arrays, to a batch of the library's."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from . import _arrays
from ._arrays import Array
from ._c import encode, ffi
from .errors import UsageError
from .graph import Node, dim_of

# Inputs, or their names, with their arrays.
Data = Mapping[Any, Any]


class Frames(np.ndarray):  # type: ignore[type-arg]
    """A reader's shuffled frames, which any input takes as they are."""


class Sequences(list[Array]):
    """A reader's sequences. A network without any takes their frames as its rows."""


def _as_rows(node: Node, name: str, array: Array, place: str = "its array") -> Array:
    """Samples as rows x values, or classes as rows x 1, in a type that the library takes."""
    dim, given = dim_of(node), array.shape[1:]
    if array.ndim and (given == node._sizes or given == (dim,) or (dim == 1 and not given)):
        dtype: Any = np.float64 if array.dtype == np.float64 else np.float32
        return _arrays.in_memory_order(array, dtype).reshape(len(array), dim)
    if array.ndim and array.dtype.kind in "iu" and given in ((), (1,)):
        dtype = np.int32 if array.dtype == np.int32 else np.int64
        return _arrays.in_memory_order(array, dtype).reshape(len(array), 1)
    if array.shape == (0,):
        return np.empty((0, dim), np.float32)
    wanted = ", ".join(["frames" if node.is_sequence else "rows", *map(str, node._sizes)])
    raise UsageError(
        f"the input '{name}' takes the shape ({wanted}), but {place} has the shape {array.shape}"
    )


def _join(node: Node, name: str, sequences: Any) -> tuple[Array, list[int]]:
    parts = [
        _as_rows(node, name, _arrays.to_numbers(sequence, name), f"sequence {i}")
        for i, sequence in enumerate(sequences)
    ]
    filled = [part for part in parts if len(part)] or [np.empty((0, dim_of(node)), np.float32)]
    if len({part.dtype.kind for part in filled}) > 1:
        raise UsageError(f"the sequences of '{name}' mix classes with rows of real numbers")
    rows = np.concatenate(filled) if len(filled) > 1 else filled[0]
    return rows, [len(part) for part in parts]


def as_items(values: Any, name: str) -> Any:
    """The rows or sequences of one input, as something with a length and an index."""
    if isinstance(values, (list, tuple, Frames)):
        return values
    if isinstance(values, np.ndarray) and values.dtype == object and values.ndim == 1:
        return list(values)
    array = _arrays.to_numbers(values, name)
    if not array.ndim:
        raise UsageError(f"the data for '{name}' is a single number, but must be an array")
    return array


def is_one_sequence(node: Node, values: Any) -> bool:
    """Whether a bare array of samples stands where a list of sequences belongs."""
    if not node.is_sequence or isinstance(values, (list, tuple, Frames)):
        return False
    array = as_items(values, node.name)
    return isinstance(array, np.ndarray) and array.ndim <= (
        1 + len(node.shape) if array.dtype.kind == "f" and dim_of(node) > 1 else 1
    )


def select(items: Any, chosen: Any) -> Any:
    """Those items that a slice or an array of indices names."""
    if isinstance(items, np.ndarray):
        return items[chosen]
    taken = items[chosen] if isinstance(chosen, slice) else [items[i] for i in chosen]
    return Sequences(taken) if isinstance(items, Sequences) else taken


def count_samples(items: Mapping[Node, Any]) -> Array:
    """Those of each item: the frames of its longest sequence, or else one."""
    counts = np.ones(count_items(items), np.int64)
    for node, values in items.items():
        if _has_lengths(node, values):
            counts = np.maximum(counts, [len(sequence) for sequence in values])
    return counts


def _has_lengths(node: Node, items: Any) -> bool:
    return isinstance(items, Sequences) or (node.is_sequence and not isinstance(items, Frames))


def count_items(data: Mapping[Node, Sized]) -> int:
    """The rows or sequences that each input has."""
    counts = {len(items): node.name for node, items in data.items()}
    if len(counts) > 1:
        found = " and ".join(f"'{name}' has {count}" for count, name in counts.items())
        raise UsageError(f"the inputs need as many items each, but {found}")
    return next(iter(counts), 0)


class Batch:
    """A `tutti_batch`, with the memory that it points to."""

    def __init__(self, arrays: Sequence[tuple[Any, Array, list[int] | None]], local: bool) -> None:
        self._kept: list[Any] = []
        fields = [self._describe(*array) for array in arrays]
        self.arrays = ffi.new("tutti_array[]", fields)
        own = {"arrays": self.arrays, "n_arrays": len(fields), "is_local": bool(local)}
        self.pointer = ffi.new("tutti_batch *", own)

    def point_to(self, arrays: Iterable[Array]) -> None:
        """Takes other arrays of the same form."""
        self._kept = [ffi.from_buffer(array) for array in arrays]
        for i, address in enumerate(self._kept):
            self.arrays[i].data = address

    def reads_in_place(self, arrays: Collection[Array]) -> bool:
        return len(arrays) == len(self.arrays) and all(
            not own.lengths and own.data == ffi.cast("void *", array.ctypes.data)
            for own, array in zip(self.arrays, arrays, strict=True)
        )

    def _describe(self, name: Any, rows: Array, lengths: list[int] | None) -> dict[str, Any]:
        fields = {"name": name, "data": _arrays.address(rows), "type": _arrays.TYPES[rows.dtype]}
        fields["n_rows"], fields["dim"] = rows.shape
        if lengths is not None:
            fields |= {"lengths": ffi.new("size_t[]", [*lengths, 0]), "n_sequences": len(lengths)}
        self._kept.append(fields)
        return fields


class Feeder:
    """Makes batches for some inputs, which have these names in their graph."""

    def __init__(self, names: Mapping[Node, str]) -> None:
        self._names = dict(names)
        self._c_names = {node: ffi.new("char[]", encode(n, "a name")) for node, n in names.items()}
        self._by_name = {name.lower(): node for node, name in names.items()}
        self._last: tuple[object, Batch] | None = None

    def resolve(self, data: Data) -> dict[Node, Any]:
        """The data by input. What is for other inputs, such as labels in inference, is dropped."""
        if not isinstance(data, Mapping):
            raise UsageError(f"data is a dict from inputs to arrays, not {type(data).__name__}")
        found: dict[Node, Any] = {}
        for key, values in data.items():
            is_input = isinstance(key, str) or (isinstance(key, Node) and key.op == "input")
            if not is_input and key not in self._names:
                raise UsageError(f"data is given for {key!r}, which is no input")
            node = self._by_name.get(key.lower()) if isinstance(key, str) else key
            if node in found:
                raise UsageError(f"the input '{self._names[node]}' is given twice")
            if node is not None and node in self._names:
                found[node] = values
        if data and self._names and not found:
            wanted = ", ".join(map(repr, self._names.values()))
            raise UsageError(f"the data has none of the inputs {wanted}; use them, or their names")
        return found

    def items(self, data: Data) -> dict[Node, Any]:
        """The same, with each input's rows or sequences."""
        found = self.resolve(data)
        for node, values in found.items():
            if is_one_sequence(node, values) and len(values):
                raise UsageError(
                    f"the input '{self._names[node]}' takes a list of sequences, each of the shape "
                    f"(frames, {', '.join(map(str, node.shape))}), but has one array of the shape "
                    f"{tuple(np.shape(values))}; for a single sequence, pass [array]"
                )
        return {node: as_items(values, self._names[node]) for node, values in found.items()}

    def batch(self, items: Mapping[Node, Any], local: bool = False) -> Batch:
        return Batch([self._pack(node, values) for node, values in items.items()], local)

    def next_batch(self, data: Data, local: bool) -> Batch:
        """For one thread at a time. Data of the same form as the last is not examined again.

        A step leaves none of the interpreter in the processor's cache, so each line here counts.
        """
        form = type(data) is dict and [
            type(x) is np.ndarray and (key, x.dtype, x.shape, x.flags.num, local)
            for key, x in data.items()
        ]
        if self._last and form == self._last[0]:
            self._last[1].point_to(data.values())
            return self._last[1]
        batch = self.batch(self.items(data), local)
        can_repeat = form and all(form) and batch.reads_in_place(data.values())
        self._last = (form, batch) if can_repeat else None
        return batch

    def _pack(self, node: Node, items: Any) -> tuple[Any, Array, list[int] | None]:
        name = self._names[node]
        if _has_lengths(node, items):
            return self._c_names[node], *_join(node, name, items)
        return self._c_names[node], _as_rows(node, name, _arrays.to_numbers(items, name)), None


def shaped(node: Node, array: Any) -> Any:
    """A copy of the library's values for a node: a list of sequences, or else one array."""
    values = _arrays.unpack(array, node._sizes)
    if isinstance(values, list) and not node.is_sequence:
        return np.concatenate(values) if values else np.empty((0, *node._sizes), np.float32)
    return [] if node.is_sequence and not len(values) else values
