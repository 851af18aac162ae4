import json


def file(name, shape, end, dtype="F32", begin=0):
    entry = {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}
    return {"header": json.dumps({name: entry}).encode(), "tensors": bytes(range(16))}


ACCEPTED = [
    file("conv.weight", [1, 1, 2], 8),
    file("conv.weight", [1, 1, 2], 5, "F16", begin=1),
    file("conv.bias", [], 8, "F64"),
    file("top.W", [4, 1], 8, "BF16"),
    file("rnn.weight_hh_l1", [4, 1], 16) | {"stacked": b"yes"},
]
REFUSED = [
    ("lacks the values of 'conv.weight'", file("conv.weight", [1, 1, 2], 24, begin=16)),
    ("lacks the values of 'conv.weight'", file("conv.weight", [2**62, 4, 2], 8)),
    ("lacks the values of 'conv.weight'", file("conv.weight", [1] * 9 + [2], 8)),
    ("lacks the values of 'conv.weight'", file("conv.weight", [2], 0)),
    ("lacks 'top.bias_hh_l0'", file("top.bias_ih_l0", [4], 16)),
    ("nothing would be loaded", file("other", [4], 16)),
    ("its header is not JSON", {"header": b'{"conv.weight": '}),
    ("neither a tutti model nor", {"header": b"[]"}),
]
