"""How the sequences are put into minibatches does not change what is computed for them."""

import judge
import library
import numpy as np
import pytest
from network import LENGTHS, Network, Piece, whole

UTTERANCES = range(len(LENGTHS["time"]))


def assert_same(found, expected):
    """cuBLASLt picks its order of addition by the number of rows."""
    if library.GPU:
        judge.assert_close(found, expected, "tuned", "the value")
    else:
        assert np.array_equal(found, expected)


@judge.each_case()
def test_a_sequence_has_the_same_bits_alone_and_among_others(case):
    """In training, where dropout and noise are on. One program serves all these minibatches."""
    net, node, _, _ = judge.built(case, training=not case.couples)
    if net.graph.describe(node).rows:
        return
    session = net.open("tuned", [net.variable(1), node])
    alone = [net.run(session, whole([i])).output(1) for i in UTTERANCES]
    for order in UTTERANCES, [4, 1, 6], [5, 5, 0, 3, 2]:
        together = net.run(session, whole(order)).output(1)
        assert_same(together, np.concatenate([alone[i] for i in order]))


def cut_into_windows(length, n_slots):
    """Each slot holds one utterance after another, so most start in the middle of a window."""
    windows, filled = {}, [0] * n_slots
    for utterance, n_frames in enumerate(LENGTHS["time"]):
        slot, first = filled.index(min(filled)), 0
        while first < n_frames:
            window, used = divmod(filled[slot], length)
            end = min(n_frames, first + length - used)
            windows.setdefault(window, []).append(Piece(utterance, slice(first, end), slot))
            filled[slot] += end - first
            first = end
    return [sorted(windows[i], key=lambda piece: piece.slot) for i in sorted(windows)]


def run_windows(net, session, output, expected_gradients):
    """Returns that output in the order of whole utterances, and the sum of the gradients."""
    frames, gradients = {}, dict.fromkeys(expected_gradients, 0)
    for pieces in net.windows:
        places = [(p.utterance, t) for p in pieces for t in range(p.frames.start, p.frames.stop)]
        rows = net.run(session, pieces).output(output).reshape(len(places), -1)
        frames.update(zip(places, rows, strict=True))
        for node, gradient in judge.gradients_in_tutti(session, expected_gradients).items():
            gradients[node] += gradient
    return np.concatenate([frames[place] for place in sorted(frames)]), gradients


def can_be_truncated(case):
    return case.streams and case.arguments.get("initial") != "sequence"


@judge.each_case(can_be_truncated)
@pytest.mark.parametrize(("length", "n_slots"), [(1, 3), (2, 2), (5, 2), (16, 1)])
def test_windows_give_the_same_values_and_stop_the_gradients(case, length, n_slots):
    uncut, uncut_node, _, _ = judge.built(case, training=False)
    net = Network(training=True, windows=cut_into_windows(length, n_slots))
    node, value = case.build(net, **case.arguments)
    loss, loss_value = net.project(node, value)
    expected = judge.gradients_in_pytorch(net, loss_value)
    for back_end in library.BACK_ENDS:
        at_once = uncut.run(uncut.open(back_end, [uncut_node])).output(0)
        evaluated, _ = run_windows(net, net.open(back_end, [node], training=False), 0, {})
        trained, gradients = run_windows(net, net.open(back_end, [loss, node]), 1, expected)
        assert_same(evaluated, at_once)
        assert_same(trained, at_once)
        judge.assert_gradients(net, gradients, expected, back_end)
