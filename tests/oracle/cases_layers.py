"""The layers, against PyTorch's modules."""

import library
import torch
from registry import case
from torch import nn
from torch.nn import functional

ACTIVATIONS = {None: lambda x: x, "relu": torch.relu, "tanh": torch.tanh}
DIRECTIONS = {"forwards": 0, "backwards": 1, "both": 2}


def tensors(net, scope, *parts):
    return [net.stored(f"{scope}.{part}", scale=0.4).value for part in parts]


def tie(module, **weights):
    """Puts these in the place of the module's parameters, so that gradients reach their sources."""
    for name, value in weights.items():
        delattr(module, name)
        setattr(module, name, value)
    return module


@case(shape=[(7,), (2, 3, 7)], activation=[None, "relu"], streams=True)
def dense(net, shape, activation):
    x = net.variable(*shape)
    node = net.layer("dense", x, outputs=5, activation=activation, weights="L.W", bias="L.b")
    w, b = tensors(net, "L", "W", "b")
    return node, ACTIVATIONS[activation](functional.linear(x.value, w, b[0]))


@case()
def normalize_and_scale_likelihood(net):
    x, labels, gain = net.dense(5), net.classes(5), net.parameter(1, 5)
    z = net.apply("multiply", net.layer("normalize", x, last=library.Names(b"m", b"s")), gain)
    node = net.layer("scaled_likelihood", z, labels, last=library.Names(b"prior"))
    mean, scale, prior = (net.stored(name).value for name in ["m", "s", "prior"])
    return node, (x.value - mean) * scale * gain.value - prior.log()


@case()
def embedding(net):
    x = net.classes(11)
    node = net.layer("embedding", x, name="L", outputs=6)
    return node, functional.embedding(x.classes, *tensors(net, "L", "E"))


def run_recurrent(net, module, x, firsts, backwards):
    """`firsts` are sources of the states, or None for zeros."""
    ways, outputs = 1 + module.bidirectional, []
    for i, frames in enumerate(x.sequences):
        states = [f.value[i % len(f.value)].repeat(ways, 1, 1) for f in firsts if f] or None
        for first, end in net.windows_of(i, len(frames)):
            window = frames[first:end, None]
            given = states and (states[0] if len(firsts) == 1 else states)
            y, last = module(window.flip(0) if backwards else window, given)
            states = [state.detach() for state in (last if len(firsts) > 1 else [last])]
            outputs.append((y.flip(0) if backwards else y)[:, 0])
    return torch.cat(outputs)


def scopes(direction):
    return {"L.forwards": "", "L.backwards": "_reverse"} if direction == "both" else {"L": ""}


def in_pytorch_order(gates):
    i, g, f, o = gates.chunk(4)
    return torch.cat([i, f, g, o])


@case(direction=["forwards"], projection=[0, 3], initial=[None, "row"], streams=True)
@case(direction=["backwards", "both"], projection=[0, 3], initial=[None, "sequence"])
def lstm_layer(net, direction, projection, initial):
    x = net.variable(4)
    h, c = (initial and net.variable(size, axis=initial) for size in [projection or 7, 7])
    options = {"projection": projection, "initial_output": h, "initial_cells": c}
    node = net.layer("lstm", x, name="L", cells=7, direction=DIRECTIONS[direction], **options)
    module = nn.LSTM(4, 7, proj_size=projection, bidirectional=direction == "both").double()
    for scope, suffix in scopes(direction).items():
        w, recurrent, b = tensors(net, scope, "W", "H", "b")
        weights = {"weight_ih": w, "weight_hh": recurrent, "bias_ih": b[0], "bias_hh": 0 * b[0]}
        weights = {name: in_pytorch_order(value) for name, value in weights.items()}
        if projection:
            weights["weight_hr"] = tensors(net, scope, "P")[0]
        tie(module, **{f"{name}_l0{suffix}": value for name, value in weights.items()})
    return node, run_recurrent(net, module, x, [h, c], direction == "backwards")


@case(direction=["forwards"], initial=[None, "row"], streams=True)
@case(direction=["backwards", "both"], initial=[None, "sequence"])
def gru_layer(net, direction, initial):
    x, h = net.variable(4), initial and net.variable(7, axis=initial)
    options = {"reset_after": True, "direction": DIRECTIONS[direction], "initial_output": h}
    node = net.layer("gru", x, name="L", cells=7, **options)
    module = nn.GRU(4, 7, bidirectional=direction == "both").double()
    for scope, suffix in scopes(direction).items():
        w, b, gates, candidate, bias = tensors(
            net, scope, "W", "b", "H", "H_candidate", "b_candidate"
        )
        weights = {
            "weight_ih": w,
            "weight_hh": torch.cat([gates, candidate]),
            "bias_ih": b[0],
            "bias_hh": functional.pad(bias[0], (14, 0)),
        }
        tie(module, **{f"{name}_l0{suffix}": value for name, value in weights.items()})
    return node, run_recurrent(net, module, x, [h], direction == "backwards")


def stabilizer(net, part, is_used=True):
    return functional.softplus(tensors(net, "L", part)[0][0], beta=4) if is_used else 1


def run_by_hand(net, x, step, sizes):
    outputs = []
    for i, frames in enumerate(x.sequences):
        states = [torch.zeros(size, dtype=torch.double) for size in sizes]
        for time, frame in enumerate(frames):
            if net.starts_window(i, time):
                states = [state.detach() for state in states]
            states = step(frame, *states)
            outputs.append(states[0])
    return torch.stack(outputs)


@case(
    {"peepholes": True, "stabilize": False, "projection": 0},
    {"peepholes": False, "stabilize": True, "projection": 0},
    {"peepholes": True, "stabilize": True, "projection": 3},
    streams=True,
)
def lstm_layer_as_in_cntk(net, peepholes, stabilize, projection):
    """Here the stabilisers scale the states, as CNTK's do."""
    x = net.variable(4)
    options = {"peepholes": peepholes, "stabilize": stabilize, "projection": projection}
    node = net.layer("lstm", x, name="L", cells=5, **options)
    w, recurrent, b = tensors(net, "L", "W", "H", "b")
    pi, pf, po = (tensors(net, "L", f"peephole_{g}")[0][0] if peepholes else 0 for g in "ifo")
    p = tensors(net, "L", "P")[0] if projection else torch.eye(5, dtype=torch.double)
    of_h = stabilizer(net, "stabilizer_h", stabilize)
    of_c, of_new_c = (stabilizer(net, f"stabilizer_{s}", stabilize and peepholes) for s in "co")
    of_m = stabilizer(net, "stabilizer_p", stabilize and projection)

    def step(frame, h, c):
        zi, zg, zf, zo = (w @ frame + b[0] + recurrent @ (of_h * h)).chunk(4)
        c = (zf + pf * of_c * c).sigmoid() * c + (zi + pi * of_c * c).sigmoid() * zg.tanh()
        return [p @ (of_m * (zo + po * of_new_c * c).sigmoid() * c.tanh()), c]

    return node, run_by_hand(net, x, step, [projection or 5, 5])


@case(stabilize=[False, True], streams=True)
def gru_layer_as_in_cntk(net, stabilize):
    x = net.variable(4)
    node = net.layer("gru", x, name="L", cells=5, stabilize=stabilize)
    w, b, gates, candidate = tensors(net, "L", "W", "b", "H", "H_candidate")
    of_h = stabilizer(net, "stabilizer_h", stabilize)

    def step(frame, h):
        inputs, s = w @ frame + b[0], of_h * h
        r, z = (inputs[:10] + gates @ s).sigmoid().chunk(2)
        return [(1 - z) * (inputs[10:] + candidate @ (r * s)).tanh() + z * s]

    return node, run_by_hand(net, x, step, [5])


@case({"size": 3, "dilation": 2, "causal": True}, {"activation": "tanh"}, streams=True)
@case(
    {"size": 3, "activation": "relu"},
    {"size": 4},
    {"size": 5, "dilation": 3, "stride": 2},
    {"size": 2, "stride": 3, "causal": True},
    {"stride": 2},
)
def tdnn(net, size=1, dilation=1, stride=1, causal=False, activation=None):
    x = net.variable(4)
    options = {"size": size, "dilation": dilation, "stride": stride, "causal": causal}
    node = net.layer("tdnn", x, name="L", outputs=6, activation=activation, **options)
    w, b = tensors(net, "L", "W", "b")
    span = (size - 1) * dilation
    before = span if causal else span // 2

    def convolve(_, frames):
        padded = functional.pad(frames.T, (before, span - before))
        kernel = w.unflatten(1, (size, 4)).transpose(1, 2)
        return functional.conv1d(padded, kernel, b[0], stride, dilation=dilation).T

    return node, ACTIVATIONS[activation](net.by_window(x, convolve))


def on_images(function, images):
    """PyTorch has the channels first."""
    return function(images.movedim(-1, -3)).movedim(-3, -1)


@case(
    {"size": (3, 3), "padding": (1, 1), "activation": "relu"},
    {"size": (1, 1)},
    {"size": (3, 2), "stride": (2, 3), "padding": (1, 0)},
    {"size": (3, 2), "stride": (1, 2), "dilation": (2, 3), "padding": (2, 2)},
    height=["image", "time"],
)
def convolution(net, height, size, activation=None, **reach):
    x = net.variable(6, 7, 3) if height == "image" else net.variable(7, 3)
    options = {"outputs": 4, "size": size, "activation": activation}
    node = net.layer("convolution", x, name="L", **options, **reach)
    w, b = tensors(net, "L", "W", "b")
    kernel = w.unflatten(1, (*size, 3)).movedim(-1, 1)
    images = [x.value] if height == "image" else x.sequences
    value = [on_images(lambda v: functional.conv2d(v, kernel, b[0], **reach), s) for s in images]
    return node, ACTIVATIONS[activation](torch.cat(value))


@case(
    {"size": (2, 2), "stride": None},
    {"size": (3, 2), "stride": (2, 1)},
    {"size": (1, 3), "stride": None},
    average=[False, True],
    height=["image", "time"],
)
def pooling_layer(net, size, stride, average, height):
    x = net.variable(6, 7, 3) if height == "image" else net.variable(7, 3)
    node = net.layer("pooling", x, average=average, size=size, stride=stride)
    module = (nn.AvgPool2d if average else nn.MaxPool2d)(size, stride)
    if height == "image":
        return node, on_images(module, x.value)
    after = (0, 0, 0, 0, 0, size[0] - 1)
    padded = [functional.pad(s, after, value=0 if average else -torch.inf) for s in x.sequences]
    return node, torch.cat([on_images(module, s) for s in padded])


@case(shape=[(19,), (2, 3, 5)], epsilon=[None, 0.1], streams=True)
def layer_norm(net, shape, epsilon):
    x = net.variable(*shape)
    node = net.layer("layer_norm", x, name="L", epsilon=epsilon)
    gain, b = tensors(net, "L", "gain", "b")
    return node, functional.layer_norm(x.value, shape[-1:], gain[0], b[0], epsilon or 1e-5)


@case({"shape": (5,)}, {"shape": (2, 3, 4), "epsilon": 0.1, "momentum": 0.6}, couples=True)
def batch_norm_layer(net, shape, epsilon=None, momentum=None):
    x = net.variable(*shape)
    node = net.layer("batch_norm", x, name="L", epsilon=epsilon, momentum=momentum)
    rows = [value[0] for value in tensors(net, "L", "mean", "variance", "gain", "b")]
    channels_first = x.value.movedim(-1, 1)
    value = functional.batch_norm(
        channels_first, *rows, net.training, momentum or 0.1, epsilon or 1e-5
    )
    return node, value.movedim(1, -1)


@case(
    {"memory": None, "causal": False},
    {"memory": None, "causal": True},
    {"memory": "text", "causal": False},
    heads=[1, 4],
)
def attention_layer(net, memory, causal, heads):
    x = net.variable(8)
    m = net.variable(5, axis=memory) if memory else x
    node = net.layer("attention", x, m, name="L", heads=heads, causal=causal)
    wq, wk, wv, wo = tensors(net, "L", "query.W", "key.W", "value.W", "output.W")
    *biases, bo = (b[0] for b in tensors(net, "L", "query.b", "key.b", "value.b", "output.b"))
    module = nn.MultiheadAttention(8, heads, kdim=wk.shape[1], vdim=wv.shape[1])
    tie(module.out_proj, weight=wo, bias=bo)
    tie(module, in_proj_bias=torch.cat(biases))
    if memory:
        tie(module, q_proj_weight=wq, k_proj_weight=wk, v_proj_weight=wv)
    else:
        tie(module, in_proj_weight=torch.cat([wq, wk, wv]))

    def attend(q, k):
        hidden = torch.ones(len(q), len(k)).triu(1) > 0 if causal else None
        return module(q, k, k, attn_mask=hidden)[0]

    return node, torch.cat(list(map(attend, x.sequences, m.sequences)))


@case()
def attention_layer_of_another_width(net):
    x = net.variable(5)
    node = net.layer("attention", x, x, name="L", dim=3)

    def affine(part):
        w, b = tensors(net, "L", f"{part}.W", f"{part}.b")
        return lambda v: functional.linear(v, w, b[0])

    q, k, v, output = map(affine, ["query", "key", "value", "output"])
    found = [(q(s) @ k(s).T / 3**0.5).softmax(1) @ v(s) for s in x.sequences]
    return node, output(torch.cat(found))


@case(outputs=[5, 3])
def residual(net, outputs):
    x, w = net.variable(5), net.parameter(outputs, 5)
    node = net.layer("residual", x, net.apply("tanh", net.apply("times", w, x)), last=b"L")
    skipped = x.value if outputs == 5 else functional.linear(x.value, *tensors(net, "L", "W"))
    return node, skipped + functional.linear(x.value, w.value).tanh()


@case()
def statistics_pooling(net):
    x = net.variable(5)
    moments = [(s.mean(0), (s.var(0, unbiased=False) + 1e-5).sqrt()) for s in x.sequences]
    return net.layer("statistics_pooling", x), torch.stack([torch.cat(pair) for pair in moments])
