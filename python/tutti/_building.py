"""Between nodes and the library's graphs.

A node belongs to no graph, so it costs nothing once it is dropped. The library still checks and
describes each: a `Draft` adds it to a small graph, beside stand-ins for its inputs. A `Network`
then lays out all that some nodes depend on.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._c import check, create, encode, ffi, lib, text
from ._options import Options, enumerator
from .errors import UsageError
from .graph import ROWS, SEQUENCE, TIME, Node, Parameter, Stored, ancestry, dim_of

NO_NODE = -1
# The library's inputs are flat. One of several dimensions is reshaped by a node with this ending.
_SHAPED = ".shaped"


def _setting(name: str, value: Any) -> dict[str, Any]:
    values = list(value) if isinstance(value, Iterable) else [value]
    if not 1 <= len(values) <= lib.TUTTI_MAX_RANK:
        raise UsageError(f"'{name}' has {len(values)} values, but takes from one to five")
    return {"name": name, "count": len(values), "values": values}


class Graph:
    """One of the library's graphs. Its methods take and return the numbers of nodes."""

    def __init__(self) -> None:
        self.handle = ffi.gc(
            create("tutti_graph *", lib.tutti_graph_create), lib.tutti_graph_destroy
        )

    def add(self, function: Any, *arguments: Any) -> int:
        number: int = create("tutti_node", function, self.handle, *arguments)
        return number

    def apply(
        self, op: str, name: str | None, inputs: Sequence[int], settings: Mapping[str, Any]
    ) -> int:
        given = [Options("tutti_setting", _setting(*item)) for item in settings.items()]
        return self.add(
            lib.tutti_graph_apply_with,
            encode(op, "an op"),
            ffi.NULL if name is None else encode(name, "a name"),
            list(inputs),
            len(inputs),
            [setting.pointer[0] for setting in given],
            len(given),
        )

    def input(self, name: str, sizes: Sequence[int], axis: str) -> int:
        """Returns the input, reshaped if it has several dimensions."""
        dim = 1
        for size in sizes:
            dim = min(dim * size, 2**62)
        flat = self.add(
            lib.tutti_graph_input_along, encode(name, "a name"), dim, encode(axis, "an axis")
        )
        if len(sizes) == 1:
            return flat
        return self.apply("reshape", name + _SHAPED, [flat], {"shape": sizes})

    def parameter(self, name: str, rows: int, dim: int, init: tuple[int, float]) -> int:
        return self.add(lib.tutti_graph_parameter, encode(name, "a name"), rows, dim, init)

    def free_name(self, wanted: str, reserved: Iterable[str] = ()) -> str:
        taken = {name.lower() for name in reserved}
        names = itertools.chain([wanted], (f"{wanted}_{n}" for n in itertools.count(2)))
        return next(name for name in names if name.lower() not in taken and not self._has(name))

    def _has(self, name: str) -> bool:
        return bool(lib.tutti_graph_find(self.handle, encode(name, "a name")) != NO_NODE)


def _describe(graph: Any, number: int, inputs: Sequence[Node | None], is_new: bool) -> Node:
    info = lib.tutti_graph_describe(graph, number)
    if not info.is_stored:
        return Node(graph, number, inputs)
    return (Parameter if text(info.op) == "parameter" else Stored)(graph, number, inputs, is_new)


def _inputs_of(graph: Any, number: int) -> list[int]:
    info = lib.tutti_graph_describe(graph, number)
    return [info.inputs[i] for i in range(info.n_inputs)]


def as_input(node: Node, name: str) -> Node:
    """Makes the input, or its reshaping, stand for both."""
    node.name, node.op, node.inputs, node._settings = name, "input", (), {}
    return node


class Draft(Graph):
    """A graph in which to make new nodes, one of them called `name`, from `sources`."""

    def __init__(self, name: str, sources: Iterable[Node | None]) -> None:
        super().__init__()
        self._nodes: dict[int, Node | None] = {NO_NODE: None}
        self.numbers: dict[Node | None, int] = {None: NO_NODE}
        for source in sources:
            if source is not None and source not in self.numbers:
                self.numbers[source] = self._stand_in(source, self.free_name(source.name, [name]))
                self._nodes[self.numbers[source]] = source
        self._first = lib.tutti_graph_size(self.handle)

    def _stand_in(self, node: Node, name: str) -> int:
        if isinstance(node, Stored) and node.op == "running":
            return self.apply(node.op, name, [], node._settings)
        steps = [("subsample", {"stride": node._stride})] if node._stride > 1 else []
        changes: list[Any] = steps + [("reshape", {"shape": node._sizes})] * (len(node._sizes) > 1)
        names = [self.free_name(f"{name}~{i}") for i in range(len(changes))] + [name]
        if node.axis:
            number = self.input(names[0], [dim_of(node)], node.axis)
        else:
            number = self.parameter(names[0], node.shape[0], dim_of(node), (0, 0))
        for (op, settings), own_name in zip(changes, names[1:], strict=True):
            number = self.apply(op, own_name, [number], settings)
        return number

    def take(self, result: int, stored: list[Stored] | None = None) -> Node:
        """The new nodes. Those that hold a value are taken from `stored`, or else entered there."""
        reused = iter(list(stored or []))
        for number in range(self._first, lib.tutti_graph_size(self.handle)):
            info = lib.tutti_graph_describe(self.handle, number)
            node: Node | None = next(reused, None) if info.is_stored else None
            if node is None:
                inputs = [self._nodes[i] for i in _inputs_of(self.handle, number)]
                node = _describe(self.handle, number, inputs, is_new=True)
                node._layers = layers_before(inputs)
                if stored is not None and isinstance(node, Stored):
                    stored.append(node)
            elif node.shape != (info.rows, info.dim):
                raise UsageError(
                    f"a layer shares its parameters among its calls, and '{node.name}' has the "
                    f"shape {node.shape}, but this input needs {(info.rows, info.dim)}"
                )
            self._nodes[number] = node
        made = self._nodes[result]
        assert made is not None
        return made


def layers_before(inputs: Iterable[Node | None]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for node in inputs:
        for kind, count in node._layers.items() if node else ():
            counts[kind] = max(count, counts.get(kind, 0))
    return counts


def read_nodes(graph: Any) -> list[Node]:
    """A node for each number of a graph that the library has loaded."""
    nodes: list[Node] = []
    bindings: list[tuple[Node, int]] = []
    for number in range(lib.tutti_graph_size(graph)):
        inputs = _inputs_of(graph, number)
        is_placeholder = text(lib.tutti_graph_describe(graph, number).op) == "placeholder"
        own = inputs[:1] if is_placeholder else inputs
        node = _describe(
            graph, number, [nodes[i] if i != NO_NODE else None for i in own], is_new=False
        )
        bindings += [(node, meant) for meant in inputs[len(own) :]]
        source = node.inputs[0] if node.op == "reshape" else None
        if source and source.op == "input" and node.name == source.name + _SHAPED:
            source.shape = source._sizes = node.shape
            node = source
        if node.axis == ROWS:
            node.axis = SEQUENCE
        nodes.append(node)
    for placeholder, meant in bindings:
        placeholder._bound_to = nodes[meant]
    return nodes


class Network(Graph):
    """The graph of `roots`. Nodes that the user has not named take those in `names`."""

    def __init__(self, roots: Iterable[Node], names: Mapping[Node, str] | None = None) -> None:
        super().__init__()
        self.nodes = ancestry(roots)
        self.numbers: dict[Node, int] = {}
        self.names: dict[Node, str] = {}
        self.inputs = [node for node in self.nodes if node.op == "input"]
        self.has_sequences = any(node.is_sequence for node in self.inputs)
        reserved = [node.name for node in self.nodes if node._is_named]
        for node in self.nodes:
            wanted = (names or {}).get(node, node.name)
            self.names[node] = node.name if node._is_named else self.free_name(wanted, reserved)
            self.numbers[node] = self._add(node, self.names[node])
        for node in self.nodes:
            if node._bound_to:
                bound = self.numbers[node._bound_to]
                check(lib.tutti_graph_bind(self.handle, self.numbers[node], bound))

    def _add(self, node: Node, name: str) -> int:
        if node.op == "input":
            return self.input(name, node.shape, (node.axis or TIME) if self.has_sequences else ROWS)
        if isinstance(node, Stored) and node.op == "parameter":
            number = self.parameter(name, node.shape[0], dim_of(node), node._init)
            check(lib.tutti_graph_scale_rate(self.handle, number, node._rate_multiplier))
            return number
        inputs = [self.numbers[source] if source else NO_NODE for source in node.inputs]
        return self.apply(node.op, name, inputs, node._settings)

    def mark(self, nodes: Iterable[Node], role: str) -> None:
        value = enumerator(ffi.typeof("tutti_role"), role, "role")
        for node in nodes:
            check(lib.tutti_graph_mark(self.handle, self.numbers[node], value))

    def create_model(self, options: Options) -> Any:
        """A model of the library's that shares the values of the nodes."""
        model = create("tutti_model *", lib.tutti_model_create, self.handle, options.pointer)
        model = ffi.gc(model, lib.tutti_model_destroy)
        for node in self.nodes:
            if isinstance(node, Stored):
                check(lib.tutti_model_tie(model, self.numbers[node], node._variable))
        return model
