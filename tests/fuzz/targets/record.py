import json


def epoch(n, loss=1.0, times=((3, 1, 0.5), (1, 0, 3.5))):
    figures = {"epoch": n, "step": 25 * n, "samples": 90, "loss": loss, "metric": 0.5 / n}
    more = {"samples_seen": 90 * n, "seconds": 4.5, "learning_rate": 1e-3, "worker_times": times}
    return [{"event": kind, **figures, **more} for kind in ("progress", "epoch", "validation")]


def record(*lines):
    start = {"event": "start", "workers": 2, "threads": 1, "kernels": "avx2", "time": 1.8e9}
    return "".join(json.dumps(line) + "\n" for line in (start, *lines))


WHOLE = record(*epoch(1), {"event": "resume", "step": 25}, *epoch(2, 0.01), *epoch(3, 9))
ODD = record(
    *epoch(1, -1e308, [[], 7, [-1, "x", 1e308]]),
    *epoch(10**17, 5e-324),
    *epoch(2, None),
    {"event": "warning", "message": 3, "time": -1},
    {"event": "diverged", "message": "<"},
)

ACCEPTED = [
    {"a.events.jsonl": WHOLE, "a.resolved.cntk": "# a\nb = [ c ]", "a.0": "no model"},
    {"a.events.jsonl": WHOLE[:-20], "b.events.jsonl": ODD, "b.resolved.cntk": "b = 1\r\n"},
    {"a.events.jsonl": ODD + "\0\0\0"},
]
REFUSED = [
    ("holds no event", {"a.events.jsonl": '[1]\n{"event": 2}\n'}),
    ("has no record of a run", {"a": "model"}),
]
