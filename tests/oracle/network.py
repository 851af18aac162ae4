"""A graph whose sources also exist as PyTorch tensors, in double, with the same random values.

A tensor has a row for each sample, one sequence after another, and then the sample's dimensions."""

import math
from dataclasses import dataclass

import library
import numpy as np
import torch

# "tokens" fit every second frame under CTC, even if they are all the same.
LENGTHS = {
    "time": [3, 1, 7, 2, 18, 1, 5],
    "text": [1, 4, 2, 9, 3, 1, 5],
    "tokens": [1, 1, 2, 0, 5, 0, 2],
    "sequence": [1] * 7,
}


@dataclass
class Source:
    node: int
    value: torch.Tensor
    lengths: list | None = None  # of its sequences

    def __int__(self):
        return self.node

    @property
    def sequences(self):
        return self.value.split(self.lengths)

    @property
    def classes(self):
        return self.value.argmax(1)


@dataclass
class Stream:
    name: bytes
    dim: int
    sequences: list  # of arrays, as a batch holds them
    n_nonzeros: int


@dataclass
class Piece:
    """An utterance, or the part of one in a window."""

    utterance: int
    frames: slice
    slot: int = 0


def whole(utterances):
    return [Piece(i, slice(0, None)) for i in utterances]


EVERYTHING = whole(range(len(LENGTHS["time"])))


class Network:
    dropout_rate = 0.25
    lengths = LENGTHS

    def __init__(self, training, windows=None):
        """`windows` are the minibatches of truncated training, as lists of pieces."""
        self.training, self.windows = training, windows
        self.graph = library.Graph()
        self.apply = self.graph.apply
        self.random = np.random.default_rng(1)
        self.streams, self.initial, self.tensors, self.layers = [], {}, {}, set()
        self.weight = None  # that the result's mean divides by, if not the count of its samples
        self.slack = 1  # a factor on the gradients' tolerance

    def numbers(self, shape, scale=1, positive=False):
        values = self.random.uniform(0.5, 3, shape) if positive else self.random.normal(size=shape)
        return (scale * values).astype(np.float32)

    def feed(self, rows, value, axis, n_nonzeros=0):
        name, lengths = b"stream%d" % len(self.streams), self.lengths[axis]
        sequences = np.split(rows, np.cumsum(lengths)[:-1])
        self.streams.append(Stream(name, value.shape[1], sequences, n_nonzeros))
        node = self.graph.input(name, value.shape[1], axis)
        return Source(node, torch.tensor(value, dtype=torch.double), lengths)

    def dense(self, dim, axis="time", **distribution):
        rows = self.numbers((sum(self.lengths[axis]), dim), **distribution)
        return self.feed(rows, rows, axis)

    def classes(self, dim, axis="time", among=None):
        rows = self.random.choice(among or dim, sum(self.lengths[axis])).astype(np.int32)
        return self.feed(rows, np.eye(dim)[rows], axis)

    def sparse(self, dim, axis="time", n_nonzeros=3):
        """Some indices repeat within a row, and some entries are unused."""
        shape = sum(self.lengths[axis]), n_nonzeros
        used = self.random.random(shape) < 0.8
        indices, values = self.random.integers(dim, size=shape) * used, self.numbers(shape) * used
        value = (np.eye(dim)[indices] * values[..., None]).sum(1)
        return self.feed(np.hstack([indices, values]).astype(np.float32), value, axis, n_nonzeros)

    def stored(self, node, scale=1, positive=False):
        """Gives a parameter or a statistic, by number or name, random values."""
        node = self.graph.find(node) if isinstance(node, str) else node
        info = self.graph.describe(node)
        is_parameter = info.op == b"parameter"
        values = self.numbers((info.rows, info.dim), scale, positive or not is_parameter)
        self.initial[node] = values
        self.tensors[node] = torch.tensor(values, dtype=torch.double, requires_grad=is_parameter)
        return Source(node, self.tensors[node])

    def parameter(self, rows, dim, **distribution):
        return self.stored(self.graph.parameter(rows, dim), **distribution)

    def variable(self, *shape, axis="time", **distribution):
        """A value whose gradient is checked for each sample, because each is a row of a parameter.
        The axis may also be "fixed" for a few fixed rows, or "row" for one."""
        lengths = self.lengths.get(axis)
        n_rows = sum(lengths) if lengths else {"fixed": 3, "row": 1}[axis]
        node = table = self.parameter(n_rows, math.prod(shape), **distribution)
        if lengths:
            numbers = self.feed(np.arange(n_rows, dtype=np.int32), np.eye(n_rows), axis)
            node = self.apply("embedding", table, numbers)
        if len(shape) > 1:
            node = self.apply("reshape", node, shape=shape)
        return Source(int(node), table.value.reshape(n_rows, *shape), lengths)

    def layer(self, layer, *inputs, last=None, **options):
        """`last` stands in for the options of a layer that takes only names."""
        self.layers.add(layer)
        last = library.layer_options(layer, options) if options else last
        return self.graph.add(f"tutti_layer_{layer}", *map(library.number, inputs), last)

    def windows_of(self, utterance, length):
        """Where gradients stop: the (first, end) of each part that is trained by itself."""
        pieces = [p for batch in self.windows or [] for p in batch if p.utterance == utterance]
        return [(p.frames.start, p.frames.stop) for p in pieces] or [(0, length)]

    def starts_window(self, utterance, time):
        return time > 0 and any(first == time for first, _ in self.windows_of(utterance, None))

    def by_window(self, x, function):
        """function(utterance, frames) for each sequence, with the frames of earlier windows
        detached. Without truncation, the result may have fewer frames."""
        return torch.cat(
            [
                function(i, torch.cat([frames[:first].detach(), frames[first:end]]))[first:]
                for i, frames in enumerate(x.sequences)
                for first, end in self.windows_of(i, len(frames))
            ]
        )

    def project(self, node, value):
        """A loss: the sum of the node's values times random ones. Returns its node and tensor."""
        info = self.graph.describe(node)
        rows, dim, axis, stride = info.rows, info.dim, info.axis, info.stride
        flat, value = self.apply("reshape", node, shape=dim), value.reshape(-1, dim)
        if rows:
            probe, factors = self.dense(dim), self.dense(rows)
            terms = self.apply("multiply", self.apply("times", flat, probe), factors)
            return self.apply("reduce_sum", terms), (probe.value @ value.T * factors.value).sum(1)
        factors = self.dense(dim, axis.decode())
        thinned = self.apply("subsample", factors, stride=stride) if stride > 1 else factors
        terms = value * torch.cat([s[::stride] for s in factors.sequences])
        return self.apply("reduce_sum", self.apply("multiply", flat, thinned)), terms.sum(1)

    def open(self, back_end, outputs, training=None):
        session = library.Session(self.graph, back_end)
        for node, values in self.initial.items():
            session.set(node, values)
        for s in self.streams:
            session.add_stream(s.name, s.dim, s.sequences[0].ndim == 1, s.n_nonzeros)
        training = self.training if training is None else training
        session.compile(outputs, training, self.windows is not None, self.dropout_rate)
        return session

    def run(self, session, pieces=EVERYTHING):
        session.run(
            [(p.utterance, p.frames.start, p.slot) for p in pieces],
            max(p.slot + 1 for batch in self.windows for p in batch) if self.windows else 0,
            [[s.sequences[p.utterance][p.frames] for p in pieces] for s in self.streams],
        )
        return session

    def draw(self, node):
        """The values that tutti gives a random node."""
        axis = self.graph.describe(node).axis.decode()
        session = self.run(self.open("reference", [self.variable(1, axis=axis), node]))
        return torch.tensor(session.output(1)).reshape(sum(self.lengths[axis]), -1)
