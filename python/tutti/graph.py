"""Nodes, of which networks are made. docs/networks.md explains shapes and axes."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Union

import numpy as np
import numpy.typing as npt

from . import _arrays
from ._c import check, create, ffi, lib, text
from .errors import UsageError

if TYPE_CHECKING:
    from .model import Model

Operand = Union["Node", float]

# The library's axes, and that of a network in which no input has sequences.
TIME, SEQUENCE, ROWS = "time", "sequence", "rows"

_serials = itertools.count()


class Node:
    """A value in a network: a sample for each row of the data, or a fixed matrix.

    Nodes never change. They take `+`, `-`, `*`, `/`, `**`, `@` and `abs`, which broadcast as in
    NumPy, and slices, which cut each sample.

    Attributes:
        name: As it was given, or else made up.
        op: What computes it, such as "plus".
        inputs: Of that op.
        shape: Of one sample; of a fixed value, its rows come first.
        axis: The one along which its samples lie; None for a fixed value.
    """

    __array_ufunc__ = None  # so that NumPy's scalars leave their arithmetic to nodes
    __iter__ = None  # although it takes an index

    def __init__(self, graph: Any, number: int, inputs: Sequence[Node | None]) -> None:
        info = lib.tutti_graph_describe(graph, number)
        self.name: str = text(info.name)
        self.op: str = text(info.op)
        self.inputs = tuple(inputs)
        self.axis: str | None = text(info.axis) or None
        self._sizes: tuple[int, ...] = tuple(info.sizes[0 : info.rank])
        self.shape = self._sizes if self.axis else (int(info.rows), *self._sizes)
        self._stride: int = info.stride
        self._settings = {
            text(setting.name): list(setting.values[0 : setting.count])
            for setting in (info.settings[i] for i in range(info.n_settings))
            if setting.count
        }
        self._serial = next(_serials)
        self._is_named = False  # by the user, so that no network may rename it
        self._bound_to: Node | None = None
        self._layers: Mapping[str, int] = {}  # of each kind, on the longest path that leads here
        self._model: Model | None = None

    def __repr__(self) -> str:
        sizes = [self.axis + f"/{self._stride}" * (self._stride > 1)] if self.axis else []
        return f"<{self.op} '{self.name}': {' x '.join([*sizes, *map(str, self.shape)])}>"

    @property
    def is_sequence(self) -> bool:
        """Whether it has a sample for each frame of a sequence."""
        return self.axis not in (None, SEQUENCE)

    @property
    def parameters(self) -> list[Parameter]:
        """The trainable values that it depends on, in the order of their making."""
        return [node for node in ancestry([self]) if isinstance(node, Parameter)]

    def eval(self, data: Mapping[Any, Any] | None = None) -> Any:
        """Its value for this data, on this worker alone, as calling a `Model` gives it."""
        from .model import Model

        self._model = self._model or Model(self)
        return self._model(data or {})

    def __add__(self, other: Operand) -> Node:
        return _apply("plus", self, other)

    def __radd__(self, other: Operand) -> Node:
        return _apply("plus", other, self)

    def __sub__(self, other: Operand) -> Node:
        return _apply("minus", self, other)

    def __rsub__(self, other: Operand) -> Node:
        return _apply("minus", other, self)

    def __mul__(self, other: Operand) -> Node:
        if isinstance(other, numbers.Real):
            return _apply("scale", self, factor=other)
        return _apply("multiply", self, other)

    def __rmul__(self, other: Operand) -> Node:
        return self * other

    def __truediv__(self, other: Operand) -> Node:
        return _apply("divide", self, other)

    def __rtruediv__(self, other: Operand) -> Node:
        return _apply("divide", other, self)

    def __neg__(self) -> Node:
        return self * -1

    def __abs__(self) -> Node:
        return _apply("abs", self)

    def __pow__(self, exponent: float) -> Node:
        if exponent == 0.5:
            return _apply("sqrt", self)
        if not isinstance(exponent, numbers.Real) or exponent % 1:
            return _apply("exp", _apply("log", self) * exponent)
        if exponent <= 0:
            return 1 / self**-exponent if exponent else self * 0 + 1
        if exponent % 2:
            return self * self ** (exponent - 1) if exponent > 1 else self
        return _apply("square", self ** (exponent // 2))

    def __matmul__(self, other: Node) -> Node:
        """`W @ x` for a matrix of outputs x inputs, and `x @ W` for one of inputs x outputs."""
        if isinstance(other, Node) and other.axis:
            return _apply("times", self, other)
        return _apply("embedding", other, self)

    def __getitem__(self, key: Any) -> Node:
        """A part of each sample. A single index keeps its dimension, with the size 1."""
        keys = list(key) if isinstance(key, tuple) else [key]
        spare = len(self._sizes) - len(keys)
        if keys and keys[0] is Ellipsis:
            keys[:1] = [slice(None)] * (spare + 1)
        if len(keys) > len(self._sizes):
            raise UsageError(f"a sample of {self!r} has fewer dimensions than the index {key!r}")
        node = self
        for axis, (part, size) in enumerate(zip(keys, self._sizes, strict=False)):
            taken = range(size)[part]
            if isinstance(taken, int):
                taken = range(taken, taken + 1)
            if taken.step != 1:
                raise UsageError(f"a slice of a node takes no step, but got {part!r}")
            if len(taken) != size:
                node = _apply("slice", node, axis=axis, first=taken.start, count=len(taken))
        return node

    def __reduce__(self) -> NoReturn:
        raise UsageError("a node cannot be copied or pickled; save its model, and load that")


class Stored(Node):
    """A node that holds its value: a parameter, a constant, a statistic or a running moment.

    All trainers, functions and models that use the node share that value.
    """

    def __init__(
        self, graph: Any, number: int, inputs: Sequence[Node | None], is_new: bool = True
    ) -> None:
        super().__init__(graph, number, inputs)
        info = lib.tutti_graph_describe(graph, number)
        init = info.init
        self._rate_multiplier = float(info.rate_multiplier)
        self._init = (int(init.kind), float(init.scale))
        self._draw = next(_seeds.draws) if is_new and init.kind != lib.TUTTI_INIT_CONSTANT else 0
        variable = create("tutti_variable *", lib.tutti_variable_create, graph, number, self._draw)
        self._variable = ffi.gc(variable, lib.tutti_variable_destroy)

    @property
    def value(self) -> Any:  # an array; a narrower type would bind the setter too
        """A float32 copy of this worker's value, which is read-only: assign to change it."""
        values = self._get(np.float32)
        values.flags.writeable = False
        return values

    @value.setter
    def value(self, values: npt.ArrayLike) -> None:
        array = _arrays.to_numbers(values, self.name)
        if array.ndim and array.shape != self.shape and (1, *array.shape) != self.shape:
            raise UsageError(
                f"'{self.name}' has the shape {self.shape}, but its array has {array.shape}"
            )
        doubles = np.ascontiguousarray(np.broadcast_to(array, self.shape), np.float64)
        check(lib.tutti_variable_set(self._variable, *_arrays.as_values(doubles)))

    def _get(self, dtype: Any) -> Any:
        values = np.empty(self.shape, dtype)
        check(lib.tutti_variable_get(self._variable, *_arrays.as_values(values)))
        return values


class Parameter(Stored):
    """A trainable matrix. Weights are outputs x inputs, and a bias is one row."""


class _Seeds:
    def __init__(self, value: int) -> None:
        self.value = value
        self.draws = itertools.count(value << 32 | 1)


_seeds = _Seeds(0)


def seed(value: int) -> None:
    """Restarts the random numbers, as they are at import with the seed 0.

    They decide the initial values of the parameters made from now on, and by default the dropout
    and sample order of new trainers and readers.
    """
    global _seeds
    if not isinstance(value, numbers.Integral) or not 0 <= value < 2**32:
        raise UsageError(f"a seed is a whole number from 0 to 2^32 - 1, not {value!r}")
    _seeds = _Seeds(int(value))


def current_seed() -> int:
    return _seeds.value


def ancestry(roots: Iterable[Node], *, past_stored: bool = True) -> list[Node]:
    """The roots and all that they depend on, each after its inputs."""
    found: set[Node] = set()
    waiting: list[Node | None] = list(roots)
    while waiting:
        node = waiting.pop()
        if node is not None and node not in found:
            found.add(node)
            if past_stored or not isinstance(node, Stored):
                waiting += [*node.inputs, node._bound_to]
    return sorted(found, key=lambda node: node._serial)


def needed_inputs(roots: Iterable[Node]) -> list[Node]:
    """What is read to compute the roots. A statistic, such as the priors, was measured before."""
    return [node for node in ancestry(roots, past_stored=False) if node.op == "input"]


def check_nodes(nodes: Node | Iterable[Node], what: str) -> list[Node]:
    """One node or several, as a list."""
    found = list(nodes) if isinstance(nodes, Iterable) else [nodes]
    for node in found:
        if not isinstance(node, Node):
            raise UsageError(f"{what} takes nodes, not {type(node).__name__}")
    return found


def dim_of(node: Node) -> int:
    """The values in a row."""
    return math.prod(node._sizes)


def _apply(op: str, *inputs: Operand, **settings: Any) -> Node:
    from .ops import apply

    return apply(op, *inputs, **settings)
