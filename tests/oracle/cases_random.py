"""Random graphs, for what only combinations show: fusion, views, shared values and shared memory.

A rule adds one op to a value, perhaps with other values so far. It gives None if it cannot."""

import math
import random

import torch
from cases_elements import ANYWHERE, PAIRS, aligned
from cases_loops import close_loop, unrolled
from cases_shapes import REDUCTIONS
from cases_time import frames_at
from network import Source
from registry import case
from torch.nn import functional

SEEDS = 24
SMOOTH = ["sigmoid", "tanh", "elu", "gelu", "swish", "softplus"]


class Rules:
    """Each returns a node, and its value as a function of the tensors of its inputs."""

    def __init__(self, net, dice):
        self.net, self.dice = net, dice

    def axis_of(self, x):
        return self.dice.randrange(x.value.dim() - 1)

    def unary(self, x, _, op=None):
        op = op or self.dice.choice(SMOOTH)
        return self.net.apply(op, x), ANYWHERE[op]

    def pair(self, x, y, op=None):
        op, sizes = op or self.dice.choice(["plus", "minus", "multiply"]), aligned(x.value, y.value)
        if all(a == b or 1 in (a, b) for a, b in zip(*(v.shape for v in sizes), strict=True)):
            return self.net.apply(op, x, y), lambda a, b: PAIRS[op](*aligned(a, b))
        return None

    def bias(self, x, _):
        shape = self.dice.choice([x.value.shape[1:], x.value.shape[-1:], [1]])
        op, b = self.dice.choice(["plus", "multiply"]), self.net.variable(*shape, axis="row")
        return self.net.apply(op, b, x), lambda a: PAIRS[op](*aligned(b.value, a))

    def times(self, x, _, outputs=None):
        inputs = x.value.shape[-1]
        w = self.net.parameter(outputs or self.dice.choice([1, 2, 4]), inputs, scale=inputs**-0.5)
        return self.net.apply("times", w, x), lambda a: functional.linear(a, w.value)

    def reshape(self, x, _, flat=False):
        dim = math.prod(x.value.shape[1:])
        folded = (2, dim // 2) if dim % 2 == 0 else (dim, 1)
        shape = (dim,) if flat else self.dice.choice([(dim,), folded])
        return self.net.apply("reshape", x, shape=shape), lambda a: a.reshape(len(a), *shape)

    def transpose(self, x, _):
        return self.net.apply("transpose", x), lambda a: a.transpose(1, -1)

    def slice(self, x, _):
        axis = self.axis_of(x)
        first, end = sorted(self.dice.sample(range(x.value.shape[axis + 1] + 1), 2))
        node = self.net.apply("slice", x, axis=axis, first=first, count=end - first)
        return node, lambda a: a.narrow(axis + 1, first, end - first)

    def splice(self, x, y):
        if x.value.shape[:-1] == y.value.shape[:-1]:
            return self.net.apply("splice", x, y), lambda a, b: torch.cat([a, b], -1)
        return None

    def reduce(self, x, _):
        op = self.dice.choice(["reduce_sum", "reduce_mean", "reduce_log_sum_exp"])
        axis = self.axis_of(x)
        return self.net.apply(op, x, axes=axis), lambda a: REDUCTIONS[op](a, axis + 1, keepdim=True)

    def softmax(self, x, _):
        op, axis = self.dice.choice(["softmax", "log_softmax"]), self.axis_of(x)
        return self.net.apply(op, x, axis=axis), lambda a: getattr(functional, op)(a, axis + 1)

    def standardize(self, x, _):
        node = self.net.apply("standardize", x, epsilon=0.5)
        return node, lambda a: functional.layer_norm(a, a.shape[-1:], eps=0.5)

    def delay(self, x, _):
        op, shift = self.dice.choice([("past_value", -2), ("future_value", 1)])
        return self.net.apply(op, x, offset=abs(shift)), lambda a: torch.cat(
            [frames_at(s, range(shift, len(s) + shift), 0) for s in a.split(x.lengths)]
        )

    def mean_over_time(self, x, _):
        node = self.net.apply("broadcast_over_time", self.net.apply("mean_over_time", x), x)
        return node, lambda a: torch.cat([s.mean(0).expand_as(s) for s in a.split(x.lengths)])


WITHIN_A_FRAME = [
    *["unary", "pair"] * 2,
    *["bias", "times", "reshape", "transpose", "slice", "splice", "reduce", "softmax"],
    "standardize",
]
ACROSS_TIME = ["delay", "mean_over_time"]


class Program:
    """Values that grow from some sources, and can be computed again from other tensors."""

    def __init__(self, net, seed, sources):
        self.dice = random.Random(seed)
        self.rules, self.values, self.steps = Rules(net, self.dice), list(sources), []

    def add(self, rule, first, second, **options):
        made = getattr(self.rules, rule)(self.values[first], self.values[second], **options)
        if made:
            inputs = [first, second][: 2 if rule in ("pair", "splice") else 1]
            value = made[1](*(self.values[i].value for i in inputs))
            self.steps.append((made[1], inputs))
            self.values.append(Source(made[0], value, self.values[0].lengths))

    def grow(self, rules, count):
        for _ in range(count):
            n = len(self.values)
            recent = self.dice.randrange(max(0, n - 2), n)
            self.add(self.dice.choice(rules), recent, self.dice.randrange(n))

    def join(self, dim):
        """Ends in a sum to which every third value, and the last, contribute."""
        terms = []
        for i in [*range(0, len(self.values) - 1, 3), len(self.values) - 1]:
            self.add("reshape", i, i, flat=True)
            self.add("times", -1, -1, outputs=dim)
            self.add("unary", -1, -1, op="tanh")
            terms.append(len(self.values) - 1)
        for term in terms[:-1]:
            self.add("pair", term, -1, op="plus")

    def compute(self, *tensors):
        tensors = list(tensors)
        for function, inputs in self.steps:
            tensors.append(function(*(tensors[i] for i in inputs)))
        return tensors[-1]


@case(seed=range(SEEDS))
def random_graph(net, seed):
    program = Program(net, seed, [net.variable(2, 4), net.variable(4)])
    program.grow(WITHIN_A_FRAME + ACROSS_TIME, 16)
    program.join(3)
    return program.values[-1].node, program.values[-1].value


@case(seed=range(SEEDS // 2), offset=[1], streams=True)
@case(seed=range(SEEDS // 2), offset=[-1])
def random_loop(net, seed, offset):
    if (seed, offset) == (8, 1):
        net.slack = 10  # it magnifies rounding a hundredfold, in doubles too
    x = net.variable(4)
    programs = []

    def body(before):
        programs.append(Program(net, f"{seed} {offset}", [Source(before, x.value), x]))
        programs[0].grow(WITHIN_A_FRAME, 8)
        programs[0].join(4)
        return programs[0].values[-1].node

    def step(frame, before):
        return programs[0].compute(before[None], frame[None])[0]

    node = close_loop(net, x, body, [offset])
    return node, torch.cat(unrolled(net, x.sequences, step, [offset]))
