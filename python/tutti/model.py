"""Running a network, on this worker alone."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _building, _feeding, _transfer, job
from ._c import check, create, encode, ffi, lib
from ._devices import Device, lone_model_options
from ._feeding import Data, Feeder
from ._options import Options
from ._saving import Promise, describe
from ._stopping import run_stoppable
from .errors import UsageError
from .events import Figures, Listener
from .functions import Function
from .graph import Node, Parameter, Stored, ancestry, check_nodes, needed_inputs
from .readers import Path, Reader


def _default_threads() -> int:
    """Joining a launcher's job is collective, so a model does not do it."""
    own = job.opened()
    if own is None and not lib.tutti_job_launched_workers() and "PMIX_RANK" not in os.environ:
        own = job.current()
    return own.threads if own and own.pid == os.getpid() else 1


def _only_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


class _Inference:
    """A handle of the library's, which serves one thread at a time."""

    def __init__(self, model: Model, streams: bool) -> None:
        self.pid = os.getpid()
        self._outputs, self._feeder = model.outputs, model._feeder
        nodes = [model._numbers[node] for node in model.outputs]
        threads = None if self.pid == model._pid else 1  # OpenMP's threads do not survive a fork
        fields = {"nodes": nodes, "threads": threads, "streams": streams}
        options = Options("tutti_inference_options", fields)
        handle = create(
            "tutti_inference *", lib.tutti_inference_create, model._handle, options.pointer
        )
        self.handle = ffi.gc(handle, lib.tutti_inference_destroy)

    def run(self, data: Data) -> Any:
        given = self._feeder.resolve(data)
        single = [node for node, values in given.items() if _feeding.is_one_sequence(node, values)]
        items = {
            node: [values] if node in single else _feeding.as_items(values, node.name)
            for node, values in given.items()
        }
        batch = self._feeder.batch(items)
        arrays = create("tutti_array *", lib.tutti_inference_run, self.handle, batch.pointer)
        results = [_feeding.shaped(node, arrays[i]) for i, node in enumerate(self._outputs)]
        return _only_or_all([r[0] if single and isinstance(r, list) else r for r in results])


class Model:
    """Some outputs, with all that they depend on. It shares its values with their trainers.

    Call it with a dict from inputs, or their names, to arrays; or with an array for each input. It
    returns the value of its output, or a list with that of each. Several threads may do so at once.

    Attributes:
        outputs: What it computes.
        inputs: What those need.
        loss: Of the trainer that saved a loaded model, or else None.
        metric: Likewise.
    """

    def __init__(
        self,
        outputs: Node | Iterable[Node],
        *,
        precision: str = "float",
        device: Device = "cpu",
        threads: int | None = None,
    ) -> None:
        nodes = check_nodes(outputs, "a model")
        network = _building.Network(nodes, dict.fromkeys(nodes[:1], "output"))
        network.mark(nodes, "output")
        handle = network.create_model(
            lone_model_options(precision, device, threads or _default_threads())
        )
        self._adopt(handle, network.numbers, network.names, nodes)

    def _adopt(
        self, handle: Any, numbers: dict[Node, int], names: dict[Node, str], outputs: list[Node]
    ) -> None:
        self.outputs = outputs
        self.inputs = needed_inputs(outputs)
        self.loss: Node | None = None
        self.metric: Node | None = None
        self._handle, self._numbers, self._names = handle, numbers, names
        self._feeder = Feeder({node: names[node] for node in self.inputs})
        self._pid = os.getpid()
        self._idle: list[_Inference] = []

    @property
    def parameters(self) -> list[Parameter]:
        """All that it holds."""
        return [node for node in self._numbers if isinstance(node, Parameter)]

    @property
    def nodes(self) -> dict[str, Node]:
        """All its nodes, by the names that they have in its file."""
        return {name: node for node, name in self._names.items()}

    def __call__(self, *data: Any) -> Any:
        """Sequences go in and come out as lists of arrays, or one of them as a bare array."""
        named = self._name(data)
        try:
            inference = self._idle.pop()
        except IndexError:
            inference = _Inference(self, streams=False)
        if inference.pid != os.getpid():
            inference = _Inference(self, streams=False)
        result = inference.run(named)
        self._idle.append(inference)
        return result

    def _name(self, data: tuple[Any, ...]) -> Data:
        if len(data) == 1 and isinstance(data[0], Mapping):
            if data[0] or not self.inputs:
                return data[0]
        elif len(data) == len(self.inputs):
            return dict(zip(self.inputs, data, strict=True))
        names = ", ".join(repr(self._names[node]) for node in self.inputs)
        raise UsageError(f"the model takes an array for each of its inputs: {names or 'none'}")

    def load_layers(
        self,
        path: Path,
        *,
        load: _transfer.Patterns = (),
        replace: _transfer.Patterns = (),
        rename: Mapping[str, str] | None = None,
    ) -> None:
        """Takes values by name from a model, a checkpoint, or PyTorch's safetensors.

        Args:
            path: Of that file.
            load: Layers that it must have, as patterns such as "encoder" or "lstm*". By default,
                whatever it has.
            replace: Layers that are not loaded.
            rename: From names in the file to names here.
        """
        _transfer.load_layers(self._handle, once_written(path), load, replace, rename)

    def export_safetensors(self, path: Path) -> None:
        """Writes its values as a state dict for PyTorch. Only worker 0 does so."""
        encoded = encode(path, "a path")
        if not lib.tutti_job_launched_workers() or job.rank() == 0:
            _transfer.export_safetensors(self._handle, encoded)

    def stream(self) -> Stream:
        """For sequences that arrive in chunks. No output may need later frames."""
        return Stream(self)

    def evaluate(self, data: Reader | Data) -> Figures:
        """Collective. The loss and metric of a loaded model, on a reader or on arrays."""
        scores = [node for node in (self.loss, self.metric) if node]
        if self.loss is None:
            raise UsageError("only a model that a trainer saved has a loss; use Trainer.evaluate")
        if isinstance(data, Reader):
            numbers = {self._names[node]: self._numbers[node] for node in scores}
            return evaluate_on_reader(self._handle, numbers, bool(self.metric), data, [])
        inputs = [node for node in ancestry(scores) if node.op == "input"]
        items = Feeder({node: self._names[node] for node in inputs}).items(data)
        means = [float(mean) for mean in Function(inputs, scores)(items)]
        samples = int(_feeding.count_samples(items).sum())
        named = {self._names[node]: mean for node, mean in zip(scores, means, strict=True)}
        return Figures(
            samples, means[0], [*means, math.nan][1], describe(self._handle).steps, named
        )

    def save(self, path: Path) -> None:
        """Writes one file, which appears whole or not at all. Only worker 0 does so."""
        encoded = encode(path, "a path")
        if not lib.tutti_job_launched_workers() or job.rank() == 0:
            check(lib.tutti_model_save(self._handle, encoded))
        else:
            job.current().promise(encoded, self._handle, math.inf)

    def export_onnx(
        self, path: Path, *, waveform: bool = False, streaming: bool = False, lengths: bool = False
    ) -> None:
        """Writes its outputs as ONNX, with reference data, as `tutti export` does.

        Only worker 0 does so.

        Args:
            path: Such as "model.onnx", which also gives the folder "model.reference".
            waveform: Takes samples, and computes the features that the model was trained on.
            streaming: Takes chunks of any length, with explicit state.
            lengths: Takes the length of each sequence in a padded batch.
        """
        encoded = encode(path, "a path")
        nodes = [self._numbers[node] for node in self.outputs]
        fields = {"nodes": nodes, "waveform": waveform, "streaming": streaming, "lengths": lengths}
        options = Options("tutti_onnx_options", fields)
        if not lib.tutti_job_launched_workers() or job.rank() == 0:
            _transfer.export_onnx(self._handle, encoded, options)

    def __reduce__(self) -> Any:
        raise UsageError("a model cannot be copied or pickled; save it, and load that file")


class Stream:
    """Call it as its model, with each next chunk. The results are those of the whole sequences."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._inference = _Inference(model, streams=True)
        self._lock = threading.RLock()

    def __call__(self, *data: Any) -> Any:
        """Where the network subsamples, each chunk but the last is a multiple of its stride."""
        with self._lock:
            return self._inference.run(self._model._name(data))

    def restart(self) -> None:
        """The next chunk begins new sequences."""
        with self._lock:
            lib.tutti_inference_restart(self._inference.handle)


def load(
    path: Path, *, precision: str = "float", device: Device = "cpu", threads: int | None = None
) -> Model:
    """Reads a model that a trainer or the command has saved. Loading never runs code.

    Its nodes can be trained on, or be built upon. Straight after a `save` to that path, it waits
    until worker 0 has written the file.
    """
    options = lone_model_options(precision, device, threads or _default_threads())
    handle = _read(encode(path, "a path"), options)
    graph = lib.tutti_model_graph(handle)
    nodes = _building.read_nodes(graph)
    for number, node in enumerate(nodes):
        if isinstance(node, Stored):
            _share_value(handle, number, node)

    def with_role(role: int) -> list[Node]:
        return [x for i, x in enumerate(nodes) if lib.tutti_graph_describe(graph, i).roles & role]

    model = Model.__new__(Model)
    numbers = {node: number for number, node in enumerate(nodes)}
    names = {node: node.name for node in nodes}
    model._adopt(handle, numbers, names, with_role(lib.TUTTI_ROLE_OUTPUT))
    model.loss = next(iter(with_role(lib.TUTTI_ROLE_LOSS)), None)
    model.metric = next(iter(with_role(lib.TUTTI_ROLE_METRIC)), None)
    return model


def _read(path: bytes, options: Options) -> Any:
    def read() -> Any:
        handle = create("tutti_model *", lib.tutti_model_load, path, options.pointer)
        return ffi.gc(handle, lib.tutti_model_destroy)

    promise = _promise_of(path)
    return promise.redeem(os.fsdecode(path), read) if promise else read()


def _promise_of(path: bytes) -> Promise | None:
    own = job.opened()
    return own.promised.get(os.path.realpath(os.fsdecode(path))) if own else None


def once_written(path: Path) -> bytes:
    """The path, as C takes it. Straight after a `save` to it, waits for worker 0's file."""
    encoded = encode(path, "a path")
    if _promise_of(encoded):
        _read(encoded, Options("tutti_model_options", {}))
    return encoded


def _share_value(model: Any, number: int, node: Stored) -> None:
    values = np.empty(node.shape, np.float64)
    pointer = ffi.from_buffer(values)
    status = lib.tutti_model_get(model, number, pointer, values.size, lib.TUTTI_FLOAT64)
    if status == lib.TUTTI_OK:  # or else it is a statistic that was never measured
        node.value = values
    check(lib.tutti_model_tie(model, number, node._variable))


def evaluate_on_reader(
    model: Any,
    scores: Mapping[str, int],
    has_metric: bool,
    reader: Reader,
    listeners: list[Listener] | None,
) -> Figures:
    """`scores` are the numbers of nodes by their names, the loss first and then the metric."""
    own = job.current()
    options = Options("tutti_evaluate_options", {"nodes": scores.values()})
    means = ffi.new("double[]", len(scores))

    def call() -> int:
        status: int = lib.tutti_model_evaluate(
            model, own.handle, reader._take(), options.pointer, means
        )
        return status

    run_stoppable(own, listeners, call)
    metric = means[1] if has_metric else math.nan
    named = dict(zip(scores, means, strict=True))
    return Figures(reader.samples, means[0], metric, describe(model).steps, named)
