"""Data-parallel functions: the workers share out the data, and each gets the results for all."""

from __future__ import annotations

import itertools
import numbers
import warnings
import weakref
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np

from . import _arrays, _feeding, collectives, job, ops
from ._building import Network
from ._c import create, lib
from ._devices import Device, shared_model_options
from ._feeding import Feeder
from ._options import Options
from ._saving import describe
from .errors import TrainingWarning, UsageError
from .graph import Node, Parameter, Stored, check_nodes, current_seed

Reduction = Literal["mean", "sum", "min", "max", "product", "gather"]
Output = Node | tuple[Node, Reduction]
Updates = Mapping[Any, Node] | Iterable[tuple[Any, Node]] | None


def gradients(loss: Node, parameters: Iterable[Parameter], *, local: bool = False) -> list[Node]:
    """For a function's outputs and updates: the gradients of the loss's mean over the whole batch.

    With `local`, the mean is over this worker's share, and nothing is sent.
    """
    nodes = check_nodes(parameters, "gradients")
    return [ops.apply("gradient", loss, parameter, local=local) for parameter in nodes]


def _choose(batch: Any, n_items: int) -> Any:
    """`batch` as a slice, or as an array of indices."""
    if isinstance(batch, slice):
        return batch
    if isinstance(batch, numbers.Integral) and not 0 <= int(batch) <= n_items:
        raise UsageError(f"`batch` is a count of {batch} items, but the data has {n_items}")
    indices = np.arange(int(batch)) if isinstance(batch, numbers.Integral) else np.asarray(batch)
    if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
        raise UsageError("`batch` is a count, a slice or a list of whole numbers")
    outside = indices[(indices < 0) | (indices >= n_items)]
    if outside.size:
        raise UsageError(f"`batch` names item {outside[0]}, but the data has {n_items}")
    return indices.astype(np.intp)


def _draw_alike(parameters: list[Parameter]) -> None:
    """A worker that has made parameters of its own has drawn other numbers for all later ones."""
    draws = collectives.gather(np.array([[parameter._draw for parameter in parameters]], np.uint64))
    for parameter, own in zip(parameters, draws.T, strict=True):
        if own.min() != own.max():
            collectives.broadcast(parameter)
            parameter._draw = int(own[0])


def _is_pair(output: Any) -> bool:
    return isinstance(output, tuple) and len(output) == 2 and isinstance(output[1], str)


def _pairs(updates: Updates) -> list[Any]:
    pairs = list(updates.items() if isinstance(updates, Mapping) else updates or ())
    if not all(isinstance(pair, (tuple, list)) and len(pair) == 2 for pair in pairs):
        raise UsageError("`updates` takes pairs of a parameter and its next value, or a dict")
    return pairs


class Function:
    """What `tutti.function` returns."""

    def __init__(
        self,
        inputs: Iterable[Node],
        outputs: Output | Iterable[Output] | None = None,
        updates: Updates = None,
        *,
        broadcast: Iterable[Node] = (),
        precision: str = "float",
        device: Device = "cpu",
        **options: Any,
    ) -> None:
        self._is_single = isinstance(outputs, Node) or _is_pair(outputs)
        listed: Any = [outputs] if self._is_single else outputs or []
        self._outputs = [output if _is_pair(output) else (output, "mean") for output in listed]
        self._broadcast = check_nodes(broadcast, "`broadcast`")
        self._arguments = list(dict.fromkeys(check_nodes(inputs, "`inputs`") + self._broadcast))
        self._inputs = [x for x in self._arguments if x not in self._broadcast]
        pairs = _pairs(updates)
        roots = [node for node, _ in self._outputs] + [node for pair in pairs for node in pair]
        network = Network(check_nodes(roots, "a function") + self._arguments)
        self._check_arguments(network)
        self._feeder = Feeder({node: network.names[node] for node in self._arguments})
        number = network.numbers
        options = {"seed": current_seed()} | options
        options["outputs"] = [{"node": number[x], "reduction": how} for x, how in self._outputs]
        options["updates"] = [{"target": number[a], "node": number[b]} for a, b in pairs]
        options["broadcast"] = [number[node] for node in self._broadcast]
        struct = Options("tutti_function_options", options)
        self._job = job.current()
        if self._job.workers > 1:
            _draw_alike([node for node in network.nodes if isinstance(node, Parameter)])
        model = network.create_model(shared_model_options(self._job, precision, device))
        with self._job.turn() as handle:
            made = create(
                "tutti_function *", lib.tutti_function_create, handle, model, struct.pointer
            )
        self._handle = made
        differs = any(any(node._settings.get("local", ())) for node in network.nodes)
        self._to_compare = model if self._job.workers > 1 and not differs else None
        destroy = partial(lib.tutti_function_destroy, made)
        weakref.finalize(self, self._job.soon, destroy).atexit = False

    def _check_arguments(self, network: Network) -> None:
        for node in self._arguments:
            if node.op != "input" and not (isinstance(node, Stored) and node in self._broadcast):
                raise UsageError(f"{node!r} is no input, and no parameter in `broadcast`")
        for node in network.inputs:
            if node not in self._arguments:
                raise UsageError(f"the function needs {node!r}, which is not among its inputs")

    def __call__(
        self, *data: Any, batch: Any = None, num_slices: int = 1, local: bool = False
    ) -> Any:
        """Collective. Returns the value of the output, or a list with that of each.

        Args:
            data: An array for each input and then for each broadcast node; or a dict of them.
            batch: Selects the items before they are shared out: a count, a slice or indices.
            num_slices: Each worker runs its share in so many parts, which saves memory.
            local: Each worker passes its own share, instead of all the data.
        """
        if not isinstance(num_slices, numbers.Integral) or not 1 <= num_slices < 2**31:
            raise UsageError(f"`num_slices` is a whole number from 1 up, not {num_slices!r}")
        given = self._name(data)
        items = self._feeder.items({node: given[node] for node in self._inputs})
        if batch is not None:
            chosen = _choose(batch, _feeding.count_items(items))
            items = {node: _feeding.select(values, chosen) for node, values in items.items()}
        items |= {node: _as_one(node, given[node]) for node in self._broadcast}
        packed = self._feeder.batch(items, local)
        if self._to_compare is not None:
            self._compare_parameters()
        with self._job.turn():
            call = partial(lib.tutti_function_call, self._handle, packed.pointer, int(num_slices))
            arrays = create("tutti_array *", call)
            results = [_result(node, how, arrays[i]) for i, (node, how) in enumerate(self._outputs)]
        return results[0] if self._is_single else results

    def _compare_parameters(self) -> None:
        """Once. Values that a script draws without a seed would make each worker another model."""
        model, self._to_compare = self._to_compare, None
        hashes = collectives.gather(np.array([describe(model).params_hash], np.uint64))
        if self._job.rank == 0 and hashes.min() != hashes.max():
            advice = "call tutti.broadcast(parameters) first, unless that is meant"
            message = f"the workers have different parameters in this function; {advice}"
            warnings.warn(message, TrainingWarning, stacklevel=3)

    def _name(self, data: tuple[Any, ...]) -> dict[Node, Any]:
        if len(data) == 1 and isinstance(data[0], Mapping):
            given, count = self._feeder.resolve(data[0]), None
        else:
            given, count = dict(zip(self._arguments, data, strict=False)), len(data)
        if len(given) != len(self._arguments) or count not in (None, len(given)):
            names = ", ".join(repr(node.name) for node in self._arguments)
            raise UsageError(f"the function takes an array for each of: {names or 'nothing'}")
        return given

    def __reduce__(self) -> Any:
        raise UsageError("a function cannot be copied or pickled")


def _without_leading_ones(shape: tuple[int, ...]) -> list[int]:
    return list(itertools.dropwhile(lambda size: size == 1, shape))


def _as_one(node: Node, values: Any) -> Any:
    """A broadcast node's array, as rows."""
    array = _arrays.to_numbers(values, node.name).astype(np.float64)
    if _without_leading_ones(array.shape) != _without_leading_ones(node.shape):
        raise UsageError(
            f"'{node.name}' takes the shape {node.shape}, but its array has {array.shape}"
        )
    return array.reshape(-1, *node._sizes)


def _result(node: Node, reduction: str, array: Any) -> Any:
    if reduction == "gather":
        return _feeding.shaped(node, array)
    values = np.reshape(_arrays.unpack(array), node.shape)
    return values[0] if node.shape == (1,) else values


def function(
    inputs: Iterable[Node],
    outputs: Output | Iterable[Output] | None = None,
    updates: Updates = None,
    *,
    broadcast: Iterable[Node] = (),
    **options: Any,
) -> Function:
    """Collective. Makes a function that shares its data out among the workers, as in Synkhronos.

    Args:
        inputs: In the order of the function's arguments.
        outputs: Each is reduced over all rows: by their mean, or as in `(node, "sum")`, by "min",
            "max" or "product". "gather" gives every row. A fixed value comes as it is.
        updates: Pairs of a parameter or constant, and the value that it takes after each call.
        broadcast: Inputs whose one sample stands for every row, and parameters that take their
            array as their value. Unless they are among `inputs`, their arguments follow those.
        options: `precision`, `device`, `dropout` and `seed`.
    """
    return Function(inputs, outputs, updates, broadcast=broadcast, **options)
