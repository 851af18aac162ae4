import struct

from cases import SAMPLES, wav

SPHERE = (
    "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 200\nsample_rate -i 8000\n"
    "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_coding -s3 pcm\nend_head\n"
)
EIGHT_KHZ = b"\x40\x0b\xfa" + bytes(7)  # as an 80-bit float
AIFF = struct.pack(">4s4sIhIh10s4sI8x", b"AIFF", b"COMM", 18, 1, 200, 16, EIGHT_KHZ, b"SSND", 408)
# One frame of 192 samples of one value, after the stream's description.
FLAC = bytes.fromhex(
    "664c6143800000221000100000000b00000b01f400f0000000c0df27217519119b663dd7f469a6d3faca"
    "fff81408002b00004de8f5"
)

ACCEPTED = [
    {"a.wav": wav()},
    {"a.wav": wav(channels=2, rate=11025)},
    {"a.wav": wav(codec=7, bits=8)},
    {"a.wav": wav(bits=32, rate=4000)},
    {"a.wav": wav()[:4] + bytes(4) + wav()[8:40] + bytes(4) + SAMPLES},
    {"a.wav": SPHERE.encode().ljust(1024) + SAMPLES},
    {"a.wav": struct.pack(">4s5I", b".snd", 24, 400, 3, 8000, 1) + SAMPLES},
    {"a.wav": b"FORM" + struct.pack(">I", len(AIFF) + 400) + AIFF + SAMPLES},
    {"a.wav": FLAC},
]
REFUSED = [
    ("is truncated", {"a.wav": wav()[:-2]}),
    ("is truncated", {"a.wav": SPHERE.encode().ljust(1024) + SAMPLES[:-2]}),
    ("claims a rate of 1 Hz", {"a.wav": wav(rate=1)}),
]
