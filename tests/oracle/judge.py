"""All the cases, and the comparisons that the tests share."""

import functools
import importlib
from pathlib import Path

import numpy as np
import pytest
import torch
from network import Network
from registry import CASES

TOLERANCES = {"tuned": 1e-4, "reference": 1e-9}

torch.set_num_threads(1)
for path in sorted(Path(__file__).parent.glob("cases_*.py")):
    importlib.import_module(path.stem)


@functools.cache
def built(case, training):
    """The network, the case's node and value, and the ops it used. Tests may add to the network."""
    net = Network(training)
    node, value = case.build(net, **case.arguments)
    return net, node, value, {net.graph.describe(i).op.decode() for i in range(len(net.graph))}


def each_case(wanted=lambda case: True):
    return pytest.mark.parametrize("case", list(filter(wanted, CASES)), ids=lambda case: case.name)


def assert_close(found, expected, back_end, what, slack=1):
    """Relative to the largest expected value. The floor is for those that cancel to 0."""
    expected = np.ravel(expected.detach() if torch.is_tensor(expected) else expected)
    assert found.shape == expected.shape, what
    error = np.abs(found - expected).max() / max(np.abs(expected).max(), 0.05)
    assert error <= slack * TOLERANCES[back_end], f"{what} on the {back_end} back end"


def gradients_in_pytorch(net, loss):
    """By node, for every parameter."""
    parameters = {node: value for node, value in net.tensors.items() if value.requires_grad}
    found = torch.autograd.grad(loss.sum(), list(parameters.values()), allow_unused=True)
    return {
        node: torch.zeros_like(value) if gradient is None else gradient
        for (node, value), gradient in zip(parameters.items(), found, strict=True)
    }


def gradients_in_tutti(session, expected):
    return {node: session.get(node, g.numel(), gradient=True) for node, g in expected.items()}


def assert_gradients(net, found, expected, back_end):
    for node, gradient in expected.items():
        name = net.graph.describe(node).name.decode()
        assert_close(found[node], gradient, back_end, f"the gradient by '{name}'", net.slack)
