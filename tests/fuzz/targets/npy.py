import struct


def npy(descr, shape, n_bytes, is_fortran=False, version=1):
    header = f"{{'descr': '{descr}', 'fortran_order': {is_fortran}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(n_bytes)


ACCEPTED = [
    {"x.npy": npy("<f4", (3, 2), 24), "y.npy": npy("<i8", (3,), 24)},
    {"x.npy": npy(">f2", (2, 3, 2), 24, True), "y.npy": npy("|u1", (2, 3), 6, True, 2)},
    {"x.npy": npy("<f8", (2, 1, 2), 32), "y.npy": npy(">i2", "(2L,)", 4)},
    {"x.npy": npy("|b1", (), 1, version=3)},
    {"x.npy": npy("<f4", (2**31 - 1, 0, 5), 0)},
]
REFUSED = [
    ("cut short", {"x.npy": npy("<f8", (2**31 - 1, 1000), 8)}),
    ("too large", {"x.npy": npy("<f8", (2**31 - 1,) * 3, 8)}),
    ("more than three axes", {"x.npy": npy("<f4", (1, 1, 1, 1), 4)}),
    ("not plain numbers", {"x.npy": npy("|O", (1,), 8)}),
    ("over 64 KiB", {"x.npy": b"\x93NUMPY\2\0\xff\xff\xff\xff"}),
]
