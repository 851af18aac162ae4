"""Inputs, parameters and ops. docs/networks.md has each op's formula.

An op's `axis` counts the dimensions of one sample. Where a node is expected, a number serves too.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

from . import _arrays, _building
from ._building import Draft, Network
from ._c import lib
from .errors import UsageError
from .graph import SEQUENCE, TIME, Node, Operand, Parameter, Stored, check_nodes

Shape = int | Sequence[int]
# From `uniform` or `normal`, or a number for every value.
Init = tuple[int, float] | float


def _sizes(shape: Shape, most: int) -> list[int]:
    sizes = list(shape) if isinstance(shape, Iterable) else [shape]
    if 1 <= len(sizes) <= most and all(
        isinstance(size, numbers.Integral) and 0 < size < 2**62 for size in sizes
    ):
        return [int(size) for size in sizes]
    raise UsageError(f"a shape has from 1 to {most} positive whole numbers, not {shape!r}")


def _named(node: Any, name: str | None) -> Any:
    node._is_named = name is not None
    return node


def input(
    shape: Shape, *, sequence: bool = False, axis: str | None = None, name: str | None = None
) -> Node:
    """Data, in samples of up to five dimensions, or as classes of which `shape` is the number.

    With `sequence`, each item of a minibatch is a sequence of such samples. Inputs whose sequences
    differ in length, such as audio and its transcript, name an `axis` each instead. A reader's
    stream feeds the input of the same `name`.
    """
    own_name = "input" if name is None else name
    draft = Draft(own_name, [])
    sizes = _sizes(shape, lib.TUTTI_MAX_RANK)
    number = draft.input(own_name, sizes, axis or (TIME if sequence else SEQUENCE))
    made: Node = _named(_building.as_input(draft.take(number), own_name), name)
    return made


def uniform(limit: float) -> Init:
    """For an `init`: values between -limit and limit."""
    return (lib.TUTTI_INIT_UNIFORM, float(limit))


def normal(deviation: float) -> Init:
    """For an `init`: normal values around 0."""
    return (lib.TUTTI_INIT_NORMAL, float(deviation))


def spell_init(init: Init) -> tuple[int, float]:
    if isinstance(init, numbers.Real):
        return (lib.TUTTI_INIT_CONSTANT, float(init))
    if isinstance(init, tuple) and [type(part) for part in init] == [int, float]:
        return init
    raise UsageError(f"`init` is tutti.uniform(...), tutti.normal(...) or a number, not {init!r}")


def parameter(shape: Shape, init: Init | None = None, *, name: str | None = None) -> Parameter:
    """A trainable matrix; one size makes a single row. Assign its `value` to start from an array.

    By default a matrix is uniform within 1 / sqrt(columns), and a single row is zeros.
    """
    sizes = _sizes(shape, 2)
    if init is None:
        init = uniform(1 / math.sqrt(sizes[1])) if len(sizes) == 2 else 0
    own_name = "parameter" if name is None else name
    draft = Draft(own_name, [])
    number = draft.parameter(own_name, math.prod(sizes[:-1]), sizes[-1], spell_init(init))
    made: Parameter = _named(draft.take(number), name)
    return made


def constant(values: npt.ArrayLike, *, name: str | None = None) -> Stored:
    """A row or matrix that no learner trains. Its `value` can be assigned, or be updated.

    A file holds it as a parameter, so leave it out of a learner for the loaded model.
    """
    array = np.atleast_1d(_arrays.to_numbers(values, name or "constant"))
    made: Stored = parameter(array.shape, 0, name=name)
    made.__class__ = Stored
    made.name = name or "constant"
    made.value = array
    return made


def _as_node(value: object, op: str) -> Node | None:
    if isinstance(value, numbers.Real):
        return apply("constant", value=value)
    if value is None or isinstance(value, Node):
        return value
    advice = "; wrap it in tutti.constant" if isinstance(value, (np.ndarray, list)) else ""
    raise UsageError(f"the op '{op}' takes nodes, not {type(value).__name__}{advice}")


def apply(op: str, /, *inputs: Operand | None, name: str | None = None, **settings: Any) -> Node:
    """Any op of docs/networks.md, or a custom one, by its name."""
    sources = [_as_node(value, op) for value in inputs]
    own_name = op if name is None else name
    draft = Draft(own_name, sources)
    given = {key: value for key, value in settings.items() if value is not None}
    number = draft.apply(op, own_name, [draft.numbers[source] for source in sources], given)
    made: Node = _named(draft.take(number), name)
    return made


class Op(Protocol):
    """A function that applies one op to its inputs, with its settings."""

    def __call__(self, *inputs: Operand | None, name: str | None = None, **settings: Any) -> Node:
        """Returns the new node."""


def make_op(op: str, summary: str) -> Op:
    def function(*inputs: Operand | None, name: str | None = None, **settings: Any) -> Node:
        return apply(op, *inputs, name=name, **settings)

    function.__name__ = function.__qualname__ = op
    function.__doc__ = op + summary
    vars(function)["_op"] = op  # by which a layer tells it from a namesake of the user's
    return function


times = make_op("times", "(W, x): W applied to the last dimension, as `W @ x`.")
embedding = make_op("embedding", "(E, x): the rows of E that x weighs or names, as `x @ E`.")
maximum = make_op("maximum", "(a, b): by element.")
minimum = make_op("minimum", "(a, b): by element.")

sigmoid = make_op("sigmoid", "(x): 1 / (1 + exp(-x)).")
tanh = make_op("tanh", "(x): the hyperbolic tangent.")
relu = make_op("relu", "(x): max(x, 0).")
leaky_relu = make_op("leaky_relu", "(x, slope=0.01): x, times the slope below 0.")
elu = make_op("elu", "(x): x, or exp(x) - 1 below 0.")
gelu = make_op("gelu", "(x): x times the normal distribution function of x.")
swish = make_op("swish", "(x): x sigmoid(x), which PyTorch calls silu.")
softplus = make_op("softplus", "(x): log(1 + exp(x)).")
exp = make_op("exp", "(x): by element.")
log = make_op("log", "(x): the natural logarithm, which is -inf from 0 down.")
sqrt = make_op("sqrt", "(x): by element.")
square = make_op("square", "(x): by element.")
softmax = make_op("softmax", "(x, axis=-1): exp(x), scaled to add up to 1.")
log_softmax = make_op("log_softmax", "(x, axis=-1): the logarithm of the softmax.")

_REDUCES = "(x, axes=all): over those dimensions of a sample, which stay with the size 1."
reduce_sum = make_op("reduce_sum", _REDUCES)
reduce_mean = make_op("reduce_mean", _REDUCES)
reduce_max = make_op("reduce_max", _REDUCES)
reduce_min = make_op("reduce_min", _REDUCES)
reduce_log_sum_exp = make_op("reduce_log_sum_exp", _REDUCES)

transpose = make_op("transpose", "(x, order=reversed): reorders the dimensions of a sample.")
splice = make_op("splice", "(x, ..., axis=-1): up to 8 side by side.")
dropout = make_op("dropout", "(x): drops values at the trainer's rate; x itself outside training.")
random_normal = make_op("random_normal", "(like, shape=like's): N(0, 1); 0 outside training.")
stop_gradient = make_op("stop_gradient", "(x): x, through which no gradient passes.")

past_value = make_op("past_value", "(x, [start], offset=1, initial=0): x so many frames earlier.")
future_value = make_op("future_value", "(x, [start], offset=1, initial=0): x so many frames later.")
placeholder = make_op("placeholder", "(like, shape=like's): a node that comes later; see `bind`.")
window = make_op("window", "(x, count=1, first=0, dilation=1, stride=1, fill=0): nearby frames.")
subsample = make_op("subsample", "(x, stride=1): every so many frames.")
first = make_op("first", "(x): each sequence's first frame.")
last = make_op("last", "(x): each sequence's last frame.")
sum_over_time = make_op("sum_over_time", "(x): the sum of each sequence's frames.")
mean_over_time = make_op("mean_over_time", "(x): the mean of each sequence's frames.")
broadcast_over_time = make_op("broadcast_over_time", "(x, like): x at each frame of `like`.")
positions = make_op("positions", "(like, shape=like's): sines and cosines of the frame's number.")
attention = make_op("attention", "(q, k, v, heads=1, causal=False): scaled dot products.")

cross_entropy_with_softmax = make_op(
    "cross_entropy_with_softmax", "(z, y, smoothing=0): the loss for classes or soft targets."
)
squared_error = make_op("squared_error", "(z, y): the sum of (z - y)^2 over a sample.")
logistic = make_op("logistic", "(z, y): the cross entropy of each sigmoid(z).")
classification_error = make_op("classification_error", "(z, y): 1 where the best classes differ.")
ctc = make_op("ctc", "(z, tokens, blank=last): -log P(tokens), as a mean per frame.")
edit_distance = make_op("edit_distance", "(z, tokens, ctc=False, blank=last): errors per token.")
weighted = make_op("weighted", "(score, w): the score, as a mean that weighs each sample by w.")
total = make_op("total", "(score, ...): the sum of up to 8 losses, along any axes.")


def reshape(x: Node, shape: Shape, *, name: str | None = None) -> Node:
    """Gives each sample another shape. One size may be -1."""
    return apply("reshape", x, name=name, shape=shape)


def alias(x: Node, name: str) -> Node:
    """x under a name, by which a loaded model finds it."""
    return apply("scale", x, name=name)


def bind(placeholder: Node, node: Node) -> Node:
    """Closes a loop through `past_value` or `future_value`, and returns `node`.

    h = placeholder(x); y = bind(h, tanh(x + H @ past_value(h)))
    """
    check_nodes([placeholder, node], "bind")
    if placeholder.op != "placeholder" or placeholder._bound_to:
        raise UsageError(f"only a placeholder can be bound, and only once, not {placeholder!r}")
    placeholder._bound_to = node
    try:
        Network([placeholder])
    except BaseException:
        placeholder._bound_to = None
        raise
    return node
