"""Every op and layer has PyTorch's values and gradients, on a ragged minibatch."""

import re

import judge
import library
import numpy as np
from registry import CASES

STORED = {b"parameter", b"running", b"mean", b"inverse_deviation"}


def assert_shape(net, node, value):
    """Scores and patches are given with fewer axes than they have."""
    info = net.graph.describe(node)
    if value.dim() > info.rank:
        assert info.sizes[: info.rank] == list(value.shape[1:])


def assert_stored(net, session, back_end):
    """Running statistics move as PyTorch's do, and nothing else does."""
    stored = {node for node in range(len(net.graph)) if net.graph.describe(node).op in STORED}
    assert stored == set(net.tensors)
    for node, value in net.tensors.items():
        judge.assert_close(session.get(node, value.numel()), value, back_end, "a stored value")


def assert_idle(net, session, parameters, back_end):
    """A worker without any sequence adds nothing."""
    net.run(session, [])
    assert not any(g.any() for g in judge.gradients_in_tutti(session, parameters).values())
    assert_stored(net, session, back_end)


def check_evaluation(case):
    net, node, value, _ = judge.built(case, training=False)
    assert_shape(net, node, value)
    net.dense(1)  # a batch needs a stream, even if the result is fixed
    for back_end in library.BACK_ENDS:
        session = net.run(net.open(back_end, [node]))
        judge.assert_close(session.output(0), value, back_end, "the value")
        assert_stored(net, session, back_end)
        if value.dim() == 1:
            expected = [value.sum().item(), float(net.weight or len(value))]
            judge.assert_close(session.score(), np.array(expected), back_end, "sum and weight")


def check_training(case):
    """Whether the node is an output changes what is fused, and which memory is shared."""
    net, node, value, _ = judge.built(case, training=True)
    if not value.requires_grad:
        return
    loss, loss_value = net.project(node, value)
    expected = judge.gradients_in_pytorch(net, loss_value)
    for back_end in library.BACK_ENDS:
        for outputs in [loss], [loss, node]:
            session = net.run(net.open(back_end, outputs))
            judge.assert_close(session.output(0), loss_value, back_end, "the loss")
            found = judge.gradients_in_tutti(session, expected)
            judge.assert_gradients(net, found, expected, back_end)
            assert_stored(net, session, back_end)
        judge.assert_close(session.output(1), value, back_end, "the value in training")
        assert_idle(net, session, expected, back_end)


@judge.each_case()
def test_values_and_gradients(case):
    check_evaluation(case)
    check_training(case)


def test_every_op_and_layer_has_a_case():
    ops, layers = set(), set()
    for case in CASES:
        net, _, _, used = judge.built(case, training=False)
        ops |= used
        layers |= net.layers
    assert ops == set(library.op_names())
    header = (library.ROOT / "include" / "tutti" / "layers.h").read_text()
    assert layers == set(re.findall(r"tutti_layer_(\w+)\(", header))
