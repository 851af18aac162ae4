"""Small networks and data that the Python tests share."""

import numpy as np

import tutti
from tutti import layers, learners


class Classifier:
    """5 values to 3 classes. Every one starts from the same weights."""

    def __init__(self, hidden=None, sequence=False):
        tutti.seed(0)
        self.x = tutti.input(5, sequence=sequence, name="features")
        self.y = tutti.input(3, sequence=sequence, name="labels")
        self.z = layers.Dense(3)((hidden or layers.Dense(5, tutti.tanh))(self.x))
        self.loss = tutti.cross_entropy_with_softmax(self.z, self.y)
        self.metric = tutti.classification_error(self.z, self.y)
        self.parameters = self.z.parameters

    def trainer(self, *given, **options):
        given = given or [learners.sgd(self.parameters, lr_per_sample=0.007)]
        options = {"progress": []} | options
        return tutti.Trainer(self.z, self.loss, self.metric, learners=given, **options)

    def values(self):
        return np.concatenate([parameter.value.ravel() for parameter in self.parameters])


def rows(n, seed=0):
    features = np.random.default_rng(seed).normal(size=(n, 5)).astype(np.float32)
    return {"features": features, "labels": features[:, :3].argmax(axis=1)}


def sequences(n, seed=0):
    parts = [rows(1 + (seed + 3 * i) % 7, 1000 * seed + i) for i in range(n)]
    return {name: [part[name] for part in parts] for name in parts[0]}


def write_ctf(path, n_sequences=202):
    """Sequences of 5 frames, so that a minibatch of 10 frames has two."""
    with open(path, "w") as file:
        for i in range(n_sequences):
            for values, label in zip(*rows(5, i).values(), strict=True):
                print(i, "|features", *values, f"|labels {label}:1", file=file)
    return path


def ctf_reader(path, **options):
    streams = {
        "features": tutti.readers.ctf(path, 5),
        "labels": tutti.readers.ctf(path, 3, sparse=True),
    }
    return tutti.readers.Reader(streams, **options)
