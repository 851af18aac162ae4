"""RMSProp, written out as a data-parallel function, in two ways.

Averaged gradients give the result of one worker. Averaged parameters need fewer exchanges, but are
another algorithm, since each worker divides by the size of its own gradients.
"""

import numpy as np
from numpy.typing import NDArray

import tutti
from tutti import layers


def load() -> NDArray[np.float64]:
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1024, 8))
    return np.column_stack([features, np.sin(features[:, 0]) + features[:, 1]])


def train(table: NDArray[np.float64], averages_gradients: bool) -> float:
    tutti.seed(1)
    x, y = tutti.input(8), tutti.input(1)
    z = layers.Sequential([layers.Dense(16, tutti.tanh), layers.Dense(1)])(x)
    loss = tutti.squared_error(z, y)

    updates: dict[tutti.Node, tutti.Node] = {}
    gradients = tutti.gradients(loss, z.parameters, local=not averages_gradients)
    for weights, gradient in zip(z.parameters, gradients, strict=True):
        squares = tutti.constant(np.zeros(weights.shape))
        updates[squares] = 0.9 * squares + 0.1 * gradient**2
        updates[weights] = weights - 0.01 * gradient / tutti.sqrt(updates[squares] + 1e-6)
    step = tutti.function([x, y], loss, updates)

    rng = np.random.default_rng(0)
    for i in range(1, 151):
        step(table[:, :8], table[:, 8], batch=rng.integers(len(table), size=64))
        if not averages_gradients and i % 10 == 0:
            tutti.all_reduce(z.parameters, "mean")
    return float(tutti.function([x, y], loss)(table[:, :8], table[:, 8], num_slices=4))


table = tutti.shared(load)  # one copy on each host
losses = train(table, averages_gradients=True), train(table, averages_gradients=False)
if tutti.rank() == 0:
    print(f"averaged gradients {losses[0]:.5f}, averaged parameters {losses[1]:.5f}")
