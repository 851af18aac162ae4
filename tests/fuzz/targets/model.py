import json

from cases import TESTS

FOLDER = TESTS / "e2e" / "formats" / "1"


def in_parts(name):
    contents = (FOLDER / name).read_bytes()
    end = 8 + int.from_bytes(contents[:8], "little")
    return {"header": contents[8:end], "tensors": contents[end:]}


def changed(old, new):
    parts = in_parts("model")
    return parts | {"header": parts["header"].replace(old, new)}


def without_parameters():
    metadata = json.loads(in_parts("model")["header"])["__metadata__"]
    metadata["graph"] = json.dumps(json.loads(metadata["graph"])[:1])
    return {"header": json.dumps({"__metadata__": metadata}, separators=(",", ":")).encode()}


HUGE = rb"{\"name\":\"w\",\"op\":\"parameter\",\"inputs\":[],\"roles\":[],\"init\":null,"
HUGE += rb"\"rows\":1000000,\"dim\":1000000},"
TOKENS = rb'"tokens":"{\"y\":{\"names\":[\"a\",[233]],\"unit\":\"words\",\"end\":1}}","graph":'

ACCEPTED = [
    {"model": (FOLDER / "model").read_bytes()},
    in_parts("model"),
    in_parts("model.ckp"),
    changed(b'"graph":', b'"graph": '),  # the tensors are not aligned
    changed(b'"graph":', TOKENS),
    without_parameters(),
]
REFUSED = [
    ("too short for the values of 'w'", changed(b'"graph":"[', b'"graph":"[' + HUGE)),
    ("its tokens are damaged", changed(b'"graph":', TOKENS.replace(b":1}", b":2}"))),
]
