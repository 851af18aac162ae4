"""NumPy's arrays, to the library and back."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

from ._c import ffi, lib
from .errors import UsageError

Array = npt.NDArray[Any]

TYPES = {
    np.dtype(np.float32): lib.TUTTI_FLOAT32,
    np.dtype(np.float64): lib.TUTTI_FLOAT64,
    np.dtype(np.int32): lib.TUTTI_INT32,
    np.dtype(np.int64): lib.TUTTI_INT64,
}
_DTYPES = {value: dtype for dtype, value in TYPES.items()}


def to_numbers(values: Any, name: str) -> Array:
    """Views a list, or anything with the buffer protocol or DLPack, as an array of real numbers."""
    try:
        if hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray):
            values = np.from_dlpack(values)
        array = np.asarray(values)
    except (TypeError, ValueError, BufferError, RuntimeError) as error:
        raise UsageError(f"the data for '{name}' cannot be read as an array: {error}") from error
    if array.dtype.kind not in "biuf":
        found = type(values).__name__ if array.dtype == object else array.dtype
        raise UsageError(f"the data for '{name}' must be an array of real numbers, not {found}")
    return array


def in_memory_order(array: Array, dtype: Any = None) -> Array:
    """Itself, if the library can read it in place as that type; else a copy that it can read."""
    flags = array.flags
    if flags.c_contiguous and flags.aligned and (dtype is None or array.dtype == dtype):
        return array
    return np.array(array, dtype, order="C")


def address(array: Array) -> Any:
    """A pointer that keeps a contiguous array alive."""
    return ffi.from_buffer(array)


def as_values(array: Array) -> tuple[Any, int, int]:
    """The arguments `values, count, type`."""
    return address(array), array.size, TYPES[array.dtype]


def copy_from(pointer: Any, shape: tuple[int, ...], dtype: Any) -> Array:
    """A new array with the library's values."""
    array = np.empty(shape, dtype)
    if array.size:
        ffi.memmove(address(array), pointer, array.nbytes)
    return array


def unpack(array: Any, sizes: tuple[int, ...] | None = None) -> Array | list[Array]:
    """A copy of a `tutti_array`, whose rows have these sizes. With lengths, it is a list."""
    sizes = (array.dim,) if sizes is None else sizes
    rows = copy_from(array.data, (array.n_rows, array.dim), _DTYPES[array.type])
    rows = rows.reshape(array.n_rows, *sizes)
    if not array.lengths:
        return rows
    ends = np.cumsum(copy_from(array.lengths, (array.n_sequences,), np.uintp), dtype=np.intp)
    return np.split(rows, ends[:-1]) if len(ends) else []
