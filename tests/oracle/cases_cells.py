"""The recurrent ops. A cell is written down once, and built in three ways: under PyTorch's
autograd, as a loop of plain ops around past_value or future_value, and as the fused op."""

import torch
from registry import case


class TorchOps:
    """What a cell needs, on tensors."""

    plus, minus, multiply = torch.add, torch.sub, torch.mul
    sigmoid, tanh = torch.sigmoid, torch.tanh

    @staticmethod
    def of(variable):
        return None if variable is None else variable.value

    @staticmethod
    def times(w, x):
        return x @ w.T

    @staticmethod
    def parts(x, count):
        return x.chunk(count, 1)


class GraphOps:
    """The same on nodes."""

    def __init__(self, net):
        self.net = net

    def __getattr__(self, op):
        return lambda *inputs: self.net.apply(op, *inputs)

    @staticmethod
    def of(variable):
        return variable

    def parts(self, x, count):
        size = self.net.graph.describe(x).dim // count
        return [self.net.apply("slice", x, first=i * size, count=size) for i in range(count)]


class Cell:
    """`sizes` are those of its states. A step takes and gives them all, the output first."""

    def __init__(self, net, sizes, initial):
        self.sizes = sizes
        is_node = isinstance(initial, str)
        self.initial = 0 if is_node else initial
        self.firsts = [net.variable(size, axis=initial) if is_node else None for size in sizes]

    def first_states(self, sequence):
        return [
            torch.full((1, size), self.initial, dtype=torch.double)
            if first is None
            else first.value[None, sequence % len(first.value)]
            for size, first in zip(self.sizes, self.firsts, strict=True)
        ]

    def expected(self, net, backwards):
        outputs = []
        for i, frames in enumerate(self.x.sequences):
            states, found = self.first_states(i), []
            for time, frame in enumerate((frames.flip(0) if backwards else frames).split(1)):
                if net.starts_window(i, time):
                    states = [state.detach() for state in states]
                states = self.step(TorchOps, frame, *states)
                found.append(states[0])
            outputs += reversed(found) if backwards else found
        return torch.cat(outputs)

    def loop(self, net, backwards):
        holders = [net.apply("placeholder", self.x, shape=size) for size in self.sizes]
        delay = "future_value" if backwards else "past_value"
        before = [
            net.apply(delay, holder, first, initial=self.initial)
            for holder, first in zip(holders, self.firsts, strict=True)
        ]
        states = self.step(GraphOps(net), self.x, *before)
        for holder, state in zip(holders, states, strict=True):
            net.graph.bind(holder, state)
        return states[0]

    def result(self, net, form, backwards):
        return getattr(self, form)(net, backwards), self.expected(net, backwards)


class Lstm(Cell):
    def __init__(self, net, cells, outputs, peepholes, initial):
        super().__init__(net, [outputs or cells, cells], initial)
        self.x = net.variable(4 * cells)
        self.recurrent = net.parameter(4 * cells, outputs or cells, scale=0.4)
        self.projection = net.parameter(outputs, cells, scale=0.4) if outputs else None
        self.peepholes = [net.parameter(1, cells, scale=0.5) if peepholes else None for _ in "ifo"]

    def step(self, o, x, h, c):
        def gate(z, peephole, state):
            return o.sigmoid(o.plus(z, o.multiply(o.of(peephole), state)) if peephole else z)

        zi, zg, zf, zo = o.parts(o.plus(x, o.times(o.of(self.recurrent), h)), 4)
        i, f = gate(zi, self.peepholes[0], c), gate(zf, self.peepholes[1], c)
        c = o.plus(o.multiply(f, c), o.multiply(i, o.tanh(zg)))
        m = o.multiply(gate(zo, self.peepholes[2], c), o.tanh(c))
        return [o.times(o.of(self.projection), m) if self.projection else m, c]

    def fused(self, net, backwards):
        inputs = [self.x, self.recurrent, self.projection, *self.peepholes, *self.firsts]
        return net.apply("lstm", *inputs, backwards=backwards, initial=self.initial)


class Gru(Cell):
    def __init__(self, net, cells, reset_after, extras, initial):
        super().__init__(net, [cells], initial)
        self.x, self.reset_after = net.variable(3 * cells), reset_after
        self.recurrent = net.parameter(2 * cells, cells, scale=0.4)
        self.candidate = net.parameter(cells, cells, scale=0.4)
        self.bias = net.parameter(1, cells) if extras and reset_after else None
        self.scale = net.parameter(1, 1, scale=0.3, positive=True) if extras else None

    def step(self, o, x, h):
        s = o.multiply(h, o.of(self.scale)) if self.scale else h
        xr, xz, xn = o.parts(x, 3)
        hr, hz = o.parts(o.times(o.of(self.recurrent), s), 2)
        r, z = o.sigmoid(o.plus(xr, hr)), o.sigmoid(o.plus(xz, hz))
        if self.reset_after:
            u = o.times(o.of(self.candidate), s)
            u = o.multiply(r, o.plus(u, o.of(self.bias)) if self.bias else u)
        else:
            u = o.times(o.of(self.candidate), o.multiply(r, s))
        n = o.tanh(o.plus(xn, u))
        return [o.plus(n, o.multiply(z, o.minus(s, n)))]

    def fused(self, net, backwards):
        inputs = [self.x, self.recurrent, self.candidate, self.bias, self.scale, *self.firsts]
        settings = {"reset_after": self.reset_after, "initial": self.initial}
        return net.apply("gru", *inputs, backwards=backwards, **settings)


FORMS = ["fused", "loop"]
LSTMS = [
    {"cells": 1, "outputs": 0, "peepholes": False, "initial": 0},
    {"cells": 19, "outputs": 0, "peepholes": True, "initial": 0.1},
    {"cells": 5, "outputs": 3, "peepholes": False, "initial": "row"},
    {"cells": 4, "outputs": 6, "peepholes": True, "initial": "sequence"},
]
GRUS = [
    {"cells": 1, "reset_after": 0, "extras": False, "initial": 0},
    {"cells": 19, "reset_after": 1, "extras": False, "initial": 0.1},
    {"cells": 5, "reset_after": 0, "extras": True, "initial": "row"},
    {"cells": 4, "reset_after": 1, "extras": True, "initial": "sequence"},
]


@case(*LSTMS, form=FORMS, backwards=[0], streams=True)
@case(*LSTMS, form=FORMS, backwards=[1])
def lstm(net, form, backwards, **options):
    return Lstm(net, **options).result(net, form, backwards)


@case(*GRUS, form=FORMS, backwards=[0], streams=True)
@case(*GRUS, form=FORMS, backwards=[1])
def gru(net, form, backwards, **options):
    return Gru(net, **options).result(net, form, backwards)
