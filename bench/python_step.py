"""Times steps of the `small` model from Python, as step.c does from C, and prints one JSON line.

python_step.py STEPS            that
python_step.py STEPS trainers   or makes, steps and drops so many trainers
"""

import ctypes
import gc
import json
import statistics
import sys
import time

import numpy as np

import tutti
from tutti import layers, learners

ROWS = 256


def make_trainer(inputs: int, width: int, classes: int) -> tutti.Trainer:
    x, y = tutti.input(inputs, name="x"), tutti.input(classes, name="y")
    hidden = [layers.Dense(width, tutti.sigmoid) for _ in range(2)]
    z = layers.Sequential([*hidden, layers.Dense(classes)])(x)
    learner = learners.sgd(z.parameters, lr_per_minibatch=0.01, momentum_per_minibatch=0.9)
    loss, metric = tutti.cross_entropy_with_softmax(z, y), tutti.classification_error(z, y)
    return tutti.Trainer(z, loss, metric, learners=learner, minibatch_size=ROWS, progress=[])


def make_data(inputs: int, classes: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    return {
        "x": rng.standard_normal((ROWS, inputs), np.float32),
        "y": rng.integers(classes, size=ROWS),
    }


def time_steps(count: int) -> dict[str, float]:
    trainer, data, seconds = make_trainer(363, 512, 132), make_data(363, 132), []
    for _ in range(count + 3):
        start = time.perf_counter()
        trainer.step(data)
        seconds.append(time.perf_counter() - start)
    return {"samples_per_s": ROWS / statistics.median(seconds[3:])}


class Heap(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)  # glibc's struct mallinfo2


def memory_in_use() -> tuple[int, int]:
    """The bytes that malloc has given out, and the number of Python's own allocations."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Heap
    counts = mallinfo().counts
    return counts[4] + counts[7], sys.getallocatedblocks()


def drop_trainers(count: int) -> dict[str, float]:
    data, marks = make_data(5, 3), []
    for n in (500, count):  # the first fill Python's caches
        for _ in range(n):
            make_trainer(5, 8, 3).step(data)
        marks.append(memory_in_use())
    return {"bytes": marks[1][0] - marks[0][0], "objects": marks[1][1] - marks[0][1]}


if __name__ == "__main__":
    print(json.dumps((drop_trainers if sys.argv[2:] else time_steps)(int(sys.argv[1]))))
