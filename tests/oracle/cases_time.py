"""Ops that move, pool or attend to frames, and those that normalise."""

import torch
from registry import case
from torch.nn import functional


def frames_at(sequence, times, filling):
    """The frames at those times, and `filling` outside the sequence."""
    filling = torch.as_tensor(filling, dtype=torch.double).expand(sequence.shape[1:])
    return torch.stack([sequence[t] if 0 <= t < len(sequence) else filling for t in times])


@case(op=["past_value"], offset=[1, 3], initial=[0, 0.5, "row", "sequence"], streams=True)
@case(op=["future_value"], offset=[1, 3], initial=[0, 0.5, "row", "sequence"])
def delay(net, op, offset, initial):
    x = net.variable(5)
    if isinstance(initial, str):
        start = net.variable(5, axis=initial)
        node, fillings = net.apply(op, x, start, offset=offset), start.value
    else:
        node, fillings = net.apply(op, x, offset=offset, initial=initial), torch.tensor(initial)
    shift = -offset if op == "past_value" else offset
    fillings = fillings.expand(len(x.sequences), 5)
    return node, net.by_window(
        x, lambda i, s: frames_at(s, range(shift, len(s) + shift), fillings[i])
    )


@case(stride=[1, 2, 3], feed=["variable", "classes", "sparse"])
def subsample(net, stride, feed):
    x, w = getattr(net, feed)(5), net.parameter(3, 5)
    node = net.apply("times", w, net.apply("subsample", x, stride=stride))
    return node, functional.linear(torch.cat([s[::stride] for s in x.sequences]), w.value)


@case({"first": -4, "count": 3, "dilation": 2}, {"first": -3, "count": 2, "fill": 2}, streams=True)
@case(
    {"first": -1, "count": 3},
    {"first": 2, "count": 2, "fill": -1},
    {"first": -2, "count": 4, "dilation": 3, "stride": 2},
    {"count": 2, "stride": 4, "fill": 0.5},
)
def window(net, first=0, count=1, dilation=1, stride=1, fill=0):
    x = net.variable(2, 3)
    node = net.apply(
        "window", x, first=first, count=count, dilation=dilation, stride=stride, fill=fill
    )

    def windows(_, frames):
        starts = range(first, first + len(frames), stride)
        taps = [range(t, t + count * dilation, dilation) for t in starts]
        return torch.stack([frames_at(frames, times, fill) for times in taps])

    return node, net.by_window(x, windows)


POOLINGS = {
    "first": lambda s: s[0],
    "last": lambda s: s[-1],
    "sum_over_time": lambda s: s.sum(0),
    "mean_over_time": lambda s: s.mean(0),
}


@case(op=POOLINGS, stride=[1, 2], shape=[(1,), (2, 9)])
def pooling(net, op, stride, shape):
    x = net.variable(*shape)
    node = net.apply(op, net.apply("subsample", x, stride=stride))
    return node, torch.stack([POOLINGS[op](s[::stride]) for s in x.sequences])


@case(axis=["time", "text"])
def broadcast_over_time(net, axis):
    x, like = net.variable(2, 3, axis="sequence"), net.variable(4, axis=axis)
    lengths = torch.tensor([len(s) for s in like.sequences])
    return net.apply("broadcast_over_time", x, like), x.value.repeat_interleave(lengths, 0)


def attend(q, k, v, heads, causal):
    q, k, v = (m.unflatten(1, (heads, -1)).transpose(0, 1) for m in (q, k, v))
    scores = q @ k.transpose(1, 2) / q.shape[-1] ** 0.5
    if causal:
        scores = scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)
    return (scores.softmax(-1) @ v).transpose(0, 1).flatten(1)


@case(
    {"queries": "time", "causal": 0},
    {"queries": "time", "causal": 1},
    {"queries": "text", "causal": 0},
    {"queries": "sequence", "causal": 0},
    heads=[1, 3],
)
def attention(net, queries, causal, heads):
    q, k, v = net.variable(6, axis=queries), net.variable(6), net.variable(15)
    triples = zip(q.sequences, k.sequences, v.sequences, strict=True)
    node = net.apply("attention", q, k, v, heads=heads, causal=causal)
    return node, torch.cat([attend(*triple, heads, causal) for triple in triples])


@case()
def attention_of_one_node_to_itself(net):
    x = net.variable(8)
    node = net.apply("attention", x, x, x, heads=2)
    return node, torch.cat([attend(s, s, s, 2, False) for s in x.sequences])


@case(shape=[(19,), (2, 3, 5)], epsilon=[None, 0.5], rows=["time", "fixed", "row"])
def standardize(net, shape, epsilon, rows):
    x = net.variable(*shape, axis=rows)
    value = functional.layer_norm(x.value, shape[-1:], eps=epsilon or 1e-5)
    return net.apply("standardize", x, epsilon=epsilon), value


@case(
    {"shape": (5,), "rows": "time"},
    {"shape": (1,), "rows": "sequence"},
    {"shape": (2, 3, 4), "rows": "time", "epsilon": 0.1, "momentum": 0.7},
    couples=True,
)
def batch_norm(net, shape, rows, epsilon=None, momentum=None):
    x = net.variable(*shape, axis=rows)
    mean, variance = (net.stored(net.apply("running", shape=shape[-1])) for _ in range(2))
    node = net.apply("batch_norm", x, mean, variance, epsilon=epsilon, momentum=momentum)
    return node, functional.batch_norm(
        x.value.reshape(-1, shape[-1]),
        mean.value[0],
        variance.value[0],
        training=net.training,
        momentum=momentum or 0.1,
        eps=epsilon or 1e-5,
    ).reshape(x.value.shape)
