"""An exported model in ONNX Runtime, called as docs/export.md says."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from harness import tutti

TOLERANCE = 1e-4
LENGTHS, BATCHES, CHUNKS = (1, 7, 1000), (1, 3), (1, 16, 17)


def assert_close(found, expected, what=""):
    """Within 1e-4, or of values beyond 1 within that part of the largest."""
    assert found.size == expected.size, what
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    np.testing.assert_allclose(found.ravel(), expected.ravel(), 0, TOLERANCE * scale, err_msg=what)


def padded(sequences):
    """With NaN, which nothing may let through."""
    shape = len(sequences), max(1, *map(len, sequences)), *sequences[0].shape[1:]
    batch = np.full(shape, np.nan, np.float32)
    for row, sequence in zip(batch, sequences, strict=True):
        row[: len(sequence)] = sequence
    return batch


def operators(graph):
    bodies = [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
    return {node.op_type for node in graph.node}.union(*map(operators, bodies))


class Exported:
    def __init__(self, path):
        self.path, self.model = path, onnx.load(path)
        onnx.checker.check_model(self.model, full_check=True)
        assert [(opset.domain, opset.version) for opset in self.model.opset_import] == [("", 17)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.inputs = {port.name: port for port in self.session.get_inputs()}
        self.outputs = {port.name: port for port in self.session.get_outputs()}
        self.metadata = self.session.get_modelmeta().custom_metadata_map
        self.operators = operators(self.model.graph)

    def run(self, feed):
        """The outputs by name, each of the shape that the model declares."""
        values = dict(zip(self.outputs, self.session.run(None, feed), strict=True))
        sizes = {}
        for name, value in (feed | values).items():
            declared = (self.inputs | self.outputs)[name].shape
            for size, wanted in zip(value.shape, declared, strict=True):
                assert size == (sizes.setdefault(wanted, size) if type(wanted) is str else wanted)
        return values

    def __call__(self, feed):
        """The first output."""
        return next(iter(self.run(feed).values()))

    def first_state(self, batch):
        return {
            name: np.zeros(
                [batch if n == "batch" else 0 if type(n) is str else n for n in port.shape],
                np.int64 if "int64" in port.type else np.float32,
            )
            for name, port in self.inputs.items()
            if name.startswith("state.")
        }

    def stream(self, streamed, chunk, whole=None, flushes=False):
        """The first output of each call. With `flushes`, the last call has no frames."""
        batch, length = next(iter(streamed.values())).shape[:2]
        state, results = self.first_state(batch), []
        starts = [*range(0, length, chunk), *[length] * flushes]
        for start in starts:
            feed = {name: value[:, start : start + chunk] for name, value in streamed.items()}
            is_last = {"is_last": np.array([start == starts[-1]])}
            values = self.run(feed | (whole or {}) | is_last | state)
            state = {name: values[f"next_{name}"] for name in state}
            results.append(next(iter(values.values())))
        return results

    def reference(self, kind):
        paths = self.path.with_suffix(".reference").glob(f"{kind}_*.pb")
        paths = sorted(paths, key=lambda path: int(path.stem.split("_")[1]))
        return {t.name: numpy_helper.to_array(t) for t in map(onnx.load_tensor, map(str, paths))}

    def check_reference(self):
        inputs, outputs = self.reference("input"), self.reference("output")
        assert list(inputs) == list(self.inputs)
        assert list(outputs) == [name for name in self.outputs if not name.startswith("next_state")]
        found = self.run(inputs)
        for name, expected in outputs.items():
            assert found[name].shape == expected.shape
            assert_close(found[name], expected, f"the reference of {name}")


def export(model, path, *flags):
    result = tutti("export", model, path, *flags)
    assert result.stdout == ""
    exported = Exported(path)
    exported.check_reference()
    return exported
