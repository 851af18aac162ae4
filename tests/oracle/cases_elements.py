"""Functions of single elements, broadcasting arithmetic, products and sources."""

import torch
from registry import case
from torch.nn import functional

ANYWHERE = {
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "leaky_relu": functional.leaky_relu,
    "elu": functional.elu,
    "gelu": functional.gelu,
    "swish": functional.silu,
    "softplus": functional.softplus,
    "exp": torch.exp,
    "square": torch.square,
    "abs": torch.abs,
}
POSITIVE = {"log": torch.log, "log_prior": torch.log, "sqrt": torch.sqrt}
PAIRS = {
    "plus": torch.add,
    "minus": torch.sub,
    "multiply": torch.mul,
    "divide": torch.div,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
}


@case(op=[*ANYWHERE, *POSITIVE], axis=["time", "fixed"])
def unary(net, op, axis):
    x = net.variable(2, 19, axis=axis, scale=3, positive=op in POSITIVE)
    return net.apply(op, x), (ANYWHERE | POSITIVE)[op](x.value)


@case(slope=[0, 0.3, 1])
def leaky_relu(net, slope):
    x = net.variable(7)
    return net.apply("leaky_relu", x, slope=slope), functional.leaky_relu(x.value, slope)


@case(op=["relu", "abs", "leaky_relu"])
def kink_at_zero(net, op):
    x = net.variable(7)
    return net.apply(op, net.apply("relu", x)), ANYWHERE[op](torch.relu(x.value))


@case()
def scale(net):
    x = net.variable(7)
    return net.apply("scale", x, factor=-2.5), -2.5 * x.value


@case()
def stop_gradient(net):
    x = net.variable(7)
    return net.apply("multiply", x, net.apply("stop_gradient", x)), x.value * x.value.detach()


@case()
def long_chain(net):
    """More steps than one instruction holds, on a value that each of them reads again."""
    x = net.variable(5)
    node, value = x, x.value
    for op in ["tanh", "gelu", "sigmoid", "swish", "elu", "softplus"]:
        node = net.apply("multiply", net.apply(op, node), x)
        value = ANYWHERE[op](value) * x.value
    return node, value


def aligned(a, b):
    """Gives the samples of both the same rank. Their rows stay first."""
    while a.dim() < b.dim():
        a = a.unsqueeze(1)
    while b.dim() < a.dim():
        b = b.unsqueeze(1)
    return a, b


SHAPE_PAIRS = [
    ((5,), (5,)),
    ((5,), (1,)),
    ((1,), (1,)),
    ((1,), (2, 3)),
    ((4, 3), (3,)),
    ((3,), (2, 4, 3)),
    ((4, 1), (1, 3)),
    ((4, 3), (4, 1)),
    ((2, 3, 2, 3, 2), (3, 2)),
    ((2, 1, 3, 1, 2), (4, 1, 3, 1)),
]
AXIS_PAIRS = [
    ("time", "time"),
    ("time", "row"),
    ("row", "time"),
    ("sequence", "row"),
    ("fixed", "fixed"),
    ("row", "fixed"),
    ("row", "row"),
]


@case(op=["minus", "divide", "maximum"], shapes=SHAPE_PAIRS, axes=AXIS_PAIRS)
@case(op=["plus", "multiply", "minimum"], shapes=SHAPE_PAIRS[::3], axes=AXIS_PAIRS[:3])
def pair(net, op, shapes, axes):
    a = net.variable(*shapes[0], axis=axes[0])
    b = net.variable(*shapes[1], axis=axes[1], positive=op == "divide")
    return net.apply(op, a, b), PAIRS[op](*aligned(a.value, b.value))


@case(shape=[(7,), (1,), (3, 7), (2, 1, 2, 3, 4)], axis=["time", "sequence", "fixed", "row"])
def times(net, shape, axis):
    x, w = net.variable(*shape, axis=axis), net.parameter(5, shape[-1])
    return net.apply("times", w, x), functional.linear(x.value, w.value)


@case(outputs=[1, 6])
def times_with_shared_weights(net, outputs):
    x, w = net.variable(outputs), net.parameter(outputs, outputs)
    node = net.apply("times", w, net.apply("tanh", net.apply("times", w, x)))
    return node, functional.linear(torch.tanh(functional.linear(x.value, w.value)), w.value)


@case(axis=["time", "text", "sequence"])
def embedding_of_classes(net, axis):
    x, table = net.classes(9, axis=axis), net.parameter(9, 20)
    return net.apply("embedding", table, x), functional.embedding(x.classes, table.value)


@case(op=["times", "embedding"], feed=["classes", "sparse", "dense", "variable"], streams=True)
def product_of_each_feed(net, op, feed):
    x = getattr(net, feed)(9)
    w = net.parameter(9, 4) if op == "embedding" else net.parameter(4, 9)
    return net.apply(op, w, x), x.value @ (w.value if op == "embedding" else w.value.T)


@case(feed=["classes", "sparse"])
def sparse_input_read_as_dense(net, feed):
    x, gain = getattr(net, feed)(9), net.parameter(1, 9)
    return net.apply("multiply", x, gain), x.value * gain.value


@case(shape=[(1,), (3,), (2, 3)])
def constant(net, shape):
    x = net.variable(2, 3)
    return net.apply("divide", x, net.apply("constant", shape=shape, value=4)), x.value / 4


@case(dim=[1, 6, 7], streams=True)
def positions(net, dim):
    x = net.variable(dim)
    time = torch.cat([torch.arange(len(s), dtype=torch.double) for s in x.sequences])[:, None]
    column = torch.arange(dim, dtype=torch.double)
    angle = time / 10000 ** ((column - column % 2) / dim)
    waves = torch.where(column % 2 == 0, angle.sin(), angle.cos())
    return net.apply("plus", x, net.apply("positions", x)), x.value + waves


@case(axis=["time", "sequence"])
def dropout(net, axis):
    """The mask is tutti's. What is judged is its rate, the scale, and that backward shares it."""
    x = net.variable(4, 100, axis=axis)
    node = net.apply("dropout", x)
    if not net.training:
        return node, x.value
    kept = net.draw(node).reshape(x.value.shape) != 0
    assert abs(kept.double().mean() - (1 - net.dropout_rate)) < 0.03
    return node, x.value * kept / (1 - net.dropout_rate)


@case(axis=["time", "sequence"])
def random_normal(net, axis):
    x = net.variable(1000, axis=axis)
    noise = net.apply("random_normal", x)
    drawn = net.draw(noise)
    if net.training:
        even = torch.distributions.Normal(0, 1).cdf(drawn.flatten().sort().values)
        assert (even - torch.linspace(0, 1, len(even))).abs().max() < 2 / len(even) ** 0.5
    else:
        assert not drawn.any()
    return net.apply("multiply", x, noise), x.value * drawn
