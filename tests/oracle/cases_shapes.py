"""Reductions, softmax, and the ops that rearrange a sample."""

import torch
from registry import case
from torch.nn import functional

REDUCTIONS = {
    "reduce_sum": torch.sum,
    "reduce_mean": torch.mean,
    "reduce_max": torch.amax,
    "reduce_min": torch.amin,
    "reduce_log_sum_exp": torch.logsumexp,
}
FIVE = (2, 3, 1, 4, 2)
ROWS = ["time", "fixed", "row"]


def dimension(axis):
    """PyTorch's number for an axis of a sample."""
    return axis if axis < 0 else axis + 1


@case(
    {"shape": (37,), "axes": None},
    {"shape": (1,), "axes": None},
    {"shape": (3, 4), "axes": None},
    {"shape": (3, 4), "axes": [0]},
    {"shape": (3, 4), "axes": [-1]},
    {"shape": (3, 1), "axes": [0]},
    {"shape": (3, 1), "axes": [1]},
    {"shape": FIVE, "axes": [1, 3]},
    {"shape": FIVE, "axes": [-1, 0]},
    {"shape": FIVE, "axes": [2]},
    op=REDUCTIONS,
    rows=ROWS,
)
def reduction(net, op, shape, axes, rows):
    x = net.variable(*shape, axis=rows)
    dims = [dimension(axis) for axis in axes or range(len(shape))]
    return net.apply(op, x, axes=axes), REDUCTIONS[op](x.value, dims, keepdim=True)


@case(
    {"shape": (37,), "axis": None},
    {"shape": (3, 4), "axis": 0},
    {"shape": FIVE, "axis": -2},
    {"shape": FIVE, "axis": 2},
    op=["softmax", "log_softmax"],
    rows=ROWS,
)
def softmax(net, op, shape, axis, rows):
    x = net.variable(*shape, axis=rows, scale=4)
    dim = -1 if axis is None else dimension(axis)
    return net.apply(op, x, axis=axis), getattr(functional, op)(x.value, dim)


@case(shape=[(48,), (-1, 6), (2, 2, -1, 2, 2)])
def reshape(net, shape):
    """The softmax shows where the new rows end."""
    x = net.variable(*FIVE)
    node = net.apply("softmax", net.apply("reshape", x, shape=shape))
    return node, x.value.reshape(len(x.value), *shape).softmax(-1)


@case(order=[None, (0, 1, 2, 3, 4), (3, 0, -1, 1, 2), (1, 0, 2, 3, 4)], rows=ROWS)
def transpose(net, order, rows):
    x = net.variable(*FIVE, axis=rows)
    dims = [dimension(axis) for axis in order or reversed(range(len(FIVE)))]
    return net.apply("transpose", x, order=order), x.value.permute(0, *dims)


@case(
    {"shape": (9,), "axis": -1, "first": 2, "count": 4},
    {"shape": (9,), "axis": 0, "first": 8, "count": 1},
    {"shape": (9,), "axis": 0, "first": 0, "count": 9},
    {"shape": (4, 3), "axis": 0, "first": 1, "count": 2},
    {"shape": FIVE, "axis": 3, "first": 1, "count": 2},
    {"shape": FIVE, "axis": -1, "first": 1, "count": 1},
    rows=ROWS,
    then=["nothing", "softmax", "times"],
)
def slice_of(net, shape, axis, first, count, rows, then):
    """A slice may be only a view with gaps, which whatever follows must respect."""
    x = net.variable(*shape, axis=rows)
    node = net.apply("slice", x, axis=axis, first=first, count=count)
    value = x.value.narrow(dimension(axis), first, count)
    if then == "softmax":
        return net.apply("softmax", node), value.softmax(-1)
    if then == "times":
        w = net.parameter(3, value.shape[-1])
        return net.apply("times", w, node), functional.linear(value, w.value)
    return node, value


@case(
    {"shapes": [(3,)], "axis": -1},
    {"shapes": [(3,), (1,), (20,)], "axis": -1},
    {"shapes": [(2, 3), (4, 3)], "axis": 0},
    {"shapes": [(2, 3), (2, 1)], "axis": 1},
    {"shapes": [(2, 1, 2, 3, 2), (2, 1, 1, 3, 2), (2, 1, 3, 3, 2)], "axis": 2},
    rows=[("time", "time"), ("row", "time"), ("sequence", "row"), ("fixed", "row")],
)
def splice(net, shapes, axis, rows):
    parts = [net.variable(*shape, axis=rows[i % 2]) for i, shape in enumerate(shapes)]
    n_rows = max(len(part.value) for part in parts)
    values = [part.value.expand(n_rows, *part.value.shape[1:]) for part in parts]
    return net.apply("splice", *parts, axis=axis), torch.cat(values, dimension(axis))


@case()
def splice_with_itself(net):
    x = net.variable(3)
    return net.apply("splice", x, x), torch.cat([x.value, x.value], 1)


@case(rows=[(2, 1, 4), (1,), (1, 1)], dim=[1, 5])
def stack(net, rows, dim):
    parts = [net.parameter(n_rows, dim) for n_rows in rows]
    return net.apply("stack", *parts), torch.cat([part.value for part in parts])


@case(
    {"size": 3},
    {"size": (2, 3), "stride": (2, 1), "padding": (1, 2)},
    {"size": (3, 2), "stride": 2, "dilation": (2, 3), "padding": 1},
    {"size": 1, "stride": 3},
)
def patches(net, **settings):
    x = net.variable(6, 7, 3)
    others = {key: value for key, value in settings.items() if key != "size"}
    columns = functional.unfold(x.value.permute(0, 3, 1, 2), settings["size"], **others)
    value = columns.unflatten(1, (3, -1)).permute(0, 3, 2, 1)
    return net.apply("patches", x, **settings), value
