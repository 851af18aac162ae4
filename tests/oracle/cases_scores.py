"""Losses and metrics."""

import functools
import itertools

import torch
from registry import case
from torch.nn import functional

FEEDS = ["classes", "sparse", "variable"]


@case(smoothing=[0, 0.2, 1], axis=["time", "sequence"])
def cross_entropy_of_classes(net, smoothing, axis):
    z, y = net.variable(21, axis=axis, scale=5), net.classes(21, axis=axis)
    node = net.apply("cross_entropy_with_softmax", z, y, smoothing=smoothing)
    return node, functional.cross_entropy(
        z.value, y.classes, reduction="none", label_smoothing=smoothing
    )


@case(smoothing=[0, 0.2], feed=["sparse", "dense", "variable"])
def cross_entropy_of_soft_targets(net, smoothing, feed):
    """The targets need not add up to 1, and a teacher's get a gradient."""
    z, y = net.variable(7, scale=5), getattr(net, feed)(7)
    node = net.apply("cross_entropy_with_softmax", z, y, smoothing=smoothing)
    return node, functional.cross_entropy(
        z.value, y.value, reduction="none", label_smoothing=smoothing
    )


@case(feed=FEEDS, dim=[1, 7])
def squared_error(net, feed, dim):
    z, y = net.variable(dim), getattr(net, feed)(dim)
    value = functional.mse_loss(z.value, y.value, reduction="none")
    return net.apply("squared_error", z, y), value.sum(1)


@case(feed=FEEDS, dim=[1, 7], scale=[1, 100])
def logistic(net, feed, dim, scale):
    z, y = net.variable(dim, scale=scale), getattr(net, feed)(dim)
    value = functional.binary_cross_entropy_with_logits(z.value, y.value, reduction="none")
    return net.apply("logistic", z, y), value.sum(1)


@case(feed=["classes", "dense"])
def classification_error(net, feed):
    z, y = net.variable(3), getattr(net, feed)(3)
    return net.apply("classification_error", z, y), (
        z.value.argmax(1) != y.value.argmax(1)
    ).double()


def cross_entropy(net, axis):
    z, y = net.variable(5, axis=axis), net.classes(5, axis=axis)
    value = functional.cross_entropy(z.value, y.classes, reduction="none")
    return net.apply("cross_entropy_with_softmax", z, y), value


@case(axis=["time", "sequence"])
def weighted(net, axis):
    (node, value), weights = cross_entropy(net, axis), net.dense(1, axis=axis, positive=True)
    net.weight = weights.value.sum()
    return net.apply("weighted", node, weights), value * weights.value[:, 0]


def ctc_loss(logits, targets, blank):
    return functional.ctc_loss(
        torch.nn.utils.rnn.pad_sequence([s.log_softmax(1) for s in logits]),
        torch.cat(targets),
        [len(s) for s in logits],
        [len(s) for s in targets],
        blank=blank,
        reduction="none",
    )


@case(
    {"outputs": 5, "blank": None, "tokens": [0, 1, 2, 3]},
    {"outputs": 4, "blank": None, "tokens": [0, 1, 2]},
    {"outputs": 4, "blank": 0, "tokens": [1, 2, 3]},
    {"outputs": 4, "blank": 2, "tokens": [3]},
    scale=[1, 30],
    stride=[1, 2],
)
def ctc(net, outputs, blank, tokens, scale, stride):
    z, y = net.variable(outputs, scale=scale), net.classes(4, axis="tokens", among=tokens)
    node = net.apply("ctc", net.apply("subsample", z, stride=stride), y, blank=blank)
    targets = list(y.classes.split(net.lengths["tokens"]))
    logits = [s[::stride] for s in z.sequences]
    net.weight = sum(map(len, logits))
    return node, ctc_loss(logits, targets, outputs - 1 if blank is None else blank)


@functools.cache
def fewest_edits(a, b):
    """Straight from the definition."""
    if not a or not b:
        return len(a) + len(b)
    return min(
        fewest_edits(a[1:], b) + 1,
        fewest_edits(a, b[1:]) + 1,
        fewest_edits(a[1:], b[1:]) + (a[0] != b[0]),
    )


@case(
    {"outputs": 3, "axis": "time"},
    {"outputs": 3, "axis": "text"},
    {"outputs": 4, "axis": "tokens", "as_ctc": 1},
    {"outputs": 3, "axis": "tokens", "as_ctc": 1, "blank": 0},
)
def edit_distance(net, outputs, axis, as_ctc=0, blank=None):
    z, y = net.variable(outputs), net.classes(3, axis=axis, among=[1, 2])
    distances = []
    for logits, truth in zip(z.sequences, y.sequences, strict=True):
        guess = logits.argmax(1).tolist()
        if as_ctc:
            dropped = outputs - 1 if blank is None else blank
            guess = [label for label, _ in itertools.groupby(guess) if label != dropped]
        distances.append(fewest_edits(tuple(guess), tuple(truth.argmax(1).tolist())))
    node = net.apply("edit_distance", z, y, ctc=as_ctc, blank=blank)
    net.weight = len(y.value)
    return node, torch.tensor(distances, dtype=torch.double)


@case(axes=[("time",), ("time", "time"), ("time", "sequence"), ("sequence", "text", "time")])
def total(net, axes):
    nodes, values = zip(*(cross_entropy(net, axis) for axis in axes), strict=True)
    net.weight = len(values[0])
    if len(set(axes)) > 1:
        values = [
            torch.stack([s.sum() for s in value.split(net.lengths[axis])])
            for value, axis in zip(values, axes, strict=True)
        ]
    return net.apply("total", *nodes), sum(values)


@case(axis=["time", "sequence"])
def variational_autoencoder(net, axis):
    x = net.dense(12, axis=axis)

    def linear(node, value, outputs):
        w, b = net.parameter(outputs, value.shape[1], scale=0.3), net.parameter(1, outputs)
        node = net.apply("plus", net.apply("times", w, node), b)
        return node, functional.linear(value, w.value, b.value[0])

    code, code_value = linear(x, x.value, 6)
    mean, log_deviation = (net.apply("slice", code, first=first, count=3) for first in (0, 3))
    deviation, noise = net.apply("exp", log_deviation), net.apply("random_normal", mean)
    posterior = torch.distributions.Normal(code_value[:, :3], code_value[:, 3:].exp())
    z = net.apply("plus", mean, net.apply("multiply", deviation, noise))
    hidden, hidden_value = linear(z, posterior.mean + posterior.stddev * net.draw(noise), 8)
    rebuilt, rebuilt_value = linear(net.apply("tanh", hidden), hidden_value.tanh(), 12)

    squares = net.apply("plus", net.apply("square", mean), net.apply("square", deviation))
    squares = net.apply("minus", squares, net.apply("constant", value=1))
    divergence = net.apply("minus", net.apply("scale", squares, factor=0.5), log_deviation)
    node = net.apply(
        "total", net.apply("squared_error", rebuilt, x), net.apply("reduce_sum", divergence)
    )
    expected = torch.distributions.kl_divergence(posterior, torch.distributions.Normal(0, 1))
    return node, expected.sum(1) + functional.mse_loss(
        rebuilt_value, x.value, reduction="none"
    ).sum(1)
