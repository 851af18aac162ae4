"""Loops that are not shaped like the usual cells."""

import torch
from registry import case
from torch.nn import functional


def unrolled(net, x, step, offsets=(1,), initial=0.0):
    """y[t] = step(x[t], y[t - offset]...), with negative offsets for later frames."""
    outputs = []
    for i, frames in enumerate(x):
        y, seen, outside = {}, {}, torch.full_like(frames[0], initial)
        for t in range(len(frames))[:: 1 if offsets[0] > 0 else -1]:
            if net.starts_window(i, t):
                seen = {time: value.detach() for time, value in seen.items()}
            y[t] = seen[t] = step(frames[t], *(seen.get(t - k, outside) for k in offsets))
        outputs.append(torch.stack([y[t] for t in range(len(frames))]))
    return outputs


def close_loop(net, like, body, offsets=(1,), initial=0.0):
    holder = net.apply("placeholder", like)
    before = [
        net.apply("past_value" if k > 0 else "future_value", holder, offset=abs(k), initial=initial)
        for k in offsets
    ]
    node = body(*before)
    net.graph.bind(holder, node)
    return node


def simple_loop(net, x, sequences, offset):
    w = net.parameter(4, 4, scale=0.4)
    node = close_loop(
        net,
        x,
        lambda h: net.apply("tanh", net.apply("plus", x, net.apply("times", w, h))),
        [offset],
    )
    return node, unrolled(net, sequences, lambda frame, h: (frame + w.value @ h).tanh(), [offset])


@case(offsets=[(1,), (3,), (1, 1)], streams=True)
@case(offsets=[(-2,), (1, -1), (-1, 2, -1)])
def stacked_loops(net, offsets):
    x = net.variable(4)
    node, sequences = x, x.sequences
    for offset in offsets:
        node, sequences = simple_loop(net, node, sequences, offset)
    return node, torch.cat(sequences)


@case(offsets=[(1, 3)], streams=True)
@case(offsets=[(-2, -1)])
def loop_with_two_delays(net, offsets):
    x = net.variable(4)

    def body(near, far):
        return net.apply("tanh", net.apply("plus", x, net.apply("multiply", near, far)))

    node = close_loop(net, x, body, offsets, initial=0.5)
    return node, torch.cat(
        unrolled(net, x.sequences, lambda frame, a, b: (frame + a * b).tanh(), offsets, 0.5)
    )


INSIDE = {
    "softmax": ({"axis": 0}, lambda h: h.softmax(0)),
    "log_softmax": ({}, lambda h: h.log_softmax(1)),
    "standardize": ({"epsilon": 0.5}, lambda h: functional.layer_norm(h, [3], eps=0.5)),
    "transpose": ({}, lambda h: h.T),
    "reduce_max": ({"axes": 0}, lambda h: h.amax(0, keepdim=True)),
    "reduce_mean": ({}, lambda h: h.mean()),
    "stop_gradient": ({}, lambda h: h.detach()),
    "gelu": ({}, functional.gelu),
}


@case(op=INSIDE, streams=True)
def op_inside_a_loop(net, op):
    x, w, (settings, function) = net.variable(3, 3), net.parameter(3, 3, scale=0.4), INSIDE[op]

    def body(h):
        inner = net.apply("times", w, net.apply("plus", h, x))
        return net.apply("tanh", net.apply("minus", x, net.apply(op, inner, **settings)))

    def step(frame, h):
        return (frame - function((h + frame) @ w.value.T)).tanh()

    return close_loop(net, x, body), torch.cat(unrolled(net, x.sequences, step))


@case(streams=True)
def running_sum(net):
    """A loop with no parameter in it, read through its delay."""
    x = net.variable(3)
    holder = net.apply("placeholder", x)
    before = net.apply("past_value", holder)
    net.graph.bind(holder, net.apply("plus", before, x))
    return before, net.by_window(x, lambda _, s: functional.pad(s.cumsum(0), (0, 0, 1, 0))[:-1])


@case()
def loop_over_strided_frames_with_a_context(net):
    """As in a decoder, every step also reads a summary of another stream."""
    x, other = net.variable(4), net.variable(4, axis="text")
    thinned = net.apply("subsample", x, stride=2)
    context = net.apply("broadcast_over_time", net.apply("last", other), thinned)
    node = close_loop(
        net,
        thinned,
        lambda h: net.apply("tanh", net.apply("plus", thinned, net.apply("multiply", h, context))),
    )
    outputs = [
        unrolled(net, [s[::2]], lambda frame, h, c=c: (frame + h * c[-1]).tanh())[0]
        for s, c in zip(x.sequences, other.sequences, strict=True)
    ]
    return node, torch.cat(outputs)
