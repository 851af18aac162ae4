"""A variational autoencoder on 5-D samples, with a weight for each sample and several outputs."""

import numpy as np

import tutti
from tutti import layers, learners

SHAPE = (2, 3, 4, 4, 1)  # views, frames, height, width, channels
SIZE = int(np.prod(SHAPE))

x = tutti.input(SHAPE, name="clips")
weight = tutti.input(1, name="weights")

hidden = layers.Dense(32, tutti.relu)(tutti.reshape(x, SIZE))
mean, log_variance = layers.Dense(4, name="mean")(hidden), layers.Dense(4)(hidden)
code = mean + tutti.exp(log_variance / 2) * tutti.random_normal(mean)
decoder = layers.Sequential([layers.Dense(32, tutti.relu), layers.Dense(SIZE)])
rebuilt = tutti.reshape(decoder(code), SHAPE, name="rebuilt")

error = tutti.reshape(tutti.reduce_sum((rebuilt - x) ** 2), 1, name="error")
divergence = tutti.reduce_sum((mean**2 + tutti.exp(log_variance) - 1 - log_variance) / 2, name="kl")
loss = tutti.weighted(error + divergence, weight)

trainer = tutti.Trainer(
    [rebuilt, mean],
    loss,
    reported=[error, divergence],
    learners=[learners.adam(loss.parameters, lr=0.01)],
    minibatch_size=64,
)

rng = np.random.default_rng(0)
clips = (rng.normal(size=(512, 3)) @ rng.normal(size=(3, SIZE))).reshape(-1, *SHAPE)
weights = rng.uniform(0.5, 2, size=512)
epochs = trainer.fit({x: clips, weight: weights}, epochs=12, path="vae.tutti", resume=False)

if tutti.rank() == 0:
    copies, codes = tutti.load("vae.tutti")(clips[:5])[::-1]
    print(f"error {epochs[0].scores['error']:.1f} -> {epochs[-1].scores['error']:.1f}")
    print("codes", codes.shape, "copies", copies.shape)
