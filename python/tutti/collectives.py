"""Collectives on arrays and parameters. Every worker must make the same calls, in the same order.

Given an array, each returns a new one. `broadcast` and `all_reduce` change a parameter, or a list
of them, in place.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from . import _arrays, job
from ._arrays import Array, address
from ._c import check, ffi, lib
from ._options import enumerator
from .errors import UsageError, WorkersError
from .graph import Stored

_FORM_BYTES = 1024  # enough for NumPy's 64 dimensions


def _stored_in(values: Any) -> list[Stored]:
    nodes = values if isinstance(values, (list, tuple)) else [values]
    return list(nodes) if all(isinstance(node, Stored) for node in nodes) else []


def _to_array(values: Any, what: str) -> Array:
    array = values.value if isinstance(values, Stored) else _arrays.to_numbers(values, what)
    return _arrays.in_memory_order(array, array.dtype.newbyteorder("="))


def _to_rows(values: Any, what: str) -> Array:
    return np.atleast_1d(_to_array(values, what))


def _agree_on_form(handle: Any, array: Array | None) -> tuple[tuple[int, ...], Any]:
    """The shape and type of worker 0's array."""
    form = b"" if array is None else json.dumps([array.shape, array.dtype.str]).encode()
    buffer = ffi.new(f"char[{_FORM_BYTES}]", form)
    check(lib.tutti_job_broadcast(handle, buffer, _FORM_BYTES))
    shape, dtype = json.loads(ffi.string(buffer))
    return tuple(shape), np.dtype(dtype)


def _update(nodes: list[Stored], collective: Callable[[Array], Any]) -> None:
    job.barrier()  # a worker that is out of data takes empty steps, which change the values
    for node in nodes:
        node.value = collective(node._get(np.float64))


def broadcast(values: Any) -> Any:
    """Gives every worker the array of worker 0. The others may pass None."""
    if nodes := _stored_in(values):
        _update(nodes, broadcast)
        return None
    own = job.current()
    source = _to_array(values, "broadcast") if own.rank == 0 else None
    with own.turn() as handle:
        form = _agree_on_form(handle, source)
        array = np.empty(*form) if source is None else np.array(source)
        check(lib.tutti_job_broadcast(handle, address(array), array.nbytes))
    return array if array.ndim else array[()]


def all_reduce(values: Any, op: Literal["mean", "sum", "min", "max", "product"] = "mean") -> Any:
    """Combines the workers' arrays by element, with the same bits on each.

    On parameters, the mean is model averaging.
    """
    if op == "gather":  # type: ignore[comparison-overlap]
        raise UsageError("all_reduce combines by element; use tutti.gather for every worker's rows")
    reduction = enumerator(ffi.typeof("tutti_reduction"), op, "op")
    if nodes := _stored_in(values):
        _update(nodes, partial(all_reduce, op=op))
        return None
    array = _to_array(values, "all_reduce")
    if array.dtype.kind == "f":
        dtype: Any = np.float32 if array.itemsize <= 4 else np.float64
    else:
        dtype = np.float64 if op == "mean" else np.int64
    array = np.array(array, dtype)
    with job.current().turn() as handle:
        check(lib.tutti_job_all_reduce(handle, *_arrays.as_values(array), reduction))
    return array if array.ndim else array[()]


def _exchange(handle: Any, function: Any, rows: Array) -> Array:
    result, count = ffi.new("void **"), ffi.new("size_t *")
    row_size = rows.itemsize * math.prod(rows.shape[1:])
    if not row_size:
        raise UsageError(f"the rows of an array of the shape {rows.shape} hold no values to send")
    check(function(handle, address(rows), len(rows), row_size, result, count))
    return _arrays.copy_from(result[0], (count[0], *rows.shape[1:]), rows.dtype)


def gather(values: Any) -> Array:
    """Gives every worker the rows of all, in their order. They may differ in how many they have."""
    rows = _to_rows(values, "gather")
    with job.current().turn() as handle:
        shape, dtype = _agree_on_form(handle, rows)
        if (shape[1:], dtype) != (rows.shape[1:], rows.dtype):
            raise WorkersError(
                f"worker {job.rank()} gathers {rows.dtype} of the shape {rows.shape}, but worker 0 "
                f"gathers {dtype} of the shape {shape}"
            )
        return _exchange(handle, lib.tutti_job_gather, rows)


def scatter(values: Any) -> Array:
    """Gives each worker its share of the rows of worker 0. The others may pass None.

    Of n rows, worker r of P gets those from n r // P up to n (r + 1) // P.
    """
    own = job.current()
    source = _to_rows(values, "scatter") if own.rank == 0 else None
    with own.turn() as handle:
        shape, dtype = _agree_on_form(handle, source)
        rows = np.empty((0, *shape[1:]), dtype) if source is None else source
        return _exchange(handle, lib.tutti_job_scatter, rows)


def shared(source: Any) -> Array:
    """An array that each host holds once, in memory that its workers share.

    `source` is the array, or better a function that loads it: only one worker on each host calls
    that, and all hosts must get the same shape. The result is read-only.
    """
    own = job.current()
    array = None
    if own.rank == own.info.host_leader:
        array = _to_array(source() if callable(source) else source, "shared")
    memory = ffi.new("tutti_shared *")
    with own.turn() as handle:
        shape, dtype = _agree_on_form(handle, array)
        if array is not None and (array.shape, array.dtype) != (shape, dtype):
            raise WorkersError(
                f"worker {own.rank} shares {array.dtype} of the shape {array.shape}, but worker 0 "
                f"shares {dtype} of the shape {shape}"
            )
        if 0 in shape:
            return np.empty(shape, dtype)
        data, size = (ffi.NULL, 0) if array is None else (address(array), array.nbytes)
        check(lib.tutti_shared_open(handle, data, size, memory))
    owner = ffi.gc(memory.data, lambda _: lib.tutti_shared_close(memory))
    result = np.frombuffer(ffi.buffer(owner, memory.size), dtype).reshape(shape)
    result.flags.writeable = False
    return result
