import struct

from cases import htk

COMPRESSED, CHECKSUM = 0o2000, 0o10000
PACKED = struct.pack(">iihh4f4h", 2 + 4, 100000, 4, 9 | COMPRESSED, 2, 4, 0, 1, 5, 6, 7, 8)

ACCEPTED = [
    {"a.fbank": htk(3)},
    {"a.fbank": htk(2, 5, "<")},
    {"a.fbank": PACKED},
    {"a.fbank": htk(2, kind=9 | CHECKSUM) + b"\1\2"},
]
REFUSED = [("a.fbank", {"a.fbank": b"\x7f\xff\xff\xff" + htk(3)[4:]})]
