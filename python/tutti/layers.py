"""Layers: call one on a node to get a node. docs/networks.md lists their parameters.

A layer makes its parameters at its first call, and further calls share them. They are named after
it, as in "lstm1.W". Further options are the fields of the layer's struct in tutti/layers.h.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal

from . import ops
from ._building import Draft, layers_before
from ._c import encode, lib
from ._options import Options
from .errors import UsageError
from .graph import Node, Parameter, Stored, check_nodes
from .ops import Init, Op

# An op, such as tutti.relu or "relu", or any function of a node.
Activation = str | Op | Callable[[Node], Node] | None
Direction = Literal["forwards", "backwards", "both_ways"]
Pair = int | tuple[int, int]


def _pair(size: Pair | None) -> Any:
    return size if size is None or isinstance(size, Iterable) else (size, size)


class Layer:
    """What the layers of the library have in common."""

    _kind: str  # as in tutti_layer_KIND
    _struct = ""  # of its options, if that is not tutti_KIND_options

    def __init__(self, name: str | None, **options: Any) -> None:
        if options.get("init") is not None:
            kind, scale = ops.spell_init(options["init"])
            options["init"] = Options("tutti_init", {"scale": scale})
            options["init"].pointer.kind = kind
        activation = options.get("activation")
        self._afterwards: Callable[[Node], Node] = lambda x: x
        if hasattr(activation, "_op"):
            options["activation"] = options["activation"]._op
        elif callable(activation):
            self._afterwards = options.pop("activation")
        self.name = name
        self._options = options
        self._stored: list[Stored] = []

    @property
    def parameters(self) -> list[Parameter]:
        """Empty until the first call."""
        return [node for node in self._stored if isinstance(node, Parameter)]

    def __call__(self, x: Node) -> Node:
        """Applies the layer."""
        return self._apply([x])

    def _apply(self, inputs: list[Node], **node_options: Node | None) -> Node:
        given = {key: node for key, node in node_options.items() if node is not None}
        sources = check_nodes([*inputs, *given.values()], f"the layer {type(self).__name__}")
        counts = layers_before(sources)
        counts[self._kind] = counts.get(self._kind, 0) + 1
        name = f"{self._kind}{counts[self._kind]}" if self.name is None else self.name
        draft = Draft(name, sources)
        options = self._options | {key: draft.numbers[node] for key, node in given.items()}
        numbers = [draft.numbers[node] for node in inputs]
        result = draft.take(self._add(draft, numbers, name, options), self._stored)
        result._layers = counts
        result.name = name
        return self._afterwards(result)

    def _add(self, draft: Draft, inputs: list[int], name: str, options: dict[str, Any]) -> int:
        struct = Options(self._struct or f"tutti_{self._kind}_options", options | self._names(name))
        return draft.add(getattr(lib, f"tutti_layer_{self._kind}"), *inputs, struct.pointer)

    def _names(self, name: str) -> dict[str, Any]:
        return {"name": name}


class Dense(Layer):
    """activation(W x + b), along the last dimension."""

    _kind = "dense"

    def __init__(
        self,
        outputs: int,
        activation: Activation = None,
        *,
        init: Init | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name, outputs=outputs, activation=activation, init=init)

    def _names(self, name: str) -> dict[str, Any]:
        parts = {"weights": "W", "bias": "b", "product": "product", "sum": "sum"}
        return {"names": {key: f"{name}.{part}" for key, part in parts.items()}}


class Embedding(Layer):
    """A learned row for each class."""

    _kind = "embedding"

    def __init__(self, outputs: int, *, init: Init | None = None, name: str | None = None) -> None:
        super().__init__(name, outputs=outputs, init=init)


class LSTM(Layer):
    """An LSTM, with the options `projection`, `peepholes`, `stabilize` and `init`."""

    _kind = "lstm"

    def __init__(
        self,
        cells: int,
        *,
        direction: Direction = "forwards",
        name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(name, cells=cells, direction=direction, **options)

    def __call__(
        self, x: Node, initial_output: Node | None = None, initial_cells: Node | None = None
    ) -> Node:
        """The initial state is a fixed row, or a sample for each sequence."""
        return self._apply([x], initial_output=initial_output, initial_cells=initial_cells)


class GRU(Layer):
    """CNTK's GRU, or PyTorch's with `reset_after`. Also takes `stabilize` and `init`."""

    _kind = "gru"

    def __init__(
        self,
        cells: int,
        *,
        direction: Direction = "forwards",
        name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(name, cells=cells, direction=direction, **options)

    def __call__(self, x: Node, initial_output: Node | None = None) -> Node:
        """The initial state is a fixed row, or a sample for each sequence."""
        return self._apply([x], initial_output=initial_output)


class TDNN(Layer):
    """A convolution over `size` frames, with `dilation`, `stride`, `causal` and `init`."""

    _kind = "tdnn"

    def __init__(
        self,
        outputs: int,
        size: int,
        activation: Activation = None,
        *,
        name: str | None = None,
        **options: Any,
    ) -> None:
        options |= {"outputs": outputs, "size": size, "activation": activation}
        super().__init__(name, **options)


class Convolution(Layer):
    """Over samples of height x width x channels, or over time and frames of width x channels."""

    _kind = "convolution"

    def __init__(
        self,
        outputs: int,
        size: Pair,
        activation: Activation = None,
        *,
        stride: Pair = 1,
        dilation: Pair = 1,
        padding: Pair = 0,
        init: Init | None = None,
        name: str | None = None,
    ) -> None:
        pairs = {"size": size, "stride": stride, "dilation": dilation, "padding": padding}
        options = {key: _pair(value) for key, value in pairs.items()}
        super().__init__(name, outputs=outputs, activation=activation, init=init, **options)


class Pooling(Layer):
    """The maximum or the average of each patch. The stride is the size by default."""

    _kind = "pooling"

    def __init__(
        self,
        size: Pair,
        *,
        stride: Pair | None = None,
        average: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name, size=_pair(size), stride=_pair(stride), average=average)


class LayerNorm(Layer):
    """Standardises the last dimension of each sample, then applies a gain and a bias."""

    _kind, _struct = "layer_norm", "tutti_norm_options"

    def __init__(self, *, epsilon: float = 1e-5, name: str | None = None) -> None:
        super().__init__(name, epsilon=epsilon)


class BatchNorm(Layer):
    """The same by the moments of the minibatch, and outside training by the running ones."""

    _kind, _struct = "batch_norm", "tutti_norm_options"

    def __init__(
        self, *, epsilon: float = 1e-5, momentum: float = 0.1, name: str | None = None
    ) -> None:
        super().__init__(name, epsilon=epsilon, momentum=momentum)


class Attention(Layer):
    """Attention with several heads, and the options `dim`, `causal` and `init`."""

    _kind = "attention"

    def __init__(self, heads: int = 1, *, name: str | None = None, **options: Any) -> None:
        super().__init__(name, heads=heads, **options)

    def __call__(self, x: Node, memory: Node | None = None) -> Node:
        """Each sample of x attends to the frames of `memory`, or else of x, in its own sequence."""
        return self._apply([x, x if memory is None else memory])


class Residual(Layer):
    """x + branch(x). Where their last dimensions differ, x first passes through a matrix."""

    _kind = "residual"

    def __init__(self, branch: Callable[[Node], Node], *, name: str | None = None) -> None:
        super().__init__(name)
        self.branch = branch

    def __call__(self, x: Node) -> Node:
        """Applies the layer."""
        return self._apply([x, self.branch(x)])

    def _add(self, draft: Draft, inputs: list[int], name: str, options: dict[str, Any]) -> int:
        return draft.add(lib.tutti_layer_residual, *inputs, encode(name, "a name"))


class StatisticsPooling(Layer):
    """The mean and the standard deviation of each sequence's frames, side by side."""

    _kind = "statistics_pooling"

    def __init__(self, *, name: str | None = None) -> None:
        super().__init__(name)

    def _add(self, draft: Draft, inputs: list[int], name: str, options: dict[str, Any]) -> int:
        return draft.add(lib.tutti_layer_statistics_pooling, *inputs, encode(name, "a name"))


class Normalize(Layer):
    """Gives each dimension of an input mean 0 and variance 1 over the training data.

    `Trainer.fit` measures those on a reader or on arrays; otherwise call `Trainer.measure`.
    """

    _kind = "normalize"

    def __init__(self, *, name: str | None = None) -> None:
        super().__init__(name)

    def _add(self, draft: Draft, inputs: list[int], name: str, options: dict[str, Any]) -> int:
        parts = {part: f"{name}.{part}" for part in ("mean", "inverse_deviation")}
        names = Options("tutti_normalize_names", parts)
        return draft.add(lib.tutti_layer_normalize, *inputs, names.pointer[0])


class ScaledLikelihood(Layer):
    """What a hybrid decoder reads: logits minus the log of each class's share of the labels."""

    _kind = "scaled_likelihood"

    def __init__(self, *, name: str | None = None) -> None:
        super().__init__(name)

    def __call__(self, x: Node, labels: Node | None = None) -> Node:
        """The shares are measured on the input `labels`, as for `Normalize`."""
        if labels is None:
            raise UsageError("ScaledLikelihood takes the logits, and the input with the labels")
        return self._apply([x, labels])

    def _add(self, draft: Draft, inputs: list[int], name: str, options: dict[str, Any]) -> int:
        names = Options("tutti_likelihood_names", {"prior": f"{name}.prior"})
        return draft.add(lib.tutti_layer_scaled_likelihood, *inputs, names.pointer[0])


class Sequential:
    """Applies layers, ops or any other functions of a node, one after another."""

    def __init__(self, layers: Iterable[Callable[[Node], Node]]) -> None:
        self.layers = list(layers)

    def __call__(self, x: Node) -> Node:
        """Applies them all."""
        for layer in self.layers:
            x = layer(x)
        return x
