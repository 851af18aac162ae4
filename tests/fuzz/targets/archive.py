import gzip
import struct

from cases import kaldi_matrix, sized


def compressed(token, body, rows=2, columns=2):
    return b"\0B%s " % token + struct.pack("<ffii", -1, 4, rows, columns) + body


PERCENTILES = struct.pack("<4H", 0, 100, 200, 65535)
MATRICES = [
    kaldi_matrix(2, 2),
    kaldi_matrix(2, 2, "d"),
    compressed(b"CM", 2 * PERCENTILES + b"\0\x50\xc8\xff"),
    compressed(b"CM2", bytes(range(8))),
    compressed(b"CM3", bytes(range(4))),
    b" [\n 1 2\n 3 4e0 ]\n",
]
LABELS = [
    b"\0B" + sized(2, 1, 4),
    b"\0B" + sized(2, 1, 0, 1.0, 2, 1, 0.5, 3, 0.5),
    b"1 4\n",
    b"[ 1 1 ] [ 0 0.5 2 0.5 ]\n",
]
OTHERS = [b"\0BFV " + sized(1) + bytes(4), b"[ 1 2 ]\n", compressed(b"CM", bytes(4), 0, 0)]


def archive(objects):
    return b"".join(b"u%d %s" % pair for pair in enumerate(objects))


ACCEPTED = [
    {"any": archive(MATRICES + OTHERS + LABELS)},
    {"any": gzip.compress(archive(MATRICES), mtime=0)},
    {"any": "ü [\r\n 1 2 ]\r\nv 3".encode("utf-16")},
    {"any": kaldi_matrix(1, 1)},
    {"x.ark": archive(MATRICES), "y.ark": archive(LABELS + LABELS)},
    {"x.ark": archive(MATRICES[:1]), "y.ark": archive(LABELS[:1])},
]
HUGE = 2**31 - 1
REFUSED = [
    ("cut short", {"any": b"u \0BFM " + sized(HUGE, 1000)}),
    ("cut short", {"any": gzip.compress(b"u \0BDM " + sized(HUGE, 1000), mtime=0)}),
    ("damaged", {"any": b"u \0BDM " + sized(HUGE, HUGE)}),
    ("cut short", {"any": b"u \0B" + sized(HUGE, 1)}),
    ("cut short", {"any": b"u " + compressed(b"CM", b"", 1, HUGE)}),
    ("before its ]", {"any": "u [ 1 2"}),
    ("row 1 (from 0) has 1 values", {"any": "u [\n 1 2\n 3 ]"}),
]
