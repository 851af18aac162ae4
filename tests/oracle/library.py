"""tutti's graphs and layers, and module.c, through ctypes."""

import ctypes
import os
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TUTTI", ROOT / "build" / "tutti")).resolve().parent
c = ctypes.CDLL(str(BUILD / "tests" / "oracle" / "oracle_module.so"))

c_node = ctypes.c_int32
NO_NODE = -1
PRECISIONS = {"tuned": 0, "reference": 1}
# As in tests/backend, this variable puts a GPU in the place of the CPU's kernels.
GPU = os.environ.get("TUTTI_TEST_GPU")
BACK_ENDS = ["tuned"] if GPU else list(PRECISIONS)


class TuttiError(Exception):
    pass


def check(status):
    if status:
        raise TuttiError(c.tutti_last_error().decode())


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


def array(kind, values):
    return (kind * len(values))(*values)


def address(values):
    return values.ctypes.data_as(c_void_p)


Init = structure(kind=c_int, scale=c_double)
Setting = structure(name=c_char_p, count=c_size_t, values=c_double * 5)
ModelOptions = structure(precision=c_int, threads=c_int, seed=c_uint64, is_gpu=c_bool, gpu=c_int)
Names = structure(first=c_char_p, second=c_char_p, output=c_char_p)
NodeInfo = structure(
    name=c_char_p,
    op=c_char_p,
    rows=c_size_t,
    dim=c_size_t,
    roles=c_int,
    n_inputs=c_size_t,
    inputs=POINTER(c_node),
    rank=c_size_t,
    sizes=POINTER(c_size_t),
    axis=c_char_p,
    stride=c_size_t,
    n_settings=c_size_t,
    settings=POINTER(Setting),
    init=Init,
    is_stored=c_bool,
    rate_multiplier=c_double,
)

Pair = c_size_t * 2
NormOptions = structure(name=c_char_p, epsilon=c_double, momentum=c_double)
LAYER_OPTIONS = {
    "dense": structure(
        outputs=c_size_t, activation=c_char_p, init=Init, weights=c_char_p, bias=c_char_p, _=Names
    ),
    "embedding": structure(name=c_char_p, outputs=c_size_t, init=Init),
    "lstm": structure(
        name=c_char_p,
        cells=c_size_t,
        projection=c_size_t,
        peepholes=c_bool,
        stabilize=c_bool,
        direction=c_int,
        init=Init,
        initial_output=POINTER(c_node),
        initial_cells=POINTER(c_node),
    ),
    "gru": structure(
        name=c_char_p,
        cells=c_size_t,
        reset_after=c_bool,
        stabilize=c_bool,
        direction=c_int,
        init=Init,
        initial_output=POINTER(c_node),
    ),
    "tdnn": structure(
        name=c_char_p,
        outputs=c_size_t,
        size=c_size_t,
        dilation=c_size_t,
        stride=c_size_t,
        causal=c_bool,
        activation=c_char_p,
        init=Init,
    ),
    "convolution": structure(
        name=c_char_p,
        outputs=c_size_t,
        size=Pair,
        stride=Pair,
        dilation=Pair,
        padding=Pair,
        activation=c_char_p,
        init=Init,
    ),
    "pooling": structure(name=c_char_p, average=c_bool, size=Pair, stride=Pair),
    "layer_norm": NormOptions,
    "batch_norm": NormOptions,
    "attention": structure(name=c_char_p, heads=c_size_t, dim=c_size_t, causal=c_bool, init=Init),
}

c.tutti_last_error.restype = c.oracle_op_name.restype = c_char_p
c.tutti_graph_size.restype = c.oracle_output_size.restype = c_size_t
c.tutti_graph_describe.restype = NodeInfo
c.oracle_open.restype = c_void_p


def op_names():
    names = []
    while name := c.oracle_op_name(c_size_t(len(names))):
        names.append(name.decode())
    return names


def number(node):
    return NO_NODE if node is None else int(node)


def layer_options(layer, options):
    kind = LAYER_OPTIONS[layer]
    types, filled = dict(kind._fields_), kind()
    for key, value in options.items():
        if value is not None and types[key] is POINTER(c_node):
            value = ctypes.pointer(c_node(number(value)))
        if value is not None:
            setattr(filled, key, value.encode() if isinstance(value, str) else value)
    return byref(filled)


class Graph:
    def __init__(self):
        self.handle = c_void_p()
        check(c.tutti_graph_create(byref(self.handle)))

    def __del__(self):
        c.tutti_graph_destroy(self.handle)

    def __len__(self):
        return c.tutti_graph_size(self.handle)

    def add(self, function, *arguments):
        node = c_node()
        check(getattr(c, function)(self.handle, *arguments, byref(node)))
        return node.value

    def input(self, name, dim, axis):
        return self.add("tutti_graph_input_along", name, c_size_t(dim), axis.encode())

    def parameter(self, rows, dim):
        return self.add("tutti_graph_parameter", None, c_size_t(rows), c_size_t(dim), Init())

    def apply(self, op, *inputs, **settings):
        """An input or a setting that is None is left out."""
        lists = {key: np.ravel(value) for key, value in settings.items() if value is not None}
        given = [Setting(key.encode(), len(value), tuple(value)) for key, value in lists.items()]
        return self.add(
            "tutti_graph_apply_with",
            op.encode(),
            None,
            array(c_node, [number(node) for node in inputs]),
            c_size_t(len(inputs)),
            array(Setting, given),
            c_size_t(len(given)),
        )

    def bind(self, placeholder, node):
        check(c.tutti_graph_bind(self.handle, number(placeholder), number(node)))

    def find(self, name):
        node = c.tutti_graph_find(self.handle, name.encode())
        assert node != NO_NODE, f"there is no node '{name}'"
        return node

    def describe(self, node):
        return c.tutti_graph_describe(self.handle, number(node))


class Session:
    """A model of a graph as it is now, and one program that runs on it."""

    def __init__(self, graph, back_end):
        model = c_void_p()
        options = ModelOptions(PRECISIONS[back_end])
        if GPU and back_end == "tuned":
            options.is_gpu, options.gpu = True, int(GPU)
        check(c.tutti_model_create(graph.handle, byref(options), byref(model)))
        self.model, self.handle = model, c_void_p(c.oracle_open(model))

    def __del__(self):
        c.oracle_close(self.handle)

    def add_stream(self, name, dim, holds_classes, n_nonzeros):
        sizes = c_size_t(dim), c_bool(holds_classes), c_size_t(n_nonzeros)
        check(c.oracle_add_stream(self.handle, name, *sizes))

    def compile(self, outputs, training, truncated, dropout_rate):
        nodes = array(c_node, [number(node) for node in outputs]), c_size_t(len(outputs))
        mode = c_bool(training), c_bool(truncated), c_double(dropout_rate)
        check(c.oracle_compile(self.handle, *nodes, *mode))

    def run(self, pieces, n_slots, streams):
        """A piece is (utterance, first frame, slot). A stream has an array for each piece."""
        rows = [np.concatenate(stream or [[]]) for stream in streams]
        starts = [np.cumsum([0, *map(len, stream)]).astype(np.uint32) for stream in streams]
        check(
            c.oracle_run(
                self.handle,
                address(np.array(pieces, np.uint32)),
                c_size_t(len(pieces)),
                c_size_t(n_slots),
                array(c_void_p, [address(values) for values in rows]),
                array(c_void_p, [address(values) for values in starts]),
            )
        )

    def output(self, index):
        values = np.empty(c.oracle_output_size(self.handle, c_size_t(index)))
        c.oracle_output(self.handle, c_size_t(index), address(values))
        return values

    def score(self):
        sum_and_weight = np.empty(2)
        c.oracle_score(self.handle, address(sum_and_weight))
        return sum_and_weight

    def set(self, node, values):
        c.oracle_set(self.handle, number(node), address(np.ascontiguousarray(values, np.double)))

    def get(self, node, size, gradient=False):
        values = np.empty(size)
        c.oracle_get(self.handle, number(node), c_bool(gradient), address(values))
        return values
