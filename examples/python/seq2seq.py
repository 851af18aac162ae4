"""An encoder-decoder that learns to reverse strings, on minibatches that the script makes itself.

tutti launch -n 4 seq2seq.py
"""

import numpy as np

import tutti
from tutti import layers, learners

LETTERS = 6
END = LETTERS  # ends each target, and also starts the decoder

source = tutti.input(LETTERS, axis="source", name="source")
history = tutti.input(LETTERS + 1, axis="target", name="history")
target = tutti.input(LETTERS + 1, axis="target", name="target")

encoded = layers.LSTM(24, direction="both_ways")(layers.Embedding(16)(source))
state = layers.LSTM(48)(layers.Embedding(16)(history), initial_output=tutti.last(encoded))
context = layers.Attention(heads=2)(state, memory=encoded)
z = layers.Dense(LETTERS + 1)(tutti.splice(state, context))

trainer = tutti.Trainer(
    z,
    loss=tutti.cross_entropy_with_softmax(z, target),
    metric=tutti.classification_error(z, target),
    learners=[learners.adam(z.parameters, lr=0.01)],
    progress=tutti.ProgressPrinter(freq=50),
)

rng = np.random.default_rng(0)  # one seed, since every worker makes the whole minibatch
for _ in range(200):
    words = [rng.integers(LETTERS, size=n) for n in rng.integers(2, 6, size=32)]
    result = trainer.step(
        {
            source: words,
            history: [[END, *word[::-1]] for word in words],
            target: [[*word[::-1], END] for word in words],
        }
    )
trainer.save("reverser.tutti")

if tutti.rank() == 0:
    model = tutti.load("reverser.tutti")
    said = [END]
    while len(said) < 10 and (len(said) == 1 or said[-1] != END):
        (scores,) = model({"source": [[0, 1, 4, 2]], "history": [said]})
        said.append(int(scores[-1].argmax()))
    print("0 1 4 2 reversed is", *said[1:-1])
