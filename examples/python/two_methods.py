"""One model under two methods at once. Its large layer travels seldom, its small one every step."""

import numpy as np

import tutti
from tutti import layers, learners, sync

x, y = tutti.input(20), tutti.input(4)
body, head = layers.Dense(128, tutti.relu), layers.Dense(4)
z = head(body(x))

trainer = tutti.Trainer(
    z,
    loss=tutti.cross_entropy_with_softmax(z, y),
    metric=tutti.classification_error(z, y),
    learners=[
        learners.sgd(body.parameters, lr_per_sample=0.003, sync=sync.block_momentum(512)),
        learners.sgd(head.parameters, lr_per_sample=0.003, momentum=0.9, sync=sync.gradients()),
    ],
    minibatch_size=64,
)

features = np.random.default_rng(0).normal(size=(4608, 20))
classes = features[:, :4].argmax(axis=1)
trainer.fit({x: features[512:], y: classes[512:]}, epochs=3)
tested = trainer.evaluate({x: features[:512], y: classes[:512]})
if tutti.rank() == 0:
    print(f"test error {tested.metric:.3f}")
