"""ONNX Runtime gives tutti's values for every case: in batches, with padding, and in chunks."""

import itertools
import re
from ctypes import POINTER, byref, c_bool, c_size_t, c_void_p

import judge
import library
import numpy as np
import pytest
from registry import CASES

from exported import BATCHES, CHUNKS, LENGTHS, Exported, assert_close, padded

REFUSED = {"ctc", "edit_distance"}
FLOAT32 = 0

Options = library.structure(
    nodes=POINTER(library.c_node),
    n_nodes=c_size_t,
    waveform=c_bool,
    streaming=c_bool,
    lengths=c_bool,
    listener=c_void_p,
    user=c_void_p,
)


def as_dense(stream, rows):
    if rows.ndim == 1:
        return np.eye(stream.dim, dtype=np.float32)[rows]
    if not stream.n_nonzeros:
        return rows
    indices, values = np.hsplit(rows, 2)
    return (np.eye(stream.dim, dtype=np.float32)[indices.astype(int)] * values[..., None]).sum(1)


class Subject:
    """A case's node in tutti, fed with rows that are drawn from the case's own."""

    def __init__(self, case, folder):
        self.net, node, _, self.ops = judge.built(case, training=False)
        self.net.dense(1)  # a batch needs a stream, even if the result is fixed
        self.node, self.path, graph = int(node), folder / "case.onnx", self.net.graph
        self.info, self.random = graph.describe(node), np.random.default_rng(0)
        self.session = self.net.open("tuned", [node])
        for stored, values in self.net.initial.items():  # so that statistics count as measured
            array = library.address(values), c_size_t(values.size), FLOAT32
            library.check(library.c.tutti_model_set(self.session.model, stored, *array))
        names = [stream.name.decode() for stream in self.net.streams]
        self.axes = {name: graph.describe(graph.find(name)).axis.decode() for name in names}
        self.has_frames = self.info.axis not in (None, b"sequence")

    def export(self, **flags):
        options = Options(library.array(library.c_node, [self.node]), 1, **flags)
        path = bytes(self.path)
        library.check(library.c.tutti_model_export_onnx(self.session.model, path, byref(options)))
        exported = Exported(self.path)
        exported.check_reference()
        return exported

    def draw(self, exported, lengths):
        """A feed for the lengths along each axis, and what tutti makes of it."""
        lengths = lengths | {"sequence": [1] * len(lengths["time"])}
        feed, streams = {}, []
        for stream, (name, axis) in zip(self.net.streams, self.axes.items(), strict=True):
            rows = np.concatenate(stream.sequences)
            streams.append([rows[self.random.integers(len(rows), size=n)] for n in lengths[axis]])
            batch = padded([as_dense(stream, sequence) for sequence in streams[-1]])
            feed[name] = batch[:, 0] if axis == "sequence" else batch
            feed[f"{name}.lengths"] = np.array(lengths[axis])
        self.session.run([(i, 0, 0) for i in range(len(lengths["time"]))], 0, streams)
        return {k: v for k, v in feed.items() if k in exported.inputs}, self.session.output(0)


def alike(length, batch):
    return {"time": [length] * batch, "text": [5] * batch, "tokens": [2] * batch}


def check_whole(subject, lengths):
    exported = subject.export()
    for length, batch in itertools.product(lengths, BATCHES):
        feed, expected = subject.draw(exported, alike(length, batch))
        assert_close(exported(feed), expected, f"{batch} x {length}")
    return exported


def check_padded(subject):
    exported = subject.export(lengths=True)
    lengths = {"time": [3, 18, 0, 1, 7], "text": [2, 0, 4, 9, 1], "tokens": [1, 2, 0, 0, 1]}
    feed, expected = subject.draw(exported, lengths)
    found, *counts = exported.run(feed).values()
    if subject.has_frames:
        is_frame = np.arange(found.shape[1]) < counts[0][:, None]
        assert not found[~is_frame].any()
        found = found[is_frame]
    assert_close(found, expected, "with padding")


def check_streamed(subject, exported):
    axes = [subject.axes[name] for name in exported.inputs if name in subject.axes]
    axis = subject.info.axis.decode() if subject.has_frames else None
    axis = axis or next(other for other in axes if other != "sequence")
    feed, expected = subject.draw(exported, alike(7, 3) | {axis: [36] * 3})
    streamed = {name: feed.pop(name) for name in list(feed) if subject.axes[name] == axis}
    for chunk in CHUNKS:
        parts = exported.stream(streamed, chunk, feed, flushes=chunk == 16)
        found = np.concatenate(parts, axis=1) if subject.has_frames else parts[-1]
        assert_close(found, expected, f"in chunks of {chunk}")


def needs_the_end(subject, node):
    """Judged apart from the exporter."""
    info = subject.net.graph.describe(node)
    settings = {s.name: s.values[0] for s in info.settings[: info.n_settings]}
    if info.op == b"future_value":
        return "placeholder" in subject.ops
    if info.op == b"attention":
        return not settings[b"causal"]
    return settings.get(b"backwards") or info.axis == b"sequence"


def check_stream(subject, case):
    try:
        exported = subject.export(streaming=True)
    except library.TuttiError as error:
        assert "cannot be streamed" in str(error) and not case.streams
        assert needs_the_end(subject, subject.net.graph.find(str(error).split("'")[1]))
    else:
        check_streamed(subject, exported)


def check_case(case, folder):
    subject = Subject(case, folder)
    if subject.ops & REFUSED:
        with pytest.raises(library.TuttiError, match=r"node '.*' \(\w+\): ONNX has no operator"):
            subject.export()
        return
    # Some random loops are chaotic, so that rounding grows without bound.
    exported = check_whole(subject, (1, 7, 20) if case.name.startswith("random_loop") else LENGTHS)
    if any(subject.axes[name] != "sequence" for name in exported.inputs):
        check_padded(subject)
        check_stream(subject, case)


def sample_of_cases():
    """Each value of each argument once, and one seed."""
    chosen, seen = set(), set()
    for case in CASES:
        values = {(case.build, k, str(v)) for k, v in case.arguments.items() if k != "seed"}
        if (values | {case.build}) - seen:
            chosen.add(case)
        seen |= values | {case.build}
    return chosen


SAMPLE = sample_of_cases()


@judge.each_case(lambda case: case in SAMPLE)
def test_case(case, tmp_path):
    check_case(case, tmp_path)


@pytest.mark.long
@judge.each_case(lambda case: case not in SAMPLE)
def test_other_case(case, tmp_path):
    check_case(case, tmp_path)


def test_every_op_and_layer_is_exported_or_refused():
    built = [judge.built(case, training=False) for case in SAMPLE]
    exported = [(net.layers, ops) for net, _, _, ops in built if not ops & REFUSED]
    layers, ops = (set().union(*sets) for sets in zip(*exported, strict=True))
    assert ops | REFUSED == set(library.op_names())
    header = (library.ROOT / "include" / "tutti" / "layers.h").read_text()
    assert layers == set(re.findall(r"tutti_layer_(\w+)\(", header))
    manual = (library.ROOT / "docs" / "export.md").read_text()
    assert all(f"`{op}`" in manual for op in REFUSED)
