FRAMES = "--sample-frequency=8000\n--frame-length=20.25\n--frame-shift=5\n--snip-edges=false\n"
BANDS = "--low-freq=40\n--high-freq=-200\n--vtln-warp=1.1\n--vtln-low=200\n--vtln-high=-600\n"

ACCEPTED = [
    {"a.conf": "# a comment\r\n--use-energy # another\r\n--dither=0.5\n--energy-floor=1"},
    {"a.conf": FRAMES + "--round-to-power-of-two=f\n--window-type=blackman\n--use-power=false"},
    {"a.conf": BANDS + "--num-ceps=20\n--cepstral-lifter=3\n--htk-compat\n--num-mel-bins=30"},
    {"a.conf": "--feature-type=fbank\n--delta-order=3\n--delta-window=4\n--subtract-mean=t"},
]
REFUSED = [("a.conf:1: frame-length must be", {"a.conf": "--frame-length=1e30"})]
