"""Ops that NumPy code computes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _arrays, ops
from ._arrays import Array
from ._c import callback, check, ffi, lib
from ._options import Options
from .errors import UsageError

_FAILURE = ffi.new("char[]", b"its Python function raised an exception")
_registered: list[Any] = []  # the library may call these until the process ends


def _read(matrix: Any) -> Array:
    return _arrays.copy_from(matrix.values, (matrix.n_rows, matrix.dim), "float64")


def _write(matrix: Any, values: Any, what: str) -> Any:
    array, shape = _arrays.to_numbers(values, what), (matrix.n_rows, matrix.dim)
    if array.shape != shape and (*array.shape, 1) != shape:
        raise UsageError(f"{what} must have the shape {shape}, but has {array.shape}")
    array = _arrays.in_memory_order(array, "float64")
    ffi.memmove(matrix.values, _arrays.address(array), array.nbytes)
    return ffi.NULL


def custom_op(
    name: str,
    forward: Callable[..., Any],
    backward: Callable[..., Any] | None = None,
    *,
    n_inputs: int = 1,
    dim: int | None = None,
) -> ops.Op:
    """Registers an op that works sample by sample, and returns the function that applies it.

    Its functions get copies, as float64 matrices of samples x values. An input other than the first
    may also be a fixed matrix. A model file holds only the name, so register it before `load`.

    Args:
        name: Not that of a built-in op.
        forward: `forward(*inputs)` returns the output.
        backward: `backward(output_gradient, output, *inputs)` returns the gradient by the input, or
            a tuple with one for each. Without it, no gradient passes.
        n_inputs: From 1 to 8.
        dim: The values in a sample of the output; by default it has the first input's shape.
    """
    if not callable(forward) or not (backward is None or callable(backward)):
        raise UsageError(f"`forward` and `backward` of the op '{name}' must be functions")

    def run_forward(call: Any, _user: Any) -> Any:
        inputs = [_read(call.inputs[i]) for i in range(call.n_inputs)]
        return _write(call.output, forward(*inputs), f"the output of the op '{name}'")

    def run_backward(call: Any, _user: Any) -> Any:
        assert backward
        inputs = [_read(call.inputs[i]) for i in range(call.n_inputs)]
        found = backward(_read(call.output_gradient), _read(call.output), *inputs)
        found = found if isinstance(found, tuple) else (found,)
        if len(found) != n_inputs:
            raise UsageError(f"`backward` of the op '{name}' must return {n_inputs} gradients")
        what = f"the gradient by input {call.input} of the op '{name}'"
        return _write(call.input_gradient, found[call.input], what)

    fields = {"name": name, "n_inputs": n_inputs, "dim": dim}
    op = Options("tutti_custom_op", fields)
    functions = [
        callback("tutti_custom_function", f, _FAILURE) for f in (run_forward, run_backward)
    ]
    op.pointer.forward = functions[0]
    op.pointer.backward = functions[1] if backward else ffi.NULL
    check(lib.tutti_op_register(op.pointer))
    _registered.append(functions)
    return ops.make_op(name, "(...): a custom op.")
